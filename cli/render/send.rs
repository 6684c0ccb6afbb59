use echolot_proto::send::{Check, ConsoleLine, Exchange};
use echolot_proto::text::{bytes, visible_line};

use crate::output::{BAD, CAUTION, FAINT, GOOD, paint};

pub fn summary(exchange: &Exchange, with_headers: bool) -> String {
    let headers =
        exchange.headers.iter().filter(|_| with_headers).map(|it| visible_line(&format!("{}: {}", it.name, it.value)));
    [status(exchange)].into_iter().chain(headers).chain(findings(exchange)).collect::<Vec<_>>().join("\n")
}

pub fn status(exchange: &Exchange) -> String {
    let status = exchange
        .mcp_error
        .map_or_else(|| format!("{} {}", exchange.status, exchange.reason), |kind| format!("{kind} error"));
    let measures = paint(FAINT, format_args!("{} ms  {}", exchange.time_ms, bytes(exchange.size)));
    format!(
        "{}  {measures}",
        paint(if exchange.status < 400 && exchange.mcp_error.is_none() { GOOD } else { BAD }, status.trim_end())
    )
}

/// What scripts logged, checks, captures and warnings, a line each.
pub fn findings(exchange: &Exchange) -> Vec<String> {
    let mut lines: Vec<_> =
        exchange.console.iter().flat_map(logged).chain(exchange.checks.iter().flat_map(check)).collect();
    if !exchange.captured.is_empty() {
        lines.push(paint(FAINT, format_args!("captured {}", visible_line(&exchange.captured.join(", ")))));
    }
    lines.extend(exchange.warnings.iter().map(|text| format!("{} {}", paint(CAUTION, "warning:"), visible_line(text))));
    lines
}

fn logged(ConsoleLine { level, text }: &ConsoleLine) -> impl Iterator<Item = String> {
    let style = if matches!(level.as_str(), "warn" | "error") { CAUTION } else { FAINT };
    text.lines()
        .map(move |line| format!("{} {}", paint(style, format_args!("{}:", visible_line(level))), visible_line(line)))
}

fn check(check: &Check) -> Vec<String> {
    if check.passed || check.skipped {
        let mark = if check.passed { paint(GOOD, '✓') } else { paint(FAINT, '-') };
        return vec![format!("{mark} {}", paint(FAINT, visible_line(&check.name)))];
    }
    let head = format!(
        "{} {}  {}",
        paint(BAD, '✗'),
        visible_line(&check.name),
        paint(FAINT, visible_line(check.at.as_deref().unwrap_or_default()))
    );
    let values = [("expected:", &check.expected), ("actual:", &check.actual)];
    let values =
        values.into_iter().filter_map(|(label, value)| Some(format!("  {label:9} {}", visible_line(value.as_ref()?))));
    let message = check.message.iter().map(|message| format!("  {}", visible_line(message)));
    [head].into_iter().chain(message).chain(values).collect()
}
