//! OpenAPI documents, and the folders that follow one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::import::Note;
use crate::wire::method;
use crate::workspace::{Location, Severity};
use crate::{Code, Error};

#[derive(Serialize, Deserialize)]
pub struct LintSpec {
    /// A file or a URL.
    pub source: String,
}
method!(LintSpec, "spec.lint" -> Lint);

#[derive(Debug, Serialize, Deserialize)]
pub struct Lint {
    /// There is no error.
    pub ok: bool,
    /// Such as `OpenAPI 3.1`. `None` if it could not be loaded.
    pub version: Option<String>,
    pub operations: usize,
    pub findings: Vec<Finding>,
}

/// One problem at one place of a spec.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub message: String,
    pub remedy: String,
}

impl From<Finding> for Error {
    fn from(Finding { file, line, column, message, remedy, .. }: Finding) -> Self {
        Self::new(Code::InvalidFile, format!("{file}:{line}:{column}: {message}")).hint(remedy)
    }
}

/// Compares a linked folder with its spec.
#[derive(Serialize, Deserialize)]
pub struct SyncSpec {
    pub workspace: Location,
    pub folder: String,
    /// Makes the changes too.
    pub apply: bool,
}
method!(SyncSpec, "spec.sync" -> Comparison);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub folder: String,
    pub spec: String,
    /// There was nothing to change.
    pub in_step: bool,
    pub applied: bool,
    pub differences: Vec<Difference>,
    /// Those that the workspace gains.
    pub variables: Vec<String>,
    /// Where the requests that were removed are.
    pub trash: Option<PathBuf>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Difference {
    pub verdict: Verdict,
    /// Of a request, of the folder, or of the spec's copy.
    pub path: String,
    /// Such as `POST /pets`. Empty for what is no request.
    pub operation: String,
    /// Such as `url` or `header Accept`.
    pub parts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Added,
    Updated,
    /// The spec and a person both changed these parts. They stay as the person left them.
    Kept,
    /// Its operation is gone, and nobody had edited it.
    Removed,
    /// Its operation is gone, and it stays because a person edited it.
    Orphaned,
}
