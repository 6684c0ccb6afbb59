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
use crate::requests::without_empty;
use crate::workspace::import::note;

/// Errors come first, since warnings may not all fit.
fn describe_lint(Lint { ok, version, operations, mut findings }: Lint, room: usize) -> Value {
    findings.sort_by_key(|finding| finding.severity != Severity::Error);
    let describe = |Finding { rule, severity, file, line, column, message, remedy }: &Finding| json!({"at": format!("{file}:{line}:{column}"), "severity": severity, "rule": rule, "message": message, "fix": remedy});
    let shown = budget::take_fitting(findings.iter().map(describe), room);
    let cut = (shown.len() < findings.len())
        .then(|| format!("{} of {} findings are shown. Fix these, and lint again.", shown.len(), findings.len()));
    without_empty(json!({"ok": ok, "version": version, "operations": operations, "findings": shown, "cut": cut}))
}

fn describe_comparison(
    Comparison { folder, spec, in_step, applied, differences, variables, notes, .. }: Comparison,
) -> Value {
    let shown = budget::take_fitting(differences.iter().map(|it| without_empty(json!(it))), budget::CONTENT * 2 / 3);
    let cut = (shown.len() < differences.len()).then(|| {
        format!("{} of {} differences are shown. list_requests has the folder.", shown.len(), differences.len())
    });
    without_empty(json!({
        "folder": folder.split_once('/').map_or(".", |(_, path)| path),
        "spec": spec,
        "was_in_step": in_step,
        "applied": applied,
        "differences": shown,
        "new_variables": variables,
        "notes": notes.into_iter().map(note).collect::<Vec<_>>(),
        "cut": cut,
    }))
}
