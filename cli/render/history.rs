//! Past exchanges: their list, one in full, and how two differ.

use anstyle::Style;
use echolot_proto::history::{Difference, OpenedExchange, PastExchange};
use echolot_proto::send::Pair;
use echolot_proto::text::{bytes, shorten, visible, visible_line};

use super::{column_width, local_time, outcome_style};
use crate::output::{BAD, FAINT, GOOD, STRONG, paint};

const MAX_REQUEST_LINE_LENGTH: usize = 100;

/// A table of exchanges. `is_search` only changes what is said if there are none.
pub fn list(exchanges: &[PastExchange], is_search: bool) -> String {
    if exchanges.is_empty() {
        let text = if is_search { "Nothing in history matches." } else { "Nothing has been sent yet." };
        return text.to_owned();
    }
    let outcome_width = column_width(exchanges.iter().map(PastExchange::outcome));
    let sender_width = column_width(exchanges.iter().map(|exchange| &exchange.sender));
    let mut lines = Vec::new();
    for exchange in exchanges {
        let id = paint(STRONG, &exchange.id);
        let time = paint(FAINT, local_time(&exchange.time, "%F %T"));
        let outcome = paint(exchange_style(exchange), format_args!("{:outcome_width$}", exchange.outcome()));
        let request = shorten(&request_line(exchange), MAX_REQUEST_LINE_LENGTH);
        let what = visible_line(&format!("{:sender_width$}  {request}", exchange.sender));
        lines.push(format!("{id}  {time}  {outcome}  {what}{}", paint(FAINT, remarks(exchange))));
    }
    lines.join("\n")
}

/// The end of an exchange's row: its time, its saved request and its environment.
fn remarks(exchange: &PastExchange) -> String {
    let mut remarks = format!("  {} ms", exchange.time_ms);
    if let Some(path) = &exchange.path {
        remarks += &format!("  {path}");
    }
    if let Some(slug) = &exchange.environment {
        remarks += &format!("  {slug}");
    }
    remarks
}

/// One exchange with its request and its response.
pub fn exchange(opened: &OpenedExchange) -> String {
    let exchange = &opened.exchange;
    let mut about = format!("Sent {} by {}", local_time(&exchange.time, "%F %T"), exchange.sender);
    if let Some(path) = &exchange.path {
        about += &format!(", as {path}");
    }
    if let Some(slug) = &exchange.environment {
        about += &format!(", in {slug}");
    }
    let mut lines = vec![paint(FAINT, about), String::new(), paint(STRONG, request_line(exchange))];
    lines.extend(headers_and_body(&opened.request_headers, opened.request_body.as_deref()));

    let size = bytes(exchange.size);
    let measures = paint(FAINT, format_args!("{} ms  {size}", exchange.time_ms));
    lines.push(format!("\n{}  {measures}", paint(exchange_style(exchange), exchange.outcome())));
    if let Some(error) = &exchange.error {
        lines.push(visible(error));
    }
    lines.extend(headers_and_body(&opened.response_headers, opened.body.as_deref()));
    if opened.body.is_none() {
        lines.push(paint(FAINT, "The body is binary."));
    }
    if opened.is_cut {
        lines.push(paint(FAINT, format_args!("This is the start of {size}.")));
    }
    if !opened.masked.is_empty() {
        lines.push(String::new());
    }
    for reason in &opened.masked {
        let subject = reason.placeholder.as_deref().unwrap_or("A value");
        lines.push(paint(FAINT, visible(&format!("{subject} is masked {}.", reason.explanation()))));
    }
    lines.join("\n")
}

fn headers_and_body(headers: &[Pair], body: Option<&str>) -> Vec<String> {
    let mut lines = Vec::new();
    for Pair { name, value } in headers {
        lines.push(visible_line(&format!("{name}: {value}")));
    }
    if let Some(body) = body
        && !body.is_empty()
    {
        lines.push(format!("\n{}", visible(body.trim_end())));
    }
    lines
}

/// How two exchanges differ, as a diff of their requests and one of their responses.
pub fn difference(Difference { request, response, .. }: &Difference) -> String {
    format!("{}\n{}", coloured_diff("requests", request), coloured_diff("responses", response))
}

fn coloured_diff(subject: &str, diff: &str) -> String {
    let verdict = if diff.is_empty() { "are the same." } else { "differ:" };
    let mut lines = vec![paint(STRONG, format_args!("The {subject} {verdict}"))];
    for line in diff.lines() {
        lines.push(match line.chars().next() {
            Some('+') => paint(GOOD, line),
            Some('-') => paint(BAD, line),
            Some('@') => paint(FAINT, line),
            _ => visible_line(line),
        });
    }
    lines.join("\n")
}

fn request_line(PastExchange { method, subject, url, .. }: &PastExchange) -> String {
    match subject {
        Some(subject) => format!("{method} {subject} at {url}"),
        None => format!("{method} {url}"),
    }
}

fn exchange_style(exchange: &PastExchange) -> Style {
    outcome_style(exchange.mcp_error.is_none() && exchange.status.is_some_and(|status| status < 400))
}
