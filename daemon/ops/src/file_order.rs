//! A file to upload, before it is read.

use serde::Deserialize;

/// One file as a call names it. It has exactly one of `path`, `content` and `base64`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileOrder {
    /// The field that gets the file.
    pub name: Option<String>,
    pub path: Option<String>,
    pub content: Option<String>,
    pub base64: Option<String>,
    pub filename: Option<String>,
    pub content_type: Option<String>,
}
