//! The steps of `echolot run`, and its summary.

use echolot_proto::run::{Outcome, PlannedRequest, RunStep, RunSummary};
use echolot_proto::text::{count, visible_line};

use super::{outcome_style, send, warning};
use crate::output::{BAD, FAINT, GOOD, paint};

/// A line for the step, and below it whatever there is to say about it.
pub fn step(step: &RunStep) -> String {
    let mark = match step.outcome {
        Outcome::Passed => paint(GOOD, '✓'),
        Outcome::Failed => paint(BAD, '✗'),
        Outcome::Skipped => paint(FAINT, '-'),
        Outcome::Planned => paint(GOOD, '→'),
    };
    let mut heading = format!("{mark} {}", visible_line(&label(step)));
    if step.retries > 0 {
        heading += &format!(" (try {})", step.retries + 1);
    }

    let mut lines = Vec::new();
    if let Some(request) = &step.request {
        lines.push(format!("{heading}  {}", visible_line(&format!("{} {}", request.method, request.url))));
        lines.extend(planned_details(request));
    } else if let Some(response) = &step.response {
        lines.push(format!("{heading}  {} {}", paint(FAINT, &response.method), send::status(response)));
        lines.extend(send::findings(response));
    } else if let Some(error) = &step.error {
        if step.outcome == Outcome::Skipped && error.hint.is_none() {
            lines.push(format!("{heading}  {}", paint(FAINT, format_args!("skipped: {}", error.message))));
        } else {
            lines.push(heading);
            lines.push(visible_line(&error.message));
            if let Some(hint) = &error.hint {
                lines.push(visible_line(hint));
            }
        }
    } else {
        lines.push(format!("{heading}  {}", paint(FAINT, "skipped")));
    }
    lines.join("\n    ")
}

/// The headers, the body and the warnings of a request that a dry run would send.
fn planned_details(request: &PlannedRequest) -> Vec<String> {
    let mut lines = Vec::new();
    for header in &request.headers {
        lines.push(paint(FAINT, format_args!("{}: {}", header.name, header.value)));
    }
    if let Some(body) = &request.body {
        lines.extend(body.lines().map(visible_line));
    }
    for text in &request.warnings {
        lines.push(warning(text));
    }
    lines
}

/// The request's path, with the number of its iteration if there are several. It is not yet safe to show.
pub fn label(step: &RunStep) -> String {
    match step.iteration {
        Some(number) => format!("{} #{number}", step.path),
        None => step.path.clone(),
    }
}

pub fn summary(summary: &RunSummary) -> String {
    let RunSummary { passed, failed, skipped, checks_passed, checks_failed, time_ms, .. } = *summary;
    let style = outcome_style(summary.ok);
    let skipped_part = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    if let Some(planned) = summary.planned {
        let requests = count(planned + failed + skipped, "request");
        let line = format!("{requests}: {planned} would be sent, {failed} cannot be{skipped_part}.");
        return format!("\n{} Nothing was sent.", paint(style, line));
    }
    let requests = count(passed + failed + skipped, "request");
    let requests = paint(style, format_args!("{requests}: {passed} passed, {failed} failed{skipped_part}."));
    let checks = count(checks_passed + checks_failed, "check");
    let time = paint(FAINT, format_args!("{time_ms} ms"));
    format!("\n{requests} {checks}: {checks_passed} passed, {checks_failed} failed. {time}")
}
