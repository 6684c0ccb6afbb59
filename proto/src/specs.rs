//! OpenAPI documents, and the folders that follow one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::import::Note;
use crate::wire::method;
use crate::workspace::{Location, Severity};
use crate::{Code, Error};

/// Checks an OpenAPI document for problems.
#[derive(Serialize, Deserialize)]
pub struct LintSpec {
    /// A file or a URL.
    pub source: String,
}
method!(LintSpec, "spec.lint" -> Lint);

/// What [`LintSpec`] found.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lint {
    /// Whether no finding is an error.
    pub ok: bool,
    /// The document's format, such as `OpenAPI 3.1`. It is `None` if the document could not be loaded.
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
    /// The ways in which the folder signs in from now on. With none, the earlier choice holds.
    #[serde(default)]
    pub auth: Vec<String>,
}
method!(SyncSpec, "spec.sync" -> Comparison);

/// How a linked folder differs from its spec.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub folder: String,
    pub spec: String,
    /// Whether there was nothing to change.
    pub in_step: bool,
    pub applied: bool,
    pub differences: Vec<Difference>,
    /// The variables that the workspace gains.
    pub variables: Vec<String>,
    /// Where the requests that were removed are.
    pub trash: Option<PathBuf>,
    pub notes: Vec<Note>,
}

/// One file that a sync changes, or leaves as it is although the spec has changed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Difference {
    pub verdict: Verdict,
    /// The path of a request, of the folder, or of the spec's copy.
    pub path: String,
    /// The operation, such as `POST /pets`. It is empty for what is no request.
    pub operation: String,
    /// The parts that differ, such as `url` or `header Accept`.
    pub parts: Vec<String>,
}

/// What a sync does about a [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Added,
    Updated,
    /// The spec and a person both changed these parts. They stay as the person left them.
    Kept,
    /// The request's operation is gone, and nobody had edited the request.
    Removed,
    /// The request's operation is gone, and the request stays because a person edited it.
    Orphaned,
}
