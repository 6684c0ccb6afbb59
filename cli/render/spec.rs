use echolot_proto::specs::{Comparison, Difference, Finding, Lint, Verdict};
use echolot_proto::text::{count, visible_line};
use echolot_proto::workspace::Severity;

use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

pub fn lint(Lint { ok, version, operations, findings }: &Lint) -> String {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let verdict = match findings.len() {
        0 => "no problems".to_owned(),
        all => format!("{}, {}", count(errors, "error"), count(all - errors, "warning")),
    };
    let contents = version.as_ref().map(|version| format!("{version}: {}, ", count(*operations, "operation")));
    let last = contents.unwrap_or_default() + &paint(if *ok { GOOD } else { BAD }, verdict);
    findings.iter().map(finding).chain([last]).collect::<Vec<_>>().join("\n")
}

fn finding(Finding { rule, severity, file, line, column, message, remedy }: &Finding) -> String {
    let severity = match severity {
        Severity::Error => paint(BAD, "error:"),
        Severity::Warning => paint(CAUTION, "warning:"),
    };
    let (position, rule) = (paint(STRONG, format!("{file}:{line}:{column}")), paint(FAINT, format!("[{rule}]")));
    format!("{position}: {severity} {} {rule}\n  {}", visible_line(message), visible_line(remedy))
}

pub fn comparison(it: &Comparison) -> String {
    let mut lines: Vec<_> = it.differences.iter().map(difference).collect();
    lines.extend(
        it.variables.iter().map(|name| format!("{} the variable {}", paint(GOOD, "add   "), visible_line(name))),
    );
    if !it.in_step {
        lines.extend(it.notes.iter().flat_map(super::import::note));
    }
    lines.extend(it.trash.iter().map(|trash| visible_line(&format!("What was removed is in {}.", trash.display()))));
    let (folder, spec, differences) = (&it.folder, &it.spec, count(it.differences.len(), "difference"));
    lines.push(visible_line(&match (it.in_step, it.applied) {
        (true, _) => format!("{folder} is in step with {spec}."),
        (_, true) => format!("{folder} is now in step with {spec}, after {differences}."),
        _ => format!("{folder} has {differences} from {spec}. `echolot spec apply` makes these changes."),
    }));
    lines.join("\n")
}

fn difference(Difference { verdict, path, operation, parts }: &Difference) -> String {
    let parts = parts.join(", ");
    let (style, word, detail) = match verdict {
        Verdict::Added => (GOOD, "add", String::new()),
        Verdict::Updated => (GOOD, "update", parts),
        Verdict::Kept => (CAUTION, "keep", format!("your {parts}, which the spec has changed too")),
        Verdict::Removed => (BAD, "remove", "gone from the spec".into()),
        Verdict::Orphaned => (CAUTION, "keep", "gone from the spec, but you have edited it".into()),
    };
    let operation = if operation.is_empty() { String::new() } else { format!(" ({operation})") };
    let detail = if detail.is_empty() { detail } else { format!(": {detail}") };
    format!("{} {}", paint(style, format!("{word:6}")), visible_line(&format!("{path}{operation}{detail}")))
}
