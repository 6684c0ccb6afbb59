//! Edits a TOML file so that only the lines meant change.

use echolot_proto::encoding::decode_text;
use echolot_proto::{Code, Error, Result};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::change::{Change, current_bytes};
use super::formatting;
use crate::{FORMAT_VERSION, Root};

/// A TOML file that is being edited. Its comments, unknown keys, encoding and line ends stay as they are.
pub struct TomlDocument {
    file: String,
    /// A new file has no original.
    original: Option<OriginalFile>,
    pub toml: DocumentMut,
}

/// A table's known keys with their values, in the order that they are written. `None` leaves a key out.
pub type TomlEntry = Vec<(&'static str, Option<Value>)>;

/// A file as it was when its document was opened.
struct OriginalFile {
    bytes: Vec<u8>,
    text: String,
    /// The document as `toml_edit` printed it before any edit.
    printed: String,
}

/// Says what becomes of the old entries of a list that no new entry takes the place of.
#[derive(Clone, Copy, PartialEq)]
enum OtherEntries {
    Keep,
    Remove,
}

impl TomlDocument {
    /// Starts the document of a file that must not exist yet.
    pub fn new(file: &str) -> Self {
        let mut toml = DocumentMut::new();
        toml.insert("echolot", toml_edit::value(FORMAT_VERSION));
        Self { file: file.to_owned(), original: None, toml }
    }

    /// Reads the document of a file, or starts a new one if the file does not exist.
    pub fn open(root: &Root, file: &str) -> Result<Self> {
        let Some(bytes) = current_bytes(root, file)? else { return Ok(Self::new(file)) };
        let invalid = || left_as_it_is(file, "is not valid TOML").hint("`echolot validate` shows the line.");
        let text = decode_text(&bytes).map_err(|_| invalid())?;
        let toml = formatting::parse(&text).ok_or_else(invalid)?;
        if toml.get("echolot").and_then(Item::as_integer).is_some_and(|version| version > FORMAT_VERSION) {
            return Err(left_as_it_is(file, "was written by a newer version").hint("Upgrade Echolot."));
        }
        let original = OriginalFile { bytes, text, printed: toml.to_string() };
        Ok(Self { file: file.to_owned(), original: Some(original), toml })
    }

    /// Adds the file to `change`, if it is new or was edited.
    pub fn add_to(self, change: &mut Change) {
        let after = self.bytes();
        change.add_write(&self.file, self.original.map(|original| original.bytes), after);
    }

    /// Returns the bytes that the file is to have.
    pub(super) fn bytes(&self) -> Vec<u8> {
        let edited = self.toml.to_string();
        let Some(original) = &self.original else { return edited.into() };
        if original.printed == edited {
            return original.bytes.clone();
        }
        let text = formatting::with_edit(&original.text, &original.printed, &edited);
        formatting::encoded_like(&original.bytes, &text)
    }

    /// Sets keys at the top of the file.
    pub fn set(&mut self, entry: TomlEntry) {
        set_all(self.toml.as_table_mut(), entry);
    }

    /// Sets one key at the top of the file, or removes it.
    pub(super) fn set_key(&mut self, key: &str, value: Option<Value>) {
        set_one(self.toml.as_table_mut(), key, value);
    }

    /// Sets the known keys of `[key]`, or removes the table.
    pub fn set_table(&mut self, key: &str, entry: Option<TomlEntry>) {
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

    /// Puts `entries` into `[[key]]`, and keeps the other entries there.
    ///
    /// An entry that agrees with an old one on the `identity` keys takes its place, with its comments and unknown keys.
    pub fn merge_list(&mut self, key: &str, identity: &[&str], entries: Vec<TomlEntry>) {
        self.update_list(key, identity, entries, OtherEntries::Keep);
    }

    /// Does what [`Self::merge_list`] does, but of the other entries keeps only those that are switched off.
    pub fn replace_list(&mut self, key: &str, identity: &[&str], entries: Vec<TomlEntry>) {
        self.update_list(key, identity, entries, OtherEntries::Remove);
    }

    fn update_list(&mut self, key: &str, identity: &[&str], entries: Vec<TomlEntry>, others: OtherEntries) {
        let mut unplaced: Vec<Option<TomlEntry>> = entries.into_iter().map(Some).collect();
        self.retain_entries(key, |old| {
            if is_switched_off(old) {
                return true;
            }
            match unplaced.iter_mut().find_map(|slot| slot.take_if(|new| has_same_identity(old, new, identity))) {
                Some(new) => {
                    set_all(old, new);
                    true
                }
                None => others == OtherEntries::Keep,
            }
        });
        append(self.toml.as_table_mut(), key, unplaced.into_iter().flatten());
    }

    /// Returns the entries of the list `key`, which has none if it is missing.
    pub(super) fn entries(&mut self, key: &str) -> Vec<&mut dyn TableLike> {
        self.toml.get_mut(key).map(entries_of).unwrap_or_default()
    }

    /// Removes the entries of the list `key` for which `stays` returns false. `stays` may edit an entry too.
    pub(super) fn retain_entries(&mut self, key: &str, stays: impl FnMut(&mut dyn TableLike) -> bool) {
        // `toml_edit` lends no entry for editing while it removes some.
        let verdicts: Vec<bool> = self.entries(key).into_iter().map(stays).collect();
        let mut verdicts = verdicts.into_iter();
        match self.toml.get_mut(key) {
            Some(Item::ArrayOfTables(tables)) => tables.retain(|_| verdicts.next().unwrap_or(true)),
            Some(Item::Value(Value::Array(items))) => {
                items.retain(|item| !item.is_inline_table() || verdicts.next().unwrap_or(true));
            }
            _ => {}
        }
    }
}

fn left_as_it_is(file: &str, reason: &str) -> Error {
    Error::new(Code::InvalidFile, format!("{file} {reason}, so it is left as it is."))
}

/// Whether an old and a new entry agree on each of the `identity` keys that the new one lists.
fn has_same_identity(old: &dyn TableLike, new: &TomlEntry, identity: &[&str]) -> bool {
    let mut identifying = new.iter().filter(|(key, _)| identity.contains(key));
    identifying.all(|(key, new_value)| {
        let old_value = old.get(key).and_then(Item::as_value);
        old_value.map(comparable_text) == new_value.as_ref().map(comparable_text)
    })
}

/// Adds entries to the list `key` of `table`, in the form that the list has.
pub fn append(table: &mut Table, key: &str, entries: impl IntoIterator<Item = TomlEntry>) {
    for entry in entries {
        if !table.get(key).is_some_and(|list| list.is_array() || list.is_array_of_tables()) {
            table.insert(key, Item::ArrayOfTables(ArrayOfTables::new()));
        }
        match &mut table[key] {
            Item::Value(Value::Array(items)) => {
                let inline: InlineTable = new_table(entry);
                insert_like_last(items, items.len(), inline.into());
            }
            Item::ArrayOfTables(tables) => tables.push(new_table(entry)),
            _ => {}
        }
    }
}

fn new_table<T: TableLike + Default>(entry: TomlEntry) -> T {
    let mut table = T::default();
    set_all(&mut table, entry);
    table
}

/// Inserts an item into an inline list. It gets a line of its own if the list's last item has one.
pub(super) fn insert_like_last(items: &mut Array, index: usize, new: Value) {
    let last_prefix = items.iter().last().and_then(|last| last.decor().prefix()?.as_str()).unwrap_or_default();
    let prefix = match last_prefix.rfind('\n') {
        Some(line_start) => last_prefix[line_start..].to_owned(),
        None if index == 0 => String::new(),
        None => " ".to_owned(),
    };
    items.insert_formatted(index, new.decorated(prefix, ""));
}

/// Returns the entries of a list, whether it is written as `[[key]]` or inline.
pub(super) fn entries_of(list: &mut Item) -> Vec<&mut dyn TableLike> {
    match list {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as _).collect(),
        Item::Value(Value::Array(items)) => {
            items.iter_mut().filter_map(Value::as_inline_table_mut).map(|table| table as _).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a list's entry says `enabled = false`.
pub(super) fn is_switched_off(entry: &dyn TableLike) -> bool {
    let Some(enabled) = entry.get("enabled").and_then(Item::as_value) else { return false };
    comparable_text(enabled).trim().eq_ignore_ascii_case("false")
}

fn set_all(table: &mut dyn TableLike, entry: TomlEntry) {
    for (key, value) in entry {
        set_one(table, key, value);
    }
}

/// Sets or removes a key. A value that means the same as the new one keeps its spelling.
pub(super) fn set_one(table: &mut dyn TableLike, key: &str, value: Option<Value>) {
    let Some(new) = value else {
        table.remove(key);
        return;
    };
    let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) else {
        table.insert(key, Item::Value(new));
        return;
    };
    if comparable_text(old) != comparable_text(&new) {
        replace_value(old, new);
    }
}

/// Replaces a value, and keeps the spaces and the comment around it.
pub(super) fn replace_value(old: &mut Value, mut new: Value) {
    *new.decor_mut() = old.decor().clone();
    *old = new;
}

/// Returns a value as text, so that `200` and `"200"` count as the same, as they do when they are read.
fn comparable_text(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => value.clone().decorated("", "").to_string(),
    }
}
