//! What is said about a response beside its body.

use echolot_proto::send::{Check, ConsoleLine, Exchange};
use echolot_proto::text::{bytes, visible_line};

use super::{outcome_style, warning};
use crate::output::{BAD, CAUTION, FAINT, GOOD, paint};

/// The status, the headers if they are wanted, and the findings.
pub fn summary(exchange: &Exchange, with_headers: bool) -> String {
    let mut lines = vec![status(exchange)];
    if with_headers {
        for header in &exchange.headers {
            lines.push(visible_line(&format!("{}: {}", header.name, header.value)));
        }
    }
    lines.extend(findings(exchange));
    lines.join("\n")
}

/// The status with the response's time and size.
pub fn status(exchange: &Exchange) -> String {
    let status = match exchange.mcp_error {
        Some(kind) => format!("{kind} error"),
        None => format!("{} {}", exchange.status, exchange.reason),
    };
    let style = outcome_style(exchange.status < 400 && exchange.mcp_error.is_none());
    let measures = paint(FAINT, format_args!("{} ms  {}", exchange.time_ms, bytes(exchange.size)));
    format!("{}  {measures}", paint(style, status.trim_end()))
}

/// The lines for what scripts have logged, the checks, the captures and the warnings.
pub fn findings(exchange: &Exchange) -> Vec<String> {
    let mut lines = Vec::new();
    for logged in &exchange.console {
        lines.extend(console_lines(logged));
    }
    for check in &exchange.checks {
        lines.extend(check_lines(check));
    }
    if !exchange.captured.is_empty() {
        lines.push(paint(FAINT, format_args!("captured {}", exchange.captured.join(", "))));
    }
    for text in &exchange.warnings {
        lines.push(warning(text));
    }
    lines
}

/// What a script has logged at once. Every line starts with the level, so that none can pass for Echolot's.
fn console_lines(ConsoleLine { level, text }: &ConsoleLine) -> Vec<String> {
    let style = if matches!(level.as_str(), "warn" | "error") { CAUTION } else { FAINT };
    let label = paint(style, format_args!("{level}:"));
    text.lines().map(|line| format!("{label} {}", visible_line(line))).collect()
}

fn check_lines(check: &Check) -> Vec<String> {
    if check.passed || check.skipped {
        let mark = if check.passed { paint(GOOD, '✓') } else { paint(FAINT, '-') };
        return vec![format!("{mark} {}", paint(FAINT, &check.name))];
    }
    let position = paint(FAINT, check.at.as_deref().unwrap_or_default());
    let mut lines = vec![format!("{} {}  {position}", paint(BAD, '✗'), visible_line(&check.name))];
    if let Some(message) = &check.message {
        lines.push(format!("  {}", visible_line(message)));
    }
    if let Some(expected) = &check.expected {
        lines.push(format!("  expected: {}", visible_line(expected)));
    }
    if let Some(actual) = &check.actual {
        lines.push(format!("  actual:   {}", visible_line(actual)));
    }
    lines
}
