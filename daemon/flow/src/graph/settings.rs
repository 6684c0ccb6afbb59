//! Reads a block's settings as people type them, and reports each mistake with its line.

use std::ops::RangeInclusive;
use std::time::Duration;

use echolot_proto::flow::{Block, Input, InputType};
use echolot_workspace::names::did_you_mean;
use serde_json::{Map, Value};

use super::{Problems, is_name};
use crate::path::Path;
use crate::template::{Template, parse_json, text_of};

/// A block's settings, or one entry of a list among them.
pub(super) struct Settings<'a> {
    block: &'a Block,
    values: &'a Map<String, Value>,
    /// The setting that this is an entry of.
    list: Option<&'static str>,
    known: Vec<&'static str>,
    problems: &'a mut Problems,
}

impl<'a> Settings<'a> {
    pub fn of(block: &'a Block, problems: &'a mut Problems) -> Self {
        Self { block, values: &block.settings, list: None, known: Vec::new(), problems }
    }

    pub fn report_unknown(self) {
        for key in self.values.keys().filter(|key| !self.known.contains(&key.as_str())) {
            let known = || format!("It takes: {}.", self.known.join(", "));
            let message = format!("The block `{}` has no setting `{key}`.", self.block.id);
            self.problems.warning(self.line(key), message, did_you_mean(key, &self.known).unwrap_or_else(known));
        }
    }

    fn line(&self, key: &str) -> Option<usize> {
        self.block.setting_lines.get(self.list.unwrap_or(key)).copied().or(self.block.line)
    }

    fn get(&mut self, key: &'static str) -> Option<&'a Value> {
        if !self.known.contains(&key) {
            self.known.push(key);
        }
        self.values.get(key).filter(|value| !value.is_null())
    }

    fn read<T>(&mut self, key: &'static str, expected: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        let value = read(self.get(key)?);
        if value.is_none() {
            let message = format!("`{key}` of the block `{}` has the wrong form.", self.block.id);
            self.problems.error(self.line(key), message, format!("Make it {expected}."));
        }
        value
    }

    pub fn required<T: Default>(&mut self, key: &'static str, read: fn(&mut Self, &'static str) -> Option<T>) -> T {
        if self.get(key).is_none() {
            let place = self.list.map_or("to the block's settings".into(), |list| format!("to each entry of `{list}`"));
            let message = format!("The block `{}` lacks `{key}`.", self.block.id);
            self.problems.error(self.line(key), message, format!("Add it {place}."));
        }
        read(self, key).unwrap_or_default()
    }

    pub fn text(&mut self, key: &'static str) -> Option<String> {
        self.read(key, "text in quotes", |value| scalar(value).filter(|text| !text.is_empty()))
    }

    pub fn name(&mut self, key: &'static str) -> String {
        self.required(key, Self::optional_name)
    }

    pub fn optional_name(&mut self, key: &'static str) -> Option<String> {
        self.read(key, "a name without dots, slashes or brackets", |value| scalar(value).filter(|name| is_name(name)))
    }

    pub fn names(&mut self, key: &'static str) -> Option<Vec<String>> {
        let name = |item: &Value| scalar(item.get("name").unwrap_or(item)).filter(|name| is_name(name));
        self.read(key, "a list of names, such as [\"a\", \"b\"]", |value| value.as_array()?.iter().map(name).collect())
    }

    pub fn code(&mut self, key: &'static str) -> Option<String> {
        let code = self.text(key)?;
        self.problems.code.push((self.line(key), format!("`{key}` of the block `{}`", self.block.id), code.clone()));
        Some(code)
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        self.read(key, "true or false", |value| scalar(value)?.to_lowercase().parse().ok())
    }

    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        let find = |typed: String| choices.iter().find(|(word, _)| typed.eq_ignore_ascii_case(word)).map(|it| it.1);
        self.read(key, &format!("one of: {}", words.join(", ")), |value| scalar(value).and_then(find))
    }

    pub fn whole_number(&mut self, key: &'static str, range: RangeInclusive<usize>) -> Option<usize> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.read(key, &expected, |value| scalar(value)?.parse().ok().filter(|number| range.contains(number)))
    }

    /// A whole number, or a path to one.
    pub fn count(&mut self, key: &'static str) -> Option<Template> {
        let is_count = |it: &Template| it.fixed().is_none_or(|fixed| text_of(&fixed).trim().parse::<u64>().is_ok());
        self.read(key, "a whole number of 0 or more, or a {{path}}", |value| Some(Template::of(value)).filter(is_count))
    }

    pub fn seconds(&mut self, key: &'static str) -> Option<Duration> {
        self.read(key, "a number of seconds, or text such as \"500ms\"", |value| {
            let text = scalar(value)?;
            let mut units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("", 1.0)].into_iter();
            let (number, unit) = units.find_map(|(ending, unit)| Some((text.strip_suffix(ending)?, unit)))?;
            Duration::try_from_secs_f64((number.trim().parse::<f64>().ok()? * unit).min(1e9)).ok()
        })
    }

    pub fn template(&mut self, key: &'static str) -> Option<Template> {
        self.get(key).map(Template::of)
    }

    pub fn message(&mut self) -> Template {
        self.template("message").unwrap_or_else(|| Template::Fixed(self.block.title.clone().into()))
    }

    /// Any value. Text that reads as a JSON object, list or string counts as that.
    pub fn json(&mut self, key: &'static str) -> Option<Template> {
        let value = self.get(key)?;
        let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[', '"']));
        Some(Template::of(text.and_then(|text| parse_json(text).ok()).as_ref().unwrap_or(value)))
    }

    /// A table, JSON text, a path to an object, or a list of names and values.
    pub fn object(&mut self, key: &'static str) -> Option<Template> {
        let pair = |entry: &Value| Some((scalar(entry.get("name")?)?, entry.get("value")?.clone()));
        let object = self.read(key, "a table, or a JSON object in quotes", |value| match value {
            Value::String(text) => {
                parse_json(text).ok().filter(|it| it.is_object() || Template::of(it).fixed().is_none())
            }
            Value::Array(entries) => entries.iter().filter(|it| is_enabled(it)).map(pair).collect(),
            other => other.is_object().then(|| other.clone()),
        });
        object.as_ref().map(Template::of)
    }

    pub fn path(&mut self, key: &'static str) -> Option<Path> {
        let bare = |text: &'a str| text.trim().strip_prefix("{{").and_then(|it| it.strip_suffix("}}")).unwrap_or(text);
        self.read(key, "a path, such as body.items[0].id", |value| Path::parse(bare(value.as_str()?)))
    }

    pub fn path_or_name(&mut self) -> Path {
        self.path("path").unwrap_or_else(|| Path::Plain(self.values.get("name").and_then(scalar).into_iter().collect()))
    }

    pub fn field(&mut self) -> Input {
        let types: Vec<_> = InputType::ALL.iter().map(|kind| (kind.name(), *kind)).collect();
        Input {
            name: self.name("name"),
            kind: self.choice("type", &types).unwrap_or(InputType::Text),
            description: self.text("description").or(self.text("label")),
            default: self.get("default").cloned(),
            required: self.flag("required").unwrap_or(true),
            ..Input::default()
        }
    }

    /// A bare text among the entries is a name.
    pub fn list<T>(&mut self, key: &'static str, read: impl Fn(&mut Settings<'_>) -> T) -> Vec<T> {
        let entry = |item: &Value| match item {
            Value::String(_) => Some(Map::from_iter([("name".to_owned(), item.clone())])),
            other => other.as_object().cloned(),
        };
        let entries: Option<Vec<_>> = self.read(key, "a list of tables, such as [{name = \"a\"}]", |value| {
            value.as_array()?.iter().filter(|item| is_enabled(item)).map(entry).collect()
        });
        let read_entry = |values| {
            let (block, known) = (self.block, vec!["enabled"]);
            let mut entry = Settings { block, values, list: Some(key), known, problems: self.problems };
            let read = read(&mut entry);
            entry.report_unknown();
            read
        };
        entries.iter().flatten().map(read_entry).collect()
    }
}

fn is_enabled(entry: &Value) -> bool {
    entry["enabled"] != false
}

fn scalar(value: &Value) -> Option<String> {
    (!value.is_array() && !value.is_object()).then(|| text_of(value).trim().to_owned())
}
