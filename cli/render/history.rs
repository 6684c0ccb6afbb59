use anstyle::Style;
use echolot_proto::history::{Difference, OpenedExchange, PastExchange};
use echolot_proto::send::Pair;
use echolot_proto::text::{bytes, shorten, visible, visible_line};

use super::time;
use crate::output::{BAD, FAINT, GOOD, STRONG, paint};

pub fn list(exchanges: &[PastExchange], is_search: bool) -> String {
    if exchanges.is_empty() {
        return if is_search { "Nothing in history matches." } else { "Nothing has been sent yet." }.to_owned();
    }
    let widest = |text: fn(&PastExchange) -> String| exchanges.iter().map(|it| text(it).chars().count()).max();
    let (outcomes, senders) = (widest(PastExchange::outcome).unwrap_or(0), widest(|it| it.sender.clone()).unwrap_or(0));
    let line = |it: &PastExchange| {
        let remarks: String = it.path.iter().chain(&it.environment).map(|remark| format!("  {remark}")).collect();
        format!(
            "{}  {}  {}  {}{}",
            paint(STRONG, &it.id),
            paint(FAINT, time(&it.time, "%F %T")),
            paint(style(it), format_args!("{:outcomes$}", it.outcome())),
            visible_line(&format!("{:senders$}  {}", it.sender, shorten(&request_line(it), 100))),
            paint(FAINT, format_args!("  {} ms{remarks}", it.time_ms)),
        )
    };
    exchanges.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn exchange(opened: &OpenedExchange) -> String {
    let it = &opened.exchange;
    let path = it.path.as_ref().map(|path| format!(", as {path}")).unwrap_or_default();
    let environment = it.environment.as_ref().map(|slug| format!(", in {slug}")).unwrap_or_default();
    let about = format!("Sent {} by {}{path}{environment}", time(&it.time, "%F %T"), it.sender);
    let mut lines = vec![paint(FAINT, about), String::new(), paint(STRONG, request_line(it))];
    lines.extend(message(&opened.request_headers, opened.request_body.as_deref()));
    let measures = paint(FAINT, format_args!("{} ms  {}", it.time_ms, bytes(it.size)));
    lines.push(format!("\n{}  {measures}", paint(style(it), it.outcome())));
    lines.extend(it.error.as_deref().map(visible));
    lines.extend(message(&opened.response_headers, opened.body.as_deref()));
    lines.extend(opened.body.is_none().then(|| paint(FAINT, "The body is binary.")));
    lines.extend(opened.is_cut.then(|| paint(FAINT, format_args!("This is the start of {}.", bytes(it.size)))));
    lines.join("\n")
}

fn message(headers: &[Pair], body: Option<&str>) -> impl Iterator<Item = String> {
    let body = body.filter(|body| !body.is_empty()).map(|body| format!("\n{}", visible(body.trim_end())));
    headers.iter().map(|Pair { name, value }| visible_line(&format!("{name}: {value}"))).chain(body)
}

pub fn difference(Difference { request, response, .. }: &Difference) -> String {
    let part = |(name, diff): (&str, &String)| {
        let line = |line: &str| match line.as_bytes() {
            [b'+', ..] => paint(GOOD, line),
            [b'-', ..] => paint(BAD, line),
            [b'@', ..] => paint(FAINT, line),
            _ => visible_line(line),
        };
        let title = format!("The {name} {}", if diff.is_empty() { "are the same." } else { "differ:" });
        [paint(STRONG, title)].into_iter().chain(diff.lines().map(line)).collect::<Vec<_>>().join("\n")
    };
    [("requests", request), ("responses", response)].map(part).join("\n")
}

fn request_line(PastExchange { method, subject, url, .. }: &PastExchange) -> String {
    subject.as_ref().map_or_else(|| format!("{method} {url}"), |subject| format!("{method} {subject} at {url}"))
}

fn style(it: &PastExchange) -> Style {
    if it.mcp_error.is_none() && it.status.is_some_and(|status| status < 400) { GOOD } else { BAD }
}
