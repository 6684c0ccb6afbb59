//! The form of a saved request's URL, by which a real URL is known as that request's, whichever way it came about.

use std::fmt;

use echolot_workspace::template::variable_names;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::draft::Draft;

/// The steps of a path after its base, and the parameters that are written out. The trust store keeps these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UrlPattern {
    /// A step is a text, in which `{name}` stands for a value.
    steps: Vec<String>,
    /// Whether the last value may fill several steps.
    is_open_ended: bool,
    query: Vec<(String, String)>,
}

/// How a real path fits a pattern.
pub struct PathFit {
    /// The steps before those of the pattern, each with a slash before it.
    pub prefix: String,
    /// The name and the value of each step that has one.
    pub values: Vec<(String, String)>,
}

impl UrlPattern {
    /// The pattern of a draft's URL as its file has it.
    pub fn of(draft: &Draft) -> Self {
        let request = draft.as_saved();
        let mut pattern = Self::of_template(&request.url);
        // A request says that a value is a path by giving one as its default or its example.
        let last_name = pattern.steps.last().and_then(|step| value_name(step));
        let mut declared = request.variables.iter().filter(|variable| Some(variable.name.as_str()) == last_name);
        pattern.is_open_ended = declared
            .any(|variable| variable.value.contains('/') || variable.example.iter().any(|text| text.contains('/')));
        pattern
    }

    fn of_template(template: &str) -> Self {
        let text = with_short_names(template);
        let (address, query) = text.split_once('?').unwrap_or((&text, ""));
        let from_host = address.split_once("://").map_or(address, |(_, rest)| rest);
        let parameters = url::form_urlencoded::parse(query.as_bytes()).into_owned();
        Self {
            steps: steps_of(from_host).into_iter().skip(1).collect(),
            is_open_ended: false,
            query: parameters.filter(|(name, value)| !name.contains('{') && !value.contains('{')).collect(),
        }
    }

    /// The number of steps and parameters that are written out. A pattern without any fits every URL.
    pub fn written_parts(&self) -> usize {
        self.steps.iter().filter(|step| !step.starts_with('{') || !step.ends_with('}')).count() + self.query.len()
    }

    /// The path with `*` for each value.
    pub fn with_stars(&self) -> String {
        let steps = self.steps.iter().map(|step| if value_name(step).is_some() { "*" } else { step });
        steps.map(|step| format!("/{step}")).collect()
    }

    /// The steps of a real URL's path, for [`Self::fit`].
    pub fn steps_of_url(url: &Url) -> Vec<String> {
        steps_of(url.path())
    }

    /// How the end of a path fits the pattern, in any letter case. Where `base_length` is known, the pattern starts
    /// after that many steps.
    pub fn fit(&self, steps: &[String], base_length: Option<usize>) -> Option<PathFit> {
        let latest_start = steps.len().checked_sub(self.steps.len())?;
        let earliest_start = if self.is_open_ended { 0 } else { latest_start };
        let mut starts =
            (earliest_start..=latest_start).filter(|start| base_length.is_none_or(|length| length == *start));
        starts.find_map(|start| self.fit_from(steps, start))
    }

    fn fit_from(&self, steps: &[String], start: usize) -> Option<PathFit> {
        let (before, own) = steps.split_at(start);
        if !self.steps.iter().zip(own).all(|(pattern, step)| step_fits(pattern, step)) {
            return None;
        }
        let mut values = Vec::new();
        for (index, pattern) in self.steps.iter().enumerate() {
            let end = if index + 1 == self.steps.len() { own.len() } else { index + 1 };
            values.extend(value_name(pattern).map(|name| (name.to_owned(), own[index..end].join("/"))));
        }
        Some(PathFit { prefix: before.iter().map(|step| format!("/{step}")).collect(), values })
    }

    /// Whether a URL has each parameter that the pattern writes out.
    pub fn fits_query(&self, url: &Url) -> bool {
        let has = |name: &str, value: &str| {
            url.query_pairs().any(|pair| pair.0 == name && pair.1.eq_ignore_ascii_case(value))
        };
        self.query.iter().all(|(name, value)| has(name, value))
    }
}

impl fmt::Display for UrlPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| write!(formatter, "/{step}"))
    }
}

/// Puts `{name}` in the place of each expression, which may have any sign in it.
fn with_short_names(template: &str) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some(start) = rest.find("{{")
        && let Some(length) = rest[start..].find("}}")
    {
        let (expression, after) = rest[start..].split_at(length + "}}".len());
        let names = variable_names(expression).unwrap_or_default();
        let name = names.first().map_or("value", |name| name).replace(['/', '?', '{', '}'], "-");
        text += &format!("{}{{{name}}}", &rest[..start]);
        rest = after;
    }
    text + rest
}

fn steps_of(path: &str) -> Vec<String> {
    let steps = path.split('/').filter(|step| !step.is_empty());
    steps.map(|step| percent_decode_str(step).decode_utf8_lossy().into_owned()).collect()
}

/// The name of the first value in a step.
fn value_name(step: &str) -> Option<&str> {
    Some(step.split_once('{')?.1.split_once('}')?.0)
}

fn step_fits(pattern: &str, step: &str) -> bool {
    let Some(((start, _), (_, end))) = pattern.split_once('{').zip(pattern.rsplit_once('}')) else {
        return pattern.eq_ignore_ascii_case(step);
    };
    step.len() >= start.len() + end.len() && step.starts_with(start) && step.ends_with(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(template: &str, path: &str) -> Option<String> {
        let fit = UrlPattern::of_template(template).fit(&steps_of(path), None)?;
        let values: Vec<_> = fit.values.iter().map(|(name, value)| format!("{name}={value}")).collect();
        Some(format!("{} {}", fit.prefix, values.join(" ")))
    }

    #[test]
    fn a_value_fills_one_step_of_a_paths_end() {
        let issue = "{{base}}/repos/{{$path(owner)}}/issues/{{index}}:close?{{$query('a/b', a)}}";
        for (path, expected) in [
            ("/api/repos/dev/issues/7:close", Some("/api owner=dev index=7:close")),
            ("//Repos/%64ev/issues/7:close/", Some(" owner=dev index=7:close")),
            ("/repos/dev/a/issues/7:close", None),
            ("/repos/dev/issues/7:delete", None),
            ("/issues/7:close", None),
        ] {
            assert_eq!(fit(issue, path).as_deref(), expected, "{path}");
        }
    }

    #[test]
    fn only_what_is_written_out_tells_a_url_apart() {
        let pattern = UrlPattern::of_template("https://example.com/{{page}}?action=purge&id={{id}}");
        assert_eq!((pattern.to_string().as_str(), pattern.written_parts()), ("/{page}", 1));
        assert!(pattern.fits_query(&"https://example.com/a?id=1&action=purge".parse().unwrap()));
        assert!(!pattern.fits_query(&"https://example.com/a?action=view".parse().unwrap()));
    }
}
