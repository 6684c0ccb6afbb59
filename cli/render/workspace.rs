use std::path::Path;

use echolot_proto::text::{count, visible_line};
use echolot_proto::workspace::{Description, Diagnostic, Severity, Validation};

use crate::output::{BAD, CAUTION, GOOD, STRONG, paint, quoted};

pub fn made(workspace: &Description, directory: &Path, is_example: bool) -> String {
    let folder = as_typed(&workspace.path, directory);
    let next = if is_example {
        format!(
            "  echolot mock serve marina -w {folder} &    # stands in for the API that it calls\n  \
             export ECHOLOT_SECRET_API_KEY=any-key-will-do\n  \
             echolot run {folder}"
        )
    } else {
        format!("  Set baseUrl in its workspace.toml, and add requests under requests/.\n  echolot validate {folder}")
    };
    let name = paint(STRONG, &workspace.name);
    format!("Made the workspace {name} in {folder}. Next:\n{next}\n  echolot mcp setup claude-code -w {folder}")
}

pub fn validation(found: &Validation, directory: &Path) -> String {
    let mut lines = diagnostics(&found.diagnostics, &found.path, directory);
    let contents = format!("{}, {}", count(found.requests, "request"), count(found.environments, "environment"));
    lines.push(format!("{}: {contents}, {}", visible_line(&found.name), verdict(&found.diagnostics)));
    lines.join("\n")
}

pub(super) fn diagnostics(all: &[Diagnostic], workspace: &Path, directory: &Path) -> Vec<String> {
    let line = |diagnostic: &Diagnostic| {
        let severity = match diagnostic.severity {
            Severity::Error => paint(BAD, "error:"),
            Severity::Warning => paint(CAUTION, "warning:"),
        };
        // From the caller's directory, so that a terminal can link it.
        let position = paint(STRONG, relative(workspace, directory).join(diagnostic.position()).display());
        format!("{position}: {severity} {}\n  {}", visible_line(&diagnostic.message), visible_line(&diagnostic.remedy))
    };
    all.iter().map(line).collect()
}

pub(super) fn verdict(all: &[Diagnostic]) -> String {
    let errors = all.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
    let verdict = match all.len() {
        0 => "no problems".to_owned(),
        all => format!("{}, {}", count(errors, "error"), count(all - errors, "warning")),
    };
    paint(if errors == 0 { GOOD } else { BAD }, verdict)
}

/// A folder as someone in `directory` would type it.
pub(super) fn as_typed(folder: &Path, directory: &Path) -> String {
    let folder = relative(folder, directory).to_string_lossy();
    visible_line(&quoted(if folder.is_empty() { "." } else { &folder }))
}

fn relative<'a>(path: &'a Path, directory: &Path) -> &'a Path {
    path.strip_prefix(directory).unwrap_or(path)
}
