use echolot_proto::run::{Outcome, PlannedRequest, RunStep, RunSummary};
use echolot_proto::text::{count, visible_line};

use super::send;
use crate::output::{BAD, CAUTION, FAINT, GOOD, paint};

pub fn step(step: &RunStep) -> String {
    let mark = match step.outcome {
        Outcome::Passed => paint(GOOD, '✓'),
        Outcome::Failed => paint(BAD, '✗'),
        Outcome::Skipped => paint(FAINT, '-'),
        Outcome::Planned => paint(GOOD, '→'),
    };
    let retried = if step.retries > 0 { format!(" (try {})", step.retries + 1) } else { String::new() };
    let path = visible_line(&label(step)) + &retried;
    if let Some(request) = &step.request {
        return format!("{mark} {path}  {}", planned(request).join("\n    "));
    }
    let lines = match (&step.response, &step.error) {
        (Some(response), _) => {
            let head = format!("{mark} {path}  {} {}", paint(FAINT, &response.method), send::status(response));
            [head].into_iter().chain(send::findings(response)).collect()
        }
        (_, Some(error)) if step.outcome == Outcome::Skipped && error.hint.is_none() => {
            vec![format!("{mark} {path}  {}", paint(FAINT, format_args!("skipped: {}", visible_line(&error.message))))]
        }
        (_, Some(error)) => {
            let explanation = [&error.message].into_iter().chain(&error.hint).map(|text| visible_line(text));
            [format!("{mark} {path}")].into_iter().chain(explanation).collect()
        }
        _ => vec![format!("{mark} {path}  {}", paint(FAINT, "skipped"))],
    };
    lines.join("\n    ")
}

fn planned(request: &PlannedRequest) -> Vec<String> {
    let mut lines = vec![visible_line(&format!("{} {}", request.method, request.url))];
    for header in &request.headers {
        lines.push(paint(FAINT, visible_line(&format!("{}: {}", header.name, header.value))));
    }
    lines.extend(request.body.iter().flat_map(|body| body.lines()).map(visible_line));
    for warning in &request.warnings {
        lines.push(format!("{} {}", paint(CAUTION, "warning:"), visible_line(warning)));
    }
    lines
}

pub fn label(step: &RunStep) -> String {
    step.iteration.map_or_else(|| step.path.clone(), |number| format!("{} #{number}", step.path))
}

pub fn summary(summary: &RunSummary) -> String {
    let RunSummary { passed, failed, skipped, checks_passed, checks_failed, time_ms, .. } = *summary;
    let skipped_part = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    if let Some(planned) = summary.planned {
        let requests = count(planned + failed + skipped, "request");
        let line = format!("{requests}: {planned} would be sent, {failed} cannot be{skipped_part}.");
        return format!("\n{} Nothing was sent.", paint(if summary.ok { GOOD } else { BAD }, line));
    }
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
