//! A new workspace, and what is wrong in a workspace's files.

use std::path::Path;

use echolot_proto::text::{count, shell_word, visible_line};
use echolot_proto::workspace::{Description, Diagnostic, Severity, Validation};

use super::outcome_style;
use crate::output::{BAD, CAUTION, STRONG, paint};

/// Confirms `init`, and names the next commands as someone in `directory` would type them.
pub fn made(workspace: &Description, directory: &Path, is_example: bool) -> String {
    let folder = as_typed(&workspace.path, directory);
    let next = if is_example {
        format!(
            "  echolot mock serve marina -w {folder} &    # stands in for the API that it calls\n  \
             echolot run {folder}"
        )
    } else {
        format!("  Set baseUrl in its workspace.toml, and add requests under requests/.\n  echolot validate {folder}")
    };
    let name = paint(STRONG, &workspace.name);
    format!("Made the workspace {name} in {folder}. Next:\n{next}\n  echolot setup -w {folder}")
}

/// The result of `validate`. Positions are relative to `directory`.
pub fn validation(validation: &Validation, directory: &Path) -> String {
    let mut lines = diagnostics(&validation.diagnostics, &validation.path, directory);
    let name = visible_line(&validation.name);
    let requests = count(validation.requests, "request");
    let environments = count(validation.environments, "environment");
    lines.push(format!("{name}: {requests}, {environments}, {}", verdict(&validation.diagnostics)));
    lines.join("\n")
}

/// Each diagnostic with its remedy. Its position starts at the caller's `directory`, so that a terminal can link it.
pub(super) fn diagnostics(diagnostics: &[Diagnostic], workspace: &Path, directory: &Path) -> Vec<String> {
    let workspace = relative_to(workspace, directory);
    let mut lines = Vec::new();
    for diagnostic in diagnostics {
        let position = paint(STRONG, workspace.join(diagnostic.position()).display());
        let severity = severity_label(diagnostic.severity);
        let message = visible_line(&diagnostic.message);
        lines.push(format!("{position}: {severity} {message}\n  {}", visible_line(&diagnostic.remedy)));
    }
    lines
}

pub(super) fn severity_label(severity: Severity) -> String {
    match severity {
        Severity::Error => paint(BAD, "error:"),
        Severity::Warning => paint(CAUTION, "warning:"),
    }
}

/// Counts the errors and the warnings, in a colour that says whether there is an error.
pub(super) fn verdict(diagnostics: &[Diagnostic]) -> String {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
    paint(outcome_style(errors == 0), problem_count(errors, diagnostics.len() - errors))
}

pub(super) fn problem_count(errors: usize, warnings: usize) -> String {
    if errors + warnings == 0 {
        return "no problems".to_owned();
    }
    format!("{}, {}", count(errors, "error"), count(warnings, "warning"))
}

/// A folder as someone in `directory` would type it.
pub(super) fn as_typed(folder: &Path, directory: &Path) -> String {
    let relative = relative_to(folder, directory).to_string_lossy();
    let typed = if relative.is_empty() { "." } else { &relative };
    visible_line(&shell_word(typed))
}

/// The part of `path` below `directory`, or all of it if it lies elsewhere.
fn relative_to<'a>(path: &'a Path, directory: &Path) -> &'a Path {
    path.strip_prefix(directory).unwrap_or(path)
}
