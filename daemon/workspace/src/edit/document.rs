//! Edits a TOML file so that only the lines meant change.

use echolot_proto::{Code, Error, Result};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::change::{Change, current};
use super::layout;
use crate::root::decode;
use crate::{FORMAT_VERSION, Root};

/// A table's known keys, in the order that they are written. `None` leaves a key out.
pub type Entry = Vec<(&'static str, Option<Value>)>;

pub struct Document {
    file: String,
    /// `None` for a new file.
    original: Option<Original>,
    pub toml: DocumentMut,
}

struct Original {
    bytes: Vec<u8>,
    text: String,
    /// As `toml` printed before any edit.
    printed: String,
}

impl Document {
    /// For a file that must not exist yet.
    pub fn new(file: &str) -> Self {
        let mut toml = DocumentMut::new();
        toml.insert("echolot", toml_edit::value(FORMAT_VERSION));
        Self { file: file.to_owned(), original: None, toml }
    }

    /// Starts a new document if the file does not exist.
    pub fn open(root: &Root, file: &str) -> Result<Self> {
        let Some(bytes) = current(root, file)? else { return Ok(Self::new(file)) };
        let left = |why: &str, hint| {
            Error::new(Code::InvalidFile, format!("{file} {why}, so it is left as it is.")).hint(hint)
        };
        let parsed = decode(&bytes).ok().and_then(|text| Some((layout::parse(&text)?, text)));
        let (toml, text) = parsed.ok_or_else(|| left("is not valid TOML", "`echolot validate` shows the line."))?;
        if toml.get("echolot").and_then(Item::as_integer).is_some_and(|version| version > FORMAT_VERSION) {
            return Err(left("was written by a newer version", "Upgrade Echolot."));
        }
        Ok(Self { file: file.to_owned(), original: Some(Original { bytes, text, printed: toml.to_string() }), toml })
    }

    /// Adds the file to `change`, if it is new or was edited.
    pub fn add_to(self, change: &mut Change) {
        let after = self.bytes();
        change.add(&self.file, self.original.map(|original| original.bytes), after);
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let edited = self.toml.to_string();
        match &self.original {
            None => edited.into(),
            Some(Original { bytes, printed, .. }) if *printed == edited => bytes.clone(),
            Some(Original { bytes, text, printed }) => {
                layout::encoded_like(bytes, &layout::with_edit(text, printed, &edited))
            }
        }
    }

    /// Sets keys at the top of the file.
    pub fn set(&mut self, entry: Entry) {
        set_all(self.toml.as_table_mut(), entry);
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
        let mut wanted: Vec<Option<Entry>> = entries.into_iter().map(Some).collect();
        // Says whether an old entry stays.
        let mut update = |table: &mut dyn TableLike| {
            let is_same = |entry: &Entry| {
                let mut keys = entry.iter().filter(|(key, _)| identity.contains(key));
                keys.all(|(key, value)| table.get(key).and_then(Item::as_value).map(plain) == value.as_ref().map(plain))
            };
            let is_off = is_off(table);
            let entry = wanted.iter_mut().find_map(|entry| entry.take_if(|entry| !is_off && is_same(entry)));
            entry.map(|entry| set_all(table, entry)).is_some() || is_off || keep_rest
        };
        let staying: Vec<_> = self.toml.get_mut(key).map(entries_of).into_iter().flatten().map(&mut update).collect();
        self.retain(key, staying);
        append(self.toml.as_table_mut(), key, wanted.into_iter().flatten());
    }

    /// Takes the entries with this `name` out of `[[key]]`, but for those that are switched off.
    pub(super) fn remove_named(&mut self, key: &str, name: &str) {
        let staying = self.are_named(key, name).into_iter().map(|is_named| !is_named).collect();
        self.retain(key, staying);
    }

    pub(super) fn count_named(&mut self, key: &str, name: &str) -> usize {
        self.are_named(key, name).into_iter().filter(|is_named| *is_named).count()
    }

    fn are_named(&mut self, key: &str, name: &str) -> Vec<bool> {
        let is_named =
            |entry: &mut dyn TableLike| !is_off(entry) && entry.get("name").and_then(Item::as_str) == Some(name);
        self.toml.get_mut(key).map(entries_of).into_iter().flatten().map(is_named).collect()
    }

    pub(super) fn retain(&mut self, key: &str, staying: Vec<bool>) {
        let mut staying = staying.into_iter();
        match self.toml.get_mut(key) {
            Some(Item::ArrayOfTables(tables)) => tables.retain(|_| staying.next().unwrap_or(true)),
            Some(Item::Value(Value::Array(items))) => {
                items.retain(|item| !item.is_inline_table() || staying.next().unwrap_or(true));
            }
            _ => {}
        }
    }
}

/// Adds entries to the list `key` of `table`, in the form that the list has.
pub fn append(table: &mut Table, key: &str, entries: impl IntoIterator<Item = Entry>) {
    for entry in entries {
        if !table.get(key).is_some_and(|list| list.is_array() || list.is_array_of_tables()) {
            table.insert(key, Item::ArrayOfTables(ArrayOfTables::new()));
        }
        match &mut table[key] {
            Item::Value(Value::Array(items)) => insert_like(items, items.len(), filled::<InlineTable>(entry).into()),
            Item::ArrayOfTables(tables) => tables.push(filled(entry)),
            _ => {}
        }
    }
}

fn filled<T: TableLike + Default>(entry: Entry) -> T {
    let mut table = T::default();
    set_all(&mut table, entry);
    table
}

/// On a line of its own, if the last item has one.
pub(super) fn insert_like(items: &mut Array, at: usize, new: Value) {
    let prefix = items.iter().last().and_then(|last| last.decor().prefix()?.as_str()).unwrap_or_default();
    let prefix = match prefix.rfind('\n') {
        Some(line) => prefix[line..].to_owned(),
        None => if at == 0 { "" } else { " " }.to_owned(),
    };
    items.insert_formatted(at, new.decorated(prefix, ""));
}

/// The entries of a list, whether it is written as `[[key]]` or inline.
pub(super) fn entries_of(list: &mut Item) -> Vec<&mut dyn TableLike> {
    match list {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as _).collect(),
        Item::Value(Value::Array(items)) => {
            items.iter_mut().filter_map(|item| Some(item.as_inline_table_mut()? as _)).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn is_off(entry: &dyn TableLike) -> bool {
    entry.get("enabled").and_then(Item::as_value).is_some_and(|flag| plain(flag).trim().eq_ignore_ascii_case("false"))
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
