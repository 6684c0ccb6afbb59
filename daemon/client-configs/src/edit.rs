//! What `setup` wants a client's file to say.

use std::path::{Path, PathBuf};

use echolot_proto::setup::Purpose;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::{Document, Format, Operation};

/// An edit, with its file and its reason.
#[derive(Clone)]
pub(crate) struct FileEdit {
    pub file: PathBuf,
    pub purpose: Purpose,
    pub edit: Edit,
}

impl FileEdit {
    pub fn new(file: &Path, purpose: Purpose, keys: &[impl AsRef<str>], wanted: Wanted) -> Self {
        let keys = keys.iter().map(|key| key.as_ref().to_owned()).collect();
        Self { file: file.to_owned(), purpose, edit: Edit { keys, wanted } }
    }

    /// A file that is Echolot's own from its first line to its last.
    pub fn whole_file(file: PathBuf, purpose: Purpose, text: String) -> Self {
        Self { file, purpose, edit: Edit { keys: Vec::new(), wanted: Wanted::Value(text.into()) } }
    }

    pub fn format(&self) -> Format {
        if self.edit.keys.is_empty() { Format::Text } else { Format::of_settings(&self.file) }
    }

    /// Whether the file says this already.
    pub fn is_on_disk(&self) -> bool {
        Document::load(&self.file, self.format()).is_ok_and(|document| self.edit.holds_in(&document))
    }
}

/// What is to stand under some keys of a file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub keys: Vec<String>,
    pub wanted: Wanted,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Wanted {
    Value(Value),
    /// A list that has this item, among any others.
    Item(Value),
}

impl Edit {
    pub fn holds_in(&self, document: &Document) -> bool {
        self.found_in(document) == Some(self.value())
    }

    /// The value or the item that the edit writes.
    pub fn value(&self) -> &Value {
        let (Wanted::Value(value) | Wanted::Item(value)) = &self.wanted;
        value
    }

    /// What stands in the edit's place. An item has a place of its own, and takes no other item's.
    pub fn found_in<'a>(&self, document: &'a Document) -> Option<&'a Value> {
        let found = document.get(&self.keys)?;
        match &self.wanted {
            Wanted::Item(item) => found.as_array()?.iter().find(|other| *other == item),
            Wanted::Value(_) => Some(found),
        }
    }

    /// Whether the two edits cannot both be in a file, unless they are the same.
    pub fn has_place_of(&self, other: &Self) -> bool {
        match (&self.wanted, &other.wanted) {
            (Wanted::Item(_), _) | (_, Wanted::Item(_)) => self == other,
            _ => self.keys == other.keys,
        }
    }

    /// The keys of the tables and of the list that the edit would have to make, the outermost first.
    pub fn missing_containers(&self, document: &Document) -> Vec<Vec<String>> {
        let is_item = matches!(self.wanted, Wanted::Item(_));
        let lengths = 1..self.keys.len() + usize::from(is_item);
        lengths.map(|length| self.keys[..length].to_vec()).filter(|keys| document.get(keys).is_none()).collect()
    }

    pub fn make(&self, document: &mut Document) -> Result<(), String> {
        let operation = match &self.wanted {
            Wanted::Value(value) => Operation::Set(value),
            Wanted::Item(item) => Operation::Append(item),
        };
        document.change(&self.keys, operation)
    }

    /// Takes back an edit that holds, and puts the value that it `replaced` in its place.
    pub fn revert(&self, document: &mut Document, replaced: Option<&Value>) -> Result<(), String> {
        let operation = match (&self.wanted, replaced) {
            (Wanted::Item(item), _) => {
                let list = document.get(&self.keys).and_then(Value::as_array);
                let index = list.and_then(|list| list.iter().rposition(|other| other == item));
                Operation::RemoveItem(index.ok_or("it has lost an item")?)
            }
            (_, Some(value)) => Operation::Set(value),
            (_, None) => Operation::Remove,
        };
        document.change(&self.keys, operation)
    }
}
