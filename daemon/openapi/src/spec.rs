use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::json::{field, plain, text};
use crate::load::{EMBEDDED, Source};

/// References that lead straight to another reference.
pub(crate) const MAX_HOPS: usize = 32;

/// A loaded document.
pub struct Spec {
    /// Every `$ref` that can be followed starts with `#/`.
    pub(crate) root: Value,
    pub version: Version,
    /// The main file first.
    pub(crate) sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    Swagger2,
    OpenApi30,
    OpenApi31,
}

impl Version {
    pub(crate) fn of(root: &Value) -> Option<Self> {
        // Without quotes, YAML makes a number of it.
        let declared = plain(root.get("openapi").or(root.get("swagger"))?);
        let mut numbers = declared.trim().split('.');
        match (numbers.next()?, numbers.next().unwrap_or("0")) {
            ("2", "0") => Some(Self::Swagger2),
            ("3", "0") => Some(Self::OpenApi30),
            ("3", "1") => Some(Self::OpenApi31),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Swagger2 => "Swagger 2.0",
            Self::OpenApi30 => "OpenAPI 3.0",
            Self::OpenApi31 => "OpenAPI 3.1",
        }
    }
}

impl Spec {
    pub fn title(&self) -> Option<&str> {
        text(&self.root["info"]["title"])
    }

    pub fn description(&self) -> Option<&str> {
        text(&self.root["info"]["description"])
    }

    /// The value at a JSON Pointer, with or without a `#` before it.
    pub fn at(&self, pointer: &str) -> Option<&Value> {
        let pointer = pointer.strip_prefix('#').unwrap_or(pointer);
        self.root.pointer(pointer).or_else(|| self.root.pointer(&percent_decode_str(pointer).decode_utf8_lossy()))
    }

    /// What the `$ref` of `value` points at.
    pub(crate) fn referent(&self, value: &Value) -> Option<&Value> {
        self.at(field(value, "$ref").as_str().filter(|reference| reference.starts_with('#'))?)
    }

    /// The members of a schema's `properties`, or null. Some specs give all of them by one reference.
    pub(crate) fn properties<'a>(&'a self, properties: &'a Value) -> &'a Value {
        self.resolve(properties).unwrap_or(&Value::Null)
    }

    /// The other file that a reference leads into, and the pointer within it.
    pub(crate) fn embedded_target<'r>(&self, reference: &'r str) -> Option<(&Source, &'r str)> {
        let inside = reference.strip_prefix("#/")?.strip_prefix(EMBEDDED)?.strip_prefix('/')?;
        let (name, pointer) = inside.split_at(inside.find('/').unwrap_or(inside.len()));
        let name = name.replace("~1", "/").replace("~0", "~");
        Some((self.sources.iter().find(|source| source.name == name)?, pointer))
    }

    /// A reference without the traces of embedding.
    pub(crate) fn show_reference(&self, reference: &str) -> String {
        match self.embedded_target(reference) {
            Some((source, "")) => source.name.clone(),
            Some((source, pointer)) => format!("{}#{pointer}", source.name),
            None => reference.to_owned(),
        }
    }

    /// `value` itself, or the end of its references. `None` if they have none.
    pub(crate) fn resolve<'a>(&'a self, mut value: &'a Value) -> Option<&'a Value> {
        for _ in 0..=MAX_HOPS {
            if !field(value, "$ref").is_string() {
                return Some(value);
            }
            value = self.referent(value)?;
        }
        None
    }
}
