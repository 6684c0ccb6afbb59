//! The `specs` toolset: OpenAPI documents, and the folders that follow one.

pub(crate) mod apply_spec_changes;
pub(crate) mod link_spec;
pub(crate) mod lint_spec;
pub(crate) mod read_spec;
pub(crate) mod write_spec;

use echolot_proto::specs::{Comparison, Finding, Lint};
use echolot_proto::workspace::Severity;
use serde_json::{Value, json};

use crate::budget;
use crate::tools::output::{describe_import_notes, without_empty};

/// What lint has found, with as many findings as fit in `room`. Errors come first, since warnings may not all fit.
fn describe_lint(lint: Lint, room: usize) -> Value {
    let Lint { ok, version, operations, mut findings } = lint;
    findings.sort_by_key(|finding| finding.severity != Severity::Error);
    let shown = budget::take_fitting(findings.iter().map(describe_finding), room);
    let mut result = without_empty(json!({"ok": ok, "version": version, "operations": operations, "findings": shown}));
    if shown.len() < findings.len() {
        result["cut"] =
            format!("{} of {} findings are shown. Fix these, and lint again.", shown.len(), findings.len()).into();
    }
    result
}

fn describe_finding(finding: &Finding) -> Value {
    let Finding { rule, severity, file, line, column, message, remedy } = finding;
    let position = format!("{file}:{line}:{column}");
    json!({"at": position, "severity": severity, "rule": rule, "message": message, "fix": remedy})
}

/// How a folder differs from the spec that it follows, and whether those changes were applied.
fn describe_comparison(comparison: Comparison, room: usize) -> Value {
    let Comparison { folder, spec, in_step, applied, differences, variables, notes, .. } = comparison;
    // Tools name a folder without the `requests/` that it lies in.
    let folder = folder.split_once('/').map_or(".", |(_, path)| path);
    let described = differences.iter().map(|difference| without_empty(json!(difference)));
    let shown = budget::take_fitting(described, room * 2 / 3);
    let mut result = without_empty(json!({
        "folder": folder,
        "spec": spec,
        "was_in_step": in_step,
        "applied": applied,
        "differences": shown,
        "new_variables": variables,
        "notes": describe_import_notes(notes),
    }));
    if shown.len() < differences.len() {
        result["cut"] =
            format!("{} of {} differences are shown. list_requests has the folder.", shown.len(), differences.len())
                .into();
    }
    result
}
