//! Reads a block's settings as people type them, and reports each mistake with its line.

use std::ops::RangeInclusive;
use std::time::Duration;

use echolot_proto::flow::{Block, Input, InputType};
use echolot_workspace::names::did_you_mean;
use serde_json::{Map, Value};

use super::problems::{FlowProblems, UnparsedCode};
use crate::path::ValuePath;
use crate::template::{ValueTemplate, parse_json, text_of};

/// A reader of a block's settings, or of one entry of a list among them. Its methods return `None` for a setting that
/// is absent, and also for one of the wrong form, which they report.
pub(super) struct SettingsReader<'a> {
    block: &'a Block,
    values: &'a Map<String, Value>,
    /// For an entry of a list, the key of that list.
    list: Option<&'static str>,
    /// The keys that have been asked for. Any other key is a mistake.
    known: Vec<&'static str>,
    problems: &'a mut FlowProblems,
}

impl<'a> SettingsReader<'a> {
    pub fn of(block: &'a Block, problems: &'a mut FlowProblems) -> Self {
        Self { block, values: &block.settings, list: None, known: Vec::new(), problems }
    }

    /// Warns of each key that nothing has asked for.
    pub fn report_unknown(self) {
        for key in self.values.keys().filter(|key| !self.known.contains(&key.as_str())) {
            let message = format!("The block `{}` has no setting `{key}`.", self.block.id);
            let suggestion = did_you_mean(key, &self.known);
            let remedy = suggestion.unwrap_or_else(|| format!("It takes: {}.", self.known.join(", ")));
            self.problems.warning(self.line(key), message, remedy);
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

    /// Reads a setting with `read`. If that fails, the remedy says that the setting should be `expected`.
    fn read<T>(&mut self, key: &'static str, expected: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        let value = read(self.get(key)?);
        if value.is_none() {
            let message = format!("`{key}` of the block `{}` has the wrong form.", self.block.id);
            self.problems.error(self.line(key), message, format!("Make it {expected}."));
        }
        value
    }

    /// Reads a setting that must be there. After reporting its absence, this returns a default so that checking can go
    /// on.
    pub fn required<T: Default>(&mut self, key: &'static str, read: fn(&mut Self, &'static str) -> Option<T>) -> T {
        if self.get(key).is_none() {
            let place = match self.list {
                Some(list) => format!("to each entry of `{list}`"),
                None => "to the block's settings".to_owned(),
            };
            let message = format!("The block `{}` lacks `{key}`.", self.block.id);
            self.problems.error(self.line(key), message, format!("Add it {place}."));
        }
        read(self, key).unwrap_or_default()
    }

    pub fn text(&mut self, key: &'static str) -> Option<String> {
        self.read(key, "text in quotes", |value| scalar(value).filter(|text| !text.is_empty()))
    }

    /// Reads a name that must be there.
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

    /// Reads JavaScript, whose syntax is checked later.
    pub fn code(&mut self, key: &'static str) -> Option<String> {
        let code = self.text(key)?;
        let setting = format!("`{key}` of the block `{}`", self.block.id);
        self.problems.parse_later(UnparsedCode { line: self.line(key), setting, code: code.clone() });
        Some(code)
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        self.read(key, "true or false", |value| scalar(value)?.to_lowercase().parse().ok())
    }

    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        self.read(key, &format!("one of: {}", words.join(", ")), |value| {
            let typed = scalar(value)?;
            let (_, choice) = choices.iter().find(|(word, _)| typed.eq_ignore_ascii_case(word))?;
            Some(*choice)
        })
    }

    pub fn whole_number(&mut self, key: &'static str, range: RangeInclusive<usize>) -> Option<usize> {
        let expected = format!("a whole number from {} to {}", range.start(), range.end());
        self.read(key, &expected, |value| scalar(value)?.parse().ok().filter(|number| range.contains(number)))
    }

    /// Reads a whole number, or a placeholder that may give one.
    pub fn count(&mut self, key: &'static str) -> Option<ValueTemplate> {
        self.read(key, "a whole number of 0 or more, or a {{path}}", |value| {
            let template = ValueTemplate::of(value);
            let may_be_count = template.fixed().is_none_or(|fixed| text_of(&fixed).trim().parse::<u64>().is_ok());
            may_be_count.then_some(template)
        })
    }

    pub fn seconds(&mut self, key: &'static str) -> Option<Duration> {
        self.read(key, "a number of seconds, or text such as \"500ms\"", |value| parse_duration(&scalar(value)?))
    }

    pub fn template(&mut self, key: &'static str) -> Option<ValueTemplate> {
        self.get(key).map(ValueTemplate::of)
    }

    /// Reads the block's `message`, for which its title stands in.
    pub fn message(&mut self) -> ValueTemplate {
        self.template("message").unwrap_or_else(|| ValueTemplate::Fixed(self.block.title.clone().into()))
    }

    /// Reads any value. Text that parses as a JSON object, list or string counts as that.
    pub fn json(&mut self, key: &'static str) -> Option<ValueTemplate> {
        let value = self.get(key)?;
        let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[', '"']));
        let parsed = text.and_then(|text| parse_json(text).ok());
        Some(ValueTemplate::of(parsed.as_ref().unwrap_or(value)))
    }

    /// Reads an object, given as a table, as JSON text, as a placeholder, or as a list of names and values.
    pub fn object(&mut self, key: &'static str) -> Option<ValueTemplate> {
        let object = self.read(key, "a table, or a JSON object in quotes", as_object)?;
        Some(ValueTemplate::of(&object))
    }

    /// Reads a path, with or without braces around it.
    pub fn path(&mut self, key: &'static str) -> Option<ValuePath> {
        self.read(key, "a path, such as body.items[0].id", |value| {
            let text = value.as_str()?;
            let in_braces = text.trim().strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
            ValuePath::parse(in_braces.unwrap_or(text))
        })
    }

    /// Reads an entry's `path`. Without one, the path leads to the member that the entry's `name` names.
    pub fn path_or_name(&mut self) -> ValuePath {
        if let Some(path) = self.path("path") {
            return path;
        }
        let name = self.values.get("name").and_then(scalar);
        ValuePath::Plain(Vec::from_iter(name))
    }

    /// Reads an entry as a field of a question.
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

    /// Reads a list of tables, and gives each enabled entry to `read_entry`.
    pub fn list<T>(&mut self, key: &'static str, read_entry: impl Fn(&mut SettingsReader<'_>) -> T) -> Vec<T> {
        let tables: Option<Vec<_>> = self.read(key, "a list of tables, such as [{name = \"a\"}]", |value| {
            value.as_array()?.iter().filter(|item| is_enabled(item)).map(as_table).collect()
        });
        let mut entries = Vec::new();
        for values in &tables.unwrap_or_default() {
            let mut entry = SettingsReader {
                block: self.block,
                values,
                list: Some(key),
                known: vec!["enabled"],
                problems: self.problems,
            };
            entries.push(read_entry(&mut entry));
            entry.report_unknown();
        }
        entries
    }
}

/// Whether a text can name a block, a port or a result. A dot parts a block from its port, and slashes and brackets
/// say where in a run a block is, so a name has none of those.
pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.len() <= 100 && !text.contains(|c: char| "./[]{}".contains(c) || c.is_control())
}

fn parse_duration(text: &str) -> Option<Duration> {
    const SECONDS_BY_UNIT: [(&str, f64); 4] = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("", 1.0)];
    let (unit, unit_seconds) = SECONDS_BY_UNIT.into_iter().find(|(unit, _)| text.ends_with(unit))?;
    let number: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
    Duration::try_from_secs_f64((number * unit_seconds).min(1e9)).ok()
}

/// Returns the object that a setting stands for, or a value with a placeholder that may become one.
fn as_object(value: &Value) -> Option<Value> {
    match value {
        Value::Object(_) => Some(value.clone()),
        Value::String(text) => {
            let parsed = parse_json(text).ok()?;
            let may_be_object = parsed.is_object() || ValueTemplate::of(&parsed).fixed().is_none();
            may_be_object.then_some(parsed)
        }
        Value::Array(entries) => {
            let mut members = Map::new();
            for entry in entries.iter().filter(|entry| is_enabled(entry)) {
                members.insert(scalar(entry.get("name")?)?, entry.get("value")?.clone());
            }
            Some(members.into())
        }
        _ => None,
    }
}

/// Returns an entry of a list as a table. A bare text stands for a table with that name.
fn as_table(entry: &Value) -> Option<Map<String, Value>> {
    match entry {
        Value::String(_) => Some(Map::from_iter([("name".to_owned(), entry.clone())])),
        other => other.as_object().cloned(),
    }
}

fn is_enabled(entry: &Value) -> bool {
    entry["enabled"] != false
}

/// Returns a value as trimmed text, unless it is a list or an object.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Array(_) | Value::Object(_) => None,
        _ => Some(text_of(value).trim().to_owned()),
    }
}
