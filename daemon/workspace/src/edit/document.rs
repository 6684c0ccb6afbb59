//! Edits a TOML file so that only the lines meant change.

use echolot_proto::{Code, Error, Result};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use super::change::{Change, current};
use crate::root::decode;
use crate::{FORMAT_VERSION, Root};

/// A table's known keys, in the order that they are written. `None` leaves a key out.
pub(super) type Entry = Vec<(&'static str, Option<Value>)>;

pub(super) struct Document {
    file: String,
    before: Option<Vec<u8>>,
    pub toml: DocumentMut,
}

impl Document {
    /// Starts a new document if the file does not exist.
    pub fn open(root: &Root, file: &str) -> Result<Self> {
        let before = current(root, file)?;
        let text = before.as_deref().map_or_else(|| Ok(format!("echolot = {FORMAT_VERSION}\n")), decode);
        let toml = text.ok().and_then(|text| text.replace("\r\n", "\n").parse().ok()).ok_or_else(|| {
            Error::new(Code::InvalidFile, format!("{file} is not valid TOML, so it is left as it is."))
                .hint("`echolot validate` shows the line.")
        })?;
        Ok(Self { file: file.to_owned(), before, toml })
    }

    /// Adds the edited file to `change`, with the line ends and the byte order mark that it had.
    pub fn add_to(self, change: &mut Change) {
        let before = self.before.as_deref().unwrap_or_default();
        let mut text = self.toml.to_string();
        if before.windows(2).any(|pair| pair == b"\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if before.starts_with("\u{feff}".as_bytes()) {
            text.insert(0, '\u{feff}');
        }
        change.add(&self.file, self.before, text);
    }

    /// Sets the known keys of `[key]`, or removes the table.
    pub fn set_table(&mut self, key: &str, entry: Option<Entry>) {
        let Some(entry) = entry else {
            self.toml.remove(key);
            return;
        };
        if !self.toml.get(key).is_some_and(Item::is_table_like) {
            self.toml.insert(key, Item::Table(Table::new()));
        }
        if let Some(table) = self.toml[key].as_table_like_mut() {
            set_all(table, entry);
        }
    }

    /// Makes `[[key]]` hold `entries`. One that agrees with an old entry on the `identity` keys takes its place, with
    /// its comments and unknown keys. Entries that are switched off stay, and so do all others if `keep_rest` is set.
    pub fn set_list(&mut self, key: &str, identity: &[&str], entries: Vec<Entry>, keep_rest: bool) {
        let old = self.toml.remove(key).and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();
        let mut wanted: Vec<Option<Entry>> = entries.into_iter().map(Some).collect();
        let mut list = ArrayOfTables::new();
        for mut table in old {
            let is_off = table.get("enabled").and_then(Item::as_bool) == Some(false);
            let is_same = |entry: &Entry| {
                let mut keys = entry.iter().filter(|(key, _)| identity.contains(key));
                keys.all(|(key, value)| table.get(key).and_then(Item::as_value).map(plain) == value.as_ref().map(plain))
            };
            match wanted.iter_mut().find_map(|entry| entry.take_if(|entry| !is_off && is_same(entry))) {
                Some(entry) => set_all(&mut table, entry),
                None if is_off || keep_rest => {}
                None => continue,
            }
            list.push(table);
        }
        for entry in wanted.into_iter().flatten() {
            let mut table = Table::new();
            set_all(&mut table, entry);
            list.push(table);
        }
        if !list.is_empty() {
            self.toml.insert(key, Item::ArrayOfTables(list));
        }
    }
}

pub(super) fn set_all(table: &mut dyn TableLike, entry: Entry) {
    for (key, new) in entry {
        match (table.get_mut(key).and_then(Item::as_value_mut), new) {
            (_, None) => drop(table.remove(key)),
            (Some(old), Some(new)) if plain(old) == plain(&new) => {}
            (Some(old), Some(mut new)) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            (None, Some(new)) => drop(table.insert(key, Item::Value(new))),
        }
    }
}

/// So that `200` and `"200"` count as the same, as they do when read.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.clone().decorated("", "").to_string(), str::to_owned)
}
