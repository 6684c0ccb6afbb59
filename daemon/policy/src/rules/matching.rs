//! Whether a rule's values match those of a call. In doubt, a rule that holds back does, and one that allows does not.

use std::borrow::Cow;

use echolot_proto::rules::{Rule, RuleVerdict};
use echolot_request::SentValue;
use echolot_workspace::Glob;
use serde_json::Value;

/// A rule's conditions on values, ready for many calls.
pub struct ValueConditions {
    allows: bool,
    globs: Vec<(String, Glob)>,
}

impl ValueConditions {
    pub fn of(rule: &Rule) -> Self {
        let allows = rule.verdict == RuleVerdict::Allow;
        // Many servers take a name in any letter case.
        let compile = |glob: &str| if allows { Glob::new(glob) } else { Glob::new(&glob.to_lowercase()) };
        Self { allows, globs: rule.values.iter().map(|(name, glob)| (name.clone(), compile(glob))).collect() }
    }

    pub fn hold_for(&self, values: &mut NamedTexts) -> bool {
        self.globs.iter().all(|(name, glob)| {
            let found = values.under(name);
            if self.allows {
                found.is_plain && !found.texts.is_empty() && found.texts.iter().all(|text| glob.matches(text))
            } else {
                found.is_unreadable || found.loose_forms.iter().any(|form| glob.matches(form))
            }
        })
    }
}

/// Looks up the texts under a name among a call's values, and remembers them for the next rule.
pub struct NamedTexts<'a> {
    values: Vec<&'a SentValue>,
    found: Vec<(String, Texts)>,
}

/// The texts that stand under one name.
#[derive(Default)]
struct Texts {
    texts: Vec<String>,
    /// Each text in lower case, and also as the path that it leads to.
    loose_forms: Vec<String>,
    /// Whether none climbs out of a folder, as `/notes/../keys` does, and none is an object.
    is_plain: bool,
    /// Whether the name is in a body that cannot be taken apart.
    is_unreadable: bool,
}

impl<'a> NamedTexts<'a> {
    pub fn new(values: impl IntoIterator<Item = &'a SentValue>) -> Self {
        Self { values: values.into_iter().collect(), found: Vec::new() }
    }

    fn under(&mut self, name: &str) -> &Texts {
        let index = self.found.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.found.push((name.to_owned(), self.collect(name)));
            self.found.len() - 1
        });
        &self.found[index].1
    }

    fn collect(&self, name: &str) -> Texts {
        let mut found = Texts { is_plain: true, ..Texts::default() };
        for sent in &self.values {
            match &sent.value {
                Value::String(body) if sent.name.is_empty() => {
                    found.is_unreadable |=
                        body.contains(name.rsplit('.').next().unwrap_or(name)) || body.contains("\\u");
                }
                whole if sent.name.is_empty() => add_below(whole, name, &mut found),
                value => {
                    if let Some(rest) = strip_name(name, &sent.name) {
                        add_below(value, rest, &mut found);
                    }
                }
            }
        }
        found.is_plain &= !found.is_unreadable && !found.texts.iter().any(|text| climbs(text));
        let lower: Vec<_> = found.texts.iter().map(|text| text.trim().to_lowercase()).collect();
        found.loose_forms = lower.iter().map(|text| resolved_path(text)).chain(lower.iter().cloned()).collect();
        found
    }
}

/// What follows `first` in a dotted name that starts with it. `tags[]` in a query counts as `tags`.
fn strip_name<'a>(dotted: &'a str, first: &str) -> Option<&'a str> {
    let first = first.strip_suffix("[]").filter(|_| !dotted.ends_with("[]")).unwrap_or(first);
    let (start, rest) = dotted.split_at_checked(first.len())?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix('.')? };
    start.eq_ignore_ascii_case(first).then_some(rest)
}

/// Adds the texts that the dotted `name` leads to from `value`. A list stands for each of its items.
fn add_below(value: &Value, name: &str, found: &mut Texts) {
    match value {
        Value::Array(items) => {
            for item in items {
                add_below(item, name, found);
            }
        }
        Value::Object(members) if !name.is_empty() => {
            for (key, member) in members {
                if let Some(rest) = strip_name(name, key) {
                    add_below(member, rest, found);
                }
            }
        }
        _ if !name.is_empty() => {}
        Value::String(text) => found.texts.push(text.clone()),
        other => {
            found.is_plain &= !other.is_object();
            found.texts.push(other.to_string());
        }
    }
}

fn climbs(text: &str) -> bool {
    let decoded = if text.contains('%') {
        Cow::Owned(text.to_lowercase().replace("%2e", ".").replace("%2f", "/"))
    } else {
        text.into()
    };
    decoded.split(['/', '\\']).any(|step| step == "..")
}

/// A path without its empty steps, dots and climbs.
fn resolved_path(text: &str) -> String {
    let mut steps = Vec::new();
    for step in text.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    format!("{}{}", if text.starts_with('/') { "/" } else { "" }, steps.join("/"))
}

#[cfg(test)]
mod tests {
    use echolot_proto::approvals::ValuePlace;
    use echolot_request::argument_values;
    use serde_json::json;

    use super::*;

    /// Whether a rule that allows matches, and whether one that refuses does.
    fn matches(name: &str, glob: &str, values: &[SentValue]) -> [bool; 2] {
        [RuleVerdict::Allow, RuleVerdict::Refuse].map(|verdict| {
            let rule = Rule { verdict, target: "*".into(), values: [(name.to_owned(), glob.to_owned())].into() };
            ValueConditions::of(&rule).hold_for(&mut NamedTexts::new(values))
        })
    }

    #[test]
    fn in_doubt_a_value_is_held_back_and_not_allowed() {
        for (name, glob, arguments, expected) in [
            ("path", "/notes/*", json!({"path": "/notes/a?.txt"}), [true, true]),
            ("path", "/notes/*", json!({"path": "/notes/../keys"}), [false, true]),
            ("path", "/keys/*", json!({"path": "/notes/..//keys/a"}), [false, true]),
            ("path", "/notes/*", json!({"path": ["/notes/a", "/keys/a"]}), [false, true]),
            ("repo", "notes", json!({"Repo": "NOTES "}), [false, true]),
            ("user.role", "admin", json!({"user": [{"role": "admin"}]}), [true, true]),
            ("amount", "5", json!({"amount": 5}), [true, true]),
            ("repo", "*", json!({"repository": "notes"}), [false, false]),
        ] {
            assert_eq!(matches(name, glob, &argument_values(arguments.as_object().unwrap())), expected, "{arguments}");
        }
        let unreadable = SentValue::plain(ValuePlace::Body, "", r#"{"role": "user", "role": "admin"}"#.into());
        assert_eq!(matches("role", "user", &[unreadable]), [false, true]);
    }
}
