//! A client's file as values that can be changed one by one, while the rest of its text stays.
//!
//! An error is the second half of a sentence about the file. It never quotes the file, which may hold credentials.

mod json;
pub(crate) mod layout;
mod operation;
mod toml;

use std::path::Path;

use echolot_proto::encoding::without_bom;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::disk;
pub(crate) use json::Dialect;
pub(crate) use operation::Operation;
pub(crate) use toml::parse_toml;

/// How a file is read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Json,
    Toml,
    /// The file is one text, which an empty list of keys leads to.
    Text,
}

impl Format {
    pub fn of_settings(file: &Path) -> Self {
        if file.extension().is_some_and(|ending| ending == "toml") { Self::Toml } else { Self::Json }
    }
}

/// A file's text, and the values in it.
#[derive(Clone)]
pub(crate) struct Document {
    format: Format,
    /// `None` stands for a file that does not exist.
    text: Option<String>,
    value: Value,
}

impl Document {
    pub fn load(file: &Path, format: Format) -> Result<Self, String> {
        Self::parse(format, disk::read(file)?)
    }

    pub fn parse(format: Format, text: Option<String>) -> Result<Self, String> {
        let content = without_bom(text.as_deref().unwrap_or_default());
        let value = match format {
            Format::Json => json::parse(content, Dialect::CommentsAndCommas)?,
            Format::Toml => parse_toml(content)?,
            Format::Text => text.clone().into(),
        };
        Ok(Self { format, text, value })
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn get(&self, keys: &[String]) -> Option<&Value> {
        self.text.as_ref()?;
        keys.iter().try_fold(&self.value, |value, key| value.get(key))
    }

    /// Whether the file holds neither a value nor a comment.
    pub fn is_blank(&self) -> bool {
        let text = self.text().unwrap_or_default();
        self.format != Format::Text && text.chars().all(|c| c.is_whitespace() || "{}".contains(c))
    }

    /// Whether a client that reads only `dialect` can read the file.
    pub fn is_written_in(&self, dialect: Dialect) -> bool {
        self.format != Format::Json || json::parse(without_bom(self.text().unwrap_or_default()), dialect).is_ok()
    }

    /// Changes the value that `keys` lead to. The tables on the way are made where they are missing.
    pub fn change(&mut self, keys: &[String], operation: Operation) -> Result<(), String> {
        let Some((key, parents)) = keys.split_last() else {
            let text = match operation {
                Operation::Set(Value::String(text)) => Some(text.clone()),
                _ => None,
            };
            *self = Self::parse(self.format, text)?;
            return Ok(());
        };
        let mut expected = self.value.clone();
        operation.perform(&mut expected, parents, key)?;

        let old_text = self.text().unwrap_or_default();
        let plain = without_bom(old_text).replace("\r\n", "\n");
        let edited = match self.format {
            Format::Toml => toml::change(&plain, parents, key, operation),
            _ => json::change(&plain, parents, key, operation),
        };
        let edited = edited.map(|edited| layout::with_line_endings_of(old_text, &edited));
        // The text is read back, since a key that stands twice would have the edit land where no client looks.
        match edited.and_then(|edited| Self::parse(self.format, Some(edited)).ok()) {
            Some(changed) if operation::have_same_values(&changed.value, &expected) => *self = changed,
            _ => return Err(format!("`{}` stands twice in it, or in a form that cannot be edited", keys.join("."))),
        }
        Ok(())
    }
}
