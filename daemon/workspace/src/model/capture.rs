//! The values that a request takes out of its response.

use super::Word;
use crate::table::TableReader;

/// One entry of `[[captures]]`: a value of the response that later requests use as a variable.
#[derive(Clone, Debug)]
pub struct Capture {
    pub variable: String,
    pub from: CaptureSource,
    /// A JSONPath, a header's or a cookie's name, or a regular expression for the body.
    pub path: Option<String>,
    pub scope: CaptureScope,
    pub secret: bool,
    pub line: Option<usize>,
}

impl Capture {
    pub(crate) fn read(table: &mut TableReader) -> Self {
        let from = table.choice("from", CaptureSource::WORDS).unwrap_or_default();
        Self {
            variable: table.required_text("variable").trim().to_owned(),
            from,
            path: match from {
                CaptureSource::Status | CaptureSource::Body => table.text("path"),
                _ => Some(table.required_text("path")),
            },
            scope: table.choice("scope", CaptureScope::WORDS).unwrap_or_default(),
            secret: table.flag("secret").unwrap_or(false),
            line: table.line(),
        }
    }
}

/// The part of a response that a value is captured from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CaptureSource {
    #[default]
    Json,
    Header,
    Cookie,
    Status,
    Body,
}

impl Word for CaptureSource {
    const WORDS: &[(&str, Self)] = &[
        ("json", Self::Json),
        ("header", Self::Header),
        ("cookie", Self::Cookie),
        ("status", Self::Status),
        ("body", Self::Body),
    ];
}

/// Says whether a captured value is seen only in the environment where it was captured, or in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CaptureScope {
    #[default]
    Environment,
    Workspace,
}

impl Word for CaptureScope {
    const WORDS: &[(&str, Self)] = &[("environment", Self::Environment), ("workspace", Self::Workspace)];
}
