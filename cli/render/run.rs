use echolot_proto::run::{Outcome, RunStep, RunSummary};
use echolot_proto::text::{count, visible_line};

use super::send;
use crate::output::{BAD, FAINT, GOOD, paint};

pub fn step(step: &RunStep) -> String {
    let mark = match step.outcome {
        Outcome::Passed => paint(GOOD, '✓'),
        Outcome::Failed => paint(BAD, '✗'),
        Outcome::Skipped => paint(FAINT, '-'),
    };
    let retried = if step.retries > 0 { format!(" (try {})", step.retries + 1) } else { String::new() };
    let path = visible_line(&label(step)) + &retried;
    let lines = match (&step.response, &step.error) {
        (Some(response), _) => {
            let head = format!("{mark} {path}  {} {}", paint(FAINT, &response.method), send::status(response));
            [head].into_iter().chain(send::findings(response)).collect()
        }
        (_, Some(error)) => {
            let explanation = [&error.message].into_iter().chain(&error.hint).map(|text| visible_line(text));
            [format!("{mark} {path}")].into_iter().chain(explanation).collect()
        }
        _ => vec![format!("{mark} {path}  {}", paint(FAINT, "skipped"))],
    };
    lines.join("\n    ")
}

pub fn label(step: &RunStep) -> String {
    step.iteration.map_or_else(|| step.path.clone(), |number| format!("{} #{number}", step.path))
}

pub fn summary(summary: &RunSummary) -> String {
    let RunSummary { passed, failed, skipped, checks_passed, checks_failed, time_ms, .. } = *summary;
    let skipped_part = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    let requests =
        format!("{}: {passed} passed, {failed} failed{skipped_part}.", count(passed + failed + skipped, "request"));
    let checks =
        format!("{}: {checks_passed} passed, {checks_failed} failed.", count(checks_passed + checks_failed, "check"));
    format!(
        "\n{} {checks} {}",
        paint(if summary.ok { GOOD } else { BAD }, requests),
        paint(FAINT, format_args!("{time_ms} ms"))
    )
}
