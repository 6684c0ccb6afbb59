//! What is wrong in an OpenAPI document, and how a folder differs from one.

use echolot_proto::specs::{Comparison, Difference, Finding, Lint, Verdict};
use echolot_proto::text::{count, visible_line};
use echolot_proto::workspace::Severity;

use super::workspace::{problem_count, severity_label};
use super::{import, outcome_style};
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

pub fn lint(Lint { ok, version, operations, findings }: &Lint) -> String {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let verdict = paint(outcome_style(*ok), problem_count(errors, findings.len() - errors));
    let mut lines: Vec<_> = findings.iter().map(finding).collect();
    lines.push(match version {
        Some(version) => format!("{version}: {}, {verdict}", count(*operations, "operation")),
        None => verdict,
    });
    lines.join("\n")
}

fn finding(Finding { rule, severity, file, line, column, message, remedy }: &Finding) -> String {
    let position = paint(STRONG, format!("{file}:{line}:{column}"));
    let severity = severity_label(*severity);
    let rule = paint(FAINT, format!("[{rule}]"));
    format!("{position}: {severity} {} {rule}\n  {}", visible_line(message), visible_line(remedy))
}

/// The changes that `spec apply` would make, or has made.
pub fn comparison(comparison: &Comparison) -> String {
    let mut lines: Vec<_> = comparison.differences.iter().map(difference).collect();
    for name in &comparison.variables {
        lines.push(format!("{} the variable {}", paint(GOOD, "add   "), visible_line(name)));
    }
    if !comparison.in_step {
        lines.extend(comparison.notes.iter().flat_map(import::note));
    }
    if let Some(trash) = &comparison.trash {
        lines.push(visible_line(&format!("What was removed is in {}.", trash.display())));
    }
    lines.push(visible_line(&conclusion(comparison)));
    lines.join("\n")
}

fn conclusion(comparison: &Comparison) -> String {
    let Comparison { folder, spec, .. } = comparison;
    let differences = count(comparison.differences.len(), "difference");
    if comparison.in_step {
        format!("{folder} is in step with {spec}.")
    } else if comparison.applied {
        format!("{folder} is now in step with {spec}, after {differences}.")
    } else {
        format!("{folder} has {differences} from {spec}. `echolot spec apply` makes these changes.")
    }
}

fn difference(Difference { verdict, path, operation, parts }: &Difference) -> String {
    let action = match verdict {
        Verdict::Added => paint(GOOD, "add   "),
        Verdict::Updated => paint(GOOD, "update"),
        Verdict::Kept | Verdict::Orphaned => paint(CAUTION, "keep  "),
        Verdict::Removed => paint(BAD, "remove"),
    };
    let detail = match verdict {
        Verdict::Added => String::new(),
        Verdict::Updated => parts.join(", "),
        Verdict::Kept => format!("your {}, which the spec has changed too", parts.join(", ")),
        Verdict::Removed => "gone from the spec".into(),
        Verdict::Orphaned => "gone from the spec, but you have edited it".into(),
    };
    let mut subject = path.clone();
    if !operation.is_empty() {
        subject += &format!(" ({operation})");
    }
    if !detail.is_empty() {
        subject += &format!(": {detail}");
    }
    format!("{action} {}", visible_line(&subject))
}
