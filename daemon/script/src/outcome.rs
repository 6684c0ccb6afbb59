//! What a script leaves behind when it has run.

use echolot_sandbox::CodePosition;

use crate::{ScriptRequest, ScriptStop};

/// The results of one script. No text in it is masked or cut.
#[derive(Debug, Default)]
pub struct ScriptOutcome {
    pub tests: Vec<ScriptTest>,
    /// Whether the script has asserted something about its response's status.
    pub checks_status: bool,
    pub console: Vec<ScriptLogLine>,
    /// The request as the script left it, or `None` if the script has not used it.
    pub request: Option<ScriptRequest>,
    pub next: Option<NextRequest>,
    /// Whether the script has called `skipRequest`.
    pub skips_request: bool,
    /// Why the script did not finish, if it did not.
    pub stop: Option<ScriptStop>,
}

/// The result of one `pm.test`, or of one entry of `tests`.
#[derive(Debug)]
pub struct ScriptTest {
    pub name: String,
    pub is_skipped: bool,
    pub failure: Option<TestFailure>,
}

/// Why a test failed, and where.
#[derive(Debug)]
pub struct TestFailure {
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub at: Option<CodePosition>,
}

/// One line that a script has logged.
#[derive(Debug)]
pub struct ScriptLogLine {
    /// The method of `console` that logged the line.
    pub level: String,
    pub text: String,
}

/// What `setNextRequest` was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NextRequest {
    Request(String),
    End,
}
