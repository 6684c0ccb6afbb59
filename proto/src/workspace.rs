//! Finding, making and checking workspaces.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::wire::method;
use crate::{Code, Error};

/// The folder that the person named, relative to the caller. With none, the host looks in the caller's directory.
pub type Location = Option<PathBuf>;

/// Makes a new workspace.
#[derive(Serialize, Deserialize)]
pub struct Init {
    pub folder: Location,
    /// Paths and contents to start from. With none, the workspace is empty.
    pub files: Vec<(String, String)>,
    /// The name to use when there is no `folder` to take it from.
    pub default_name: Option<String>,
}
method!(Init, "workspace.init" -> Description);

#[derive(Serialize, Deserialize)]
pub struct Describe {
    pub workspace: Location,
    /// Checked to exist.
    pub environment: Option<String>,
}
method!(Describe, "workspace.describe" -> Description);

#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub slug: String,
    pub path: PathBuf,
    /// Every `ECHOLOT_SECRET_…` variable that the workspace can read.
    pub secret_variables: Vec<String>,
    pub environments: Vec<EnvironmentSummary>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct EnvironmentSummary {
    pub slug: String,
    pub name: String,
    pub protected: bool,
}

/// Sends an event now, and whenever the workspace's own file, an environment or a server has changed on disk.
#[derive(Serialize, Deserialize)]
pub struct WatchFiles {
    pub workspace: Location,
}
method!(WatchFiles, "workspace.watch" -> ());

#[derive(Serialize, Deserialize)]
pub struct Validate {
    pub workspace: Location,
}
method!(Validate, "workspace.validate" -> Validation);

#[derive(Debug, Serialize, Deserialize)]
pub struct Validation {
    pub ok: bool,
    pub name: String,
    pub path: PathBuf,
    pub requests: usize,
    pub environments: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// The scripts that no person has reviewed as they are now.
#[derive(Serialize, Deserialize)]
pub struct ListScripts {
    pub workspace: Location,
}
method!(ListScripts, "scripts.list" -> Vec<UnreviewedScript>);

#[derive(Debug, Serialize, Deserialize)]
pub struct UnreviewedScript {
    pub file: String,
    /// Whole, since anything that is masked could hide code.
    pub source: String,
    pub digest: String,
}

/// Fails when the script no longer has the digest that was shown.
#[derive(Serialize, Deserialize)]
pub struct TrustScript {
    pub workspace: Location,
    pub file: String,
    pub digest: String,
}
method!(TrustScript, "scripts.trust" -> ());

/// One problem in one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Relative to the workspace.
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
    pub remedy: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The file cannot be used.
    Error,
    /// The file works, but probably not as meant.
    Warning,
}

impl Diagnostic {
    /// `file:line`, as editors and terminals link it.
    pub fn position(&self) -> String {
        self.line.map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}", self.position(), self.message, self.remedy)
    }
}

impl From<&Diagnostic> for Error {
    fn from(diagnostic: &Diagnostic) -> Self {
        Self::new(Code::InvalidFile, format!("{}: {}", diagnostic.position(), diagnostic.message))
            .hint(&diagnostic.remedy)
    }
}
