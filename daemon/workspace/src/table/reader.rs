//! Reads the keys of one TOML table, and reports those that are missing, of the wrong form or unknown.

use std::collections::BTreeMap;
use std::ops::Range;

use echolot_proto::send::Pair;
use echolot_proto::workspace::Severity;
use serde_json::{Map, Value as Json};
use toml_edit::{Item, TableLike, Value};

use super::json::{item_to_json, table_to_json};
use super::source::TomlSource;
use crate::names;

/// The reader of one table. It notes which keys were asked for, and reports the others as unknown when it is done.
///
/// A method that reads a key returns `None` if the key is missing, and also, with an error, if it has the wrong form.
pub(crate) struct TableReader<'a> {
    source: &'a TomlSource<'a>,
    items: &'a dyn TableLike,
    /// The place of the table's header or key. The top table has none.
    span: Option<Range<usize>>,
    known_keys: Vec<&'static str>,
    unknown_key_severity: Severity,
    allows_rest: bool,
}

/// All keys of a table whose keys can be anything.
#[derive(Default)]
pub(crate) struct WholeTable {
    pub values: Map<String, Json>,
    /// The line of each key.
    pub lines: BTreeMap<String, usize>,
}

impl<'a> TableReader<'a> {
    /// Makes the reader of a file's top table.
    pub(super) fn top(source: &'a TomlSource<'a>, items: &'a dyn TableLike) -> Self {
        let unknown_key_severity = Severity::Warning;
        Self { source, items, span: None, known_keys: Vec::new(), unknown_key_severity, allows_rest: false }
    }

    /// Makes the reader of a table inside this one.
    fn nested(&self, items: &'a dyn TableLike, span: Option<Range<usize>>) -> Self {
        Self { span, unknown_key_severity: self.unknown_key_severity, ..Self::top(self.source, items) }
    }

    /// Lets `read` ask for keys, and then reports those that it did not ask for.
    pub(super) fn read_with<T>(mut self, read: impl FnOnce(&mut TableReader) -> T) -> T {
        let value = read(&mut self);
        if !self.allows_rest {
            self.report_unknown_keys();
        }
        value
    }

    /// Whether the table has a key, which is known from then on.
    pub fn has(&mut self, key: &'static str) -> bool {
        self.item(key).is_some()
    }

    /// Reads a text. Numbers, truth values and dates count as the text that was typed.
    pub fn text(&mut self, key: &'static str) -> Option<String> {
        let item = self.item(key)?;
        self.or_wrong_form(self.item_text(item), key, "text in quotes")
    }

    /// Reads a text, and takes a blank one for none.
    pub fn filled_text(&mut self, key: &'static str) -> Option<String> {
        self.text(key).filter(|text| !text.trim().is_empty())
    }

    /// Reads a text that must be there. A missing one is an error, and reads as empty.
    pub fn required_text(&mut self, key: &'static str) -> String {
        if !self.has(key) {
            self.error(key, format!("`{key}` is missing."), format!("Add {key} = \"…\"."));
        }
        self.text(key).unwrap_or_default()
    }

    /// Reads a list of texts, or a single one.
    pub fn texts(&mut self, key: &'static str) -> Option<Vec<String>> {
        let item = self.item(key)?;
        let texts = match item.as_array() {
            Some(values) => values.iter().map(|value| self.value_text(value)).collect(),
            None => self.item_text(item).map(|text| vec![text]),
        };
        self.or_wrong_form(texts, key, "a list of texts, such as [\"a\", \"b\"]")
    }

    /// Reads `true` or `false`, also in quotes and in any letter case.
    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        let item = self.item(key)?;
        let flag = self.item_text(item).and_then(|text| text.trim().to_lowercase().parse().ok());
        self.or_wrong_form(flag, key, "true or false")
    }

    /// Reads a number of 0 or more, also in quotes.
    pub fn number<T: std::str::FromStr>(&mut self, key: &'static str) -> Option<T> {
        let item = self.item(key)?;
        let unsigned = self.item_text(item).filter(|text| !text.starts_with('-'));
        let number = unsigned.and_then(|text| text.replace('_', "").parse().ok());
        self.or_wrong_form(number, key, "a number of 0 or more")
    }

    /// Reads one of a fixed set of words, in any letter case and with `_` for `-`.
    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let typed = self.text(key)?;
        let word = typed.trim().to_lowercase().replace(['_', ' '], "-");
        if let Some((_, value)) = choices.iter().find(|(name, _)| *name == word) {
            return Some(*value);
        }
        let words: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let remedy = names::did_you_mean(&word, &words).unwrap_or(format!("Use one of: {}.", words.join(", ")));
        self.error(key, format!("`{key}` cannot be `{typed}`."), remedy);
        None
    }

    /// Reads a value of any form as JSON.
    pub fn json(&mut self, key: &'static str) -> Option<Json> {
        self.item(key).map(item_to_json)
    }

    /// Reads a JSON Schema, which is written as JSON text or as a table.
    pub fn schema(&mut self, key: &'static str) -> Option<Json> {
        let schema = match self.json(key)? {
            Json::String(text) => serde_json::from_str(&text).ok(),
            table => Some(table),
        };
        self.or_wrong_form(schema.filter(Json::is_object), key, r#"a JSON Schema, such as '{"type": "integer"}'"#)
    }

    /// Reads the table `[key]` with `read`.
    pub fn table<T>(&mut self, key: &'static str, read: impl FnOnce(&mut TableReader) -> T) -> Option<T> {
        let items = self.item(key)?.as_table_like();
        let items = self.or_wrong_form(items, key, &format!("a table, written [{key}]"))?;
        Some(self.nested(items, self.key_span(key)).read_with(read))
    }

    /// Reads the entries of `[[key]]` with `read`, but for those that say `enabled = false`.
    pub fn list<T>(&mut self, key: &'static str, mut read: impl FnMut(&mut TableReader) -> T) -> Vec<T> {
        let Some(item) = self.item(key) else { return Vec::new() };
        let expected = format!("a list, with [[{key}]] before each entry");
        let entries = self.or_wrong_form(self.entry_readers(item), key, &expected);
        let mut values = Vec::new();
        for mut entry in entries.unwrap_or_default() {
            if entry.flag("enabled") != Some(false) {
                values.push(entry.read_with(&mut read));
            }
        }
        values
    }

    /// Makes a reader for each entry of a list, or returns `None` if `list` is no list of tables.
    fn entry_readers(&self, list: &'a Item) -> Option<Vec<Self>> {
        match list {
            Item::ArrayOfTables(tables) => Some(tables.iter().map(|table| self.nested(table, table.span())).collect()),
            Item::Value(Value::Array(values)) => {
                values.iter().map(|value| Some(self.nested(value.as_inline_table()?, value.span()))).collect()
            }
            _ => None,
        }
    }

    /// Reads this table as an entry with a `name` and a `value`.
    pub fn pair(&mut self) -> Pair {
        let name = self.required_text("name");
        let value = self.text("value").unwrap_or_default();
        Pair::new(name.trim(), value)
    }

    /// Reads a list of entries with `name` and `value`, or a table whose keys are the names.
    pub fn pairs(&mut self, key: &'static str) -> Vec<Pair> {
        let Some(table) = self.item(key).and_then(Item::as_table_like) else {
            return self.list(key, |entry| entry.pair());
        };
        let pairs = table.iter().map(|(name, item)| Some(Pair::new(name, self.item_text(item)?))).collect();
        self.or_wrong_form(pairs, key, "a table of texts").unwrap_or_default()
    }

    /// Reads every key of this table as JSON.
    pub fn whole(&mut self) -> WholeTable {
        self.allow_rest();
        let mut lines = BTreeMap::new();
        for (key, _) in self.items.iter() {
            if let Some(line) = self.source.line(self.key_span(key)) {
                lines.insert(key.to_owned(), line);
            }
        }
        WholeTable { values: table_to_json(self.items), lines }
    }

    /// Accepts keys of the format that nothing here acts on.
    pub fn allow(&mut self, keys: &[&'static str]) {
        self.known_keys.extend(keys);
    }

    /// Accepts every key that is not read.
    pub fn allow_rest(&mut self) {
        self.allows_rest = true;
    }

    /// Makes unknown keys errors in place of warnings, here and in the tables inside this one.
    pub fn refuse_unknown_keys(&mut self) {
        self.unknown_key_severity = Severity::Error;
    }

    /// Makes an error of each misspelling of a safety setting that belongs in this table. A safety setting that is
    /// silently ignored is worse than a file that is refused.
    pub fn refuse_misspelled(&self, setting: &str, remedy: &str) {
        for (key, _) in self.items.iter().filter(|(key, _)| *key != setting) {
            self.refuse_if_similar(key, setting, remedy);
        }
    }

    /// Makes an error of a safety setting that belongs in another table, and of its misspellings. A key that is typed
    /// at the end of a file lands in the last table.
    pub fn refuse_misplaced(&self, setting: &str, remedy: &str) {
        for (key, _) in self.items.iter() {
            self.refuse_if_similar(key, setting, remedy);
        }
    }

    fn refuse_if_similar(&self, key: &str, setting: &str, remedy: &str) {
        if names::nearest(key, [setting]).is_some() {
            self.error(key, format!("`{key}` has no effect here, and it looks like a safety setting."), remedy);
        }
    }

    /// Returns the line on which the table starts.
    pub fn line(&self) -> Option<usize> {
        self.source.line(self.span.clone())
    }

    /// Reports an error at `key`, or at the table if it lacks that key.
    pub fn error(&self, key: &str, message: impl Into<String>, remedy: impl Into<String>) {
        self.source.report(Severity::Error, self.key_span(key), message.into(), remedy.into());
    }

    /// Reports a warning at `key`, or at the table if it lacks that key.
    pub fn warning(&self, key: &str, message: impl Into<String>, remedy: impl Into<String>) {
        self.source.report(Severity::Warning, self.key_span(key), message.into(), remedy.into());
    }

    /// Looks a key up, and notes it as known.
    fn item(&mut self, key: &'static str) -> Option<&'a Item> {
        self.known_keys.push(key);
        self.items.get(key)
    }

    /// Returns the place of a key, or else that of the table, or else the start of the file.
    fn key_span(&self, key: &str) -> Option<Range<usize>> {
        let own_span = self.items.key(key).and_then(|key| key.span());
        Some(own_span.or(self.span.clone()).unwrap_or(0..0))
    }

    fn item_text(&self, item: &Item) -> Option<String> {
        self.value_text(item.as_value()?)
    }

    /// Returns a value as text, unless it is a list or a table.
    fn value_text(&self, value: &Value) -> Option<String> {
        match value {
            Value::String(text) => Some(text.value().clone()),
            Value::Array(_) | Value::InlineTable(_) => None,
            Value::Integer(number) => Some(number.value().to_string()),
            // These keep their spelling, so that `1.10` does not become `1.1`.
            Value::Float(_) | Value::Boolean(_) | Value::Datetime(_) => {
                self.source.text.get(value.span()?).map(str::to_owned)
            }
        }
    }

    /// Passes `value` on, and reports that `key` is not `expected` if there is none.
    fn or_wrong_form<T>(&self, value: Option<T>, key: &str, expected: &str) -> Option<T> {
        if value.is_none() {
            self.error(key, format!("`{key}` has the wrong form."), format!("Make it {expected}."));
        }
        value
    }

    fn report_unknown_keys(&self) {
        for (key, item) in self.items.iter().filter(|(key, _)| !self.known_keys.contains(key)) {
            // A key that is typed at the end of a file lands in the last table, where ignoring these is unsafe.
            let is_mask = ["mask", "masks"].contains(&key) && item.is_array();
            if is_mask || key.replace('_', "-") == "changes-data" || (key == "rules" && item.is_array_of_tables()) {
                let remedy = "Check in the manual which file takes it, and write it above that file's first table.";
                self.error(key, format!("`{key}` has no effect here, and it looks like a safety setting."), remedy);
                continue;
            }
            let remedy = names::did_you_mean(key, &self.known_keys).unwrap_or("Remove it, or check the manual.".into());
            self.source.report(self.unknown_key_severity, self.key_span(key), format!("Unknown key `{key}`."), remedy);
        }
    }
}
