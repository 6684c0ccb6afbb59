//! Collects the diagnostics of one flow while its graph is built.

use echolot_proto::workspace::{Diagnostic, Severity};

use crate::code::syntax_errors;

/// What has been found wrong in a flow's file so far.
pub(super) struct FlowProblems {
    file: String,
    diagnostics: Vec<Diagnostic>,
    unparsed_code: Vec<UnparsedCode>,
}

/// JavaScript from a block's settings. All of it is parsed at the end, since that takes a sandbox and a thread.
pub(super) struct UnparsedCode {
    pub line: Option<usize>,
    /// What a message calls the setting that has the code.
    pub setting: String,
    pub code: String,
}

impl FlowProblems {
    /// Starts with the diagnostics that reading the file has given.
    pub fn new(file: &str, diagnostics: Vec<Diagnostic>) -> Self {
        Self { file: file.to_owned(), diagnostics, unparsed_code: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.diagnostics.len()
    }

    pub fn error(&mut self, line: Option<usize>, message: impl Into<String>, remedy: impl Into<String>) {
        self.add(Severity::Error, line, message.into(), remedy.into());
    }

    pub fn warning(&mut self, line: Option<usize>, message: String, remedy: String) {
        self.add(Severity::Warning, line, message, remedy);
    }

    fn add(&mut self, severity: Severity, line: Option<usize>, message: String, remedy: String) {
        self.diagnostics.push(Diagnostic { severity, file: self.file.clone(), line, message, remedy });
    }

    pub fn parse_later(&mut self, code: UnparsedCode) {
        self.unparsed_code.push(code);
    }

    /// Parses the code that was put off, and returns all diagnostics in the order of their lines.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.parse_code();
        // A mistyped `wires` or `variables` would have the flow send what nobody meant.
        for diagnostic in &mut self.diagnostics {
            if diagnostic.remedy.starts_with("Did you mean") {
                diagnostic.severity = Severity::Error;
            }
        }
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        self.diagnostics
    }

    fn parse_code(&mut self) {
        let pieces = std::mem::take(&mut self.unparsed_code);
        let codes: Vec<_> = pieces.iter().map(|piece| piece.code.as_str()).collect();
        for (piece, fault) in pieces.iter().zip(syntax_errors(&codes)) {
            if let Some(fault) = fault {
                let remedy = "Write a JavaScript expression over `value`, or statements with `return`.";
                self.error(piece.line, format!("{} is not valid JavaScript: {fault}.", piece.setting), remedy);
            }
        }
    }
}
