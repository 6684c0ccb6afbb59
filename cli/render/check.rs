use std::path::Path;

use echolot_proto::inspect::check::{Change, Era, Grade, Protocol, Report, Status, Step, StepName, Transport};
use echolot_proto::inspect::{LogEntry, LogKind};
use echolot_proto::text::{count, shorten, visible, visible_line};
use serde_json::Value;

use super::quality;
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

/// Of each list. `--json` has them all.
const MAX_LISTED: usize = 200;
pub const REUSED: &str = "reused the daemon's connection (--fresh makes a new one)";

pub fn report(report: &Report) -> String {
    let mut lines = Vec::new();
    if let Some(protocol) = &report.protocol {
        lines.extend(server(report, protocol));
        let described = |item: &Value| match first_line(item["description"].as_str().unwrap_or_default(), 200) {
            description if description.is_empty() => paint(STRONG, field(item, "name")),
            description => format!("{}: {description}", paint(STRONG, field(item, "name"))),
        };
        let named = |key: &'static str| {
            move |item: &Value| format!("{}  {}", paint(STRONG, field(item, key)), visible_line(&field(item, "name")))
        };
        let is_listed = |step| report.status(step) == Some(Status::Passed);
        let flawed = report.malformed_tools.len();
        let mut tools = list("tool", &report.tools, is_listed(StepName::Tools) || flawed > 0, described);
        if let Some(heading) = tools.first_mut().filter(|_| flawed > 0) {
            *heading = format!("{}, {flawed} of them malformed", count(report.tools.len() + flawed, "tool"));
        }
        lines.extend(tools);
        lines.extend(list("resource", &report.resources, is_listed(StepName::Resources), named("uri")));
        lines.extend(list("resource template", &report.resource_templates, false, named("uriTemplate")));
        lines.extend(list("prompt", &report.prompts, is_listed(StepName::Prompts), described));
    }
    let mut sections = vec![lines];
    sections.extend(report.quality.as_ref().map(quality::report));
    sections.extend(report.changes.as_deref().map(changes));
    if report.steps.iter().any(|step| step.status == Status::Failed) {
        sections.push(report.steps.iter().flat_map(step).collect());
    }
    sections.push(unmet(report).collect());
    sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n")
}

fn server(report: &Report, protocol: &Protocol) -> Vec<String> {
    let name =
        report.server.as_ref().map_or("An unnamed server".to_owned(), |it| format!("{} {}", it.name, it.version));
    let era = if protocol.kind == Era::Session { "session, initialize" } else { "stateless, server/discover" };
    let round_trip = report.round_trip_ms.map(|time| format!(", round trip {time} ms")).unwrap_or_default();
    let mut lines = vec![
        format!(
            "{}: MCP {} ({era})",
            paint(STRONG, shorten(name.trim(), 200)),
            visible_line(&shorten(&protocol.version, 40))
        ),
        match report.reused {
            true => format!("  {REUSED}{round_trip}"),
            false => format!("  connected in {} ms{round_trip}", report.connect_ms.unwrap_or_default()),
        },
    ];
    let capability = |(name, value): (&String, &Value)| {
        let options = value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| **value != false)
            .map(|(option, _)| option.as_str());
        match options.collect::<Vec<_>>().join(", ") {
            options if options.is_empty() => name.clone(),
            options => format!("{name} ({options})"),
        }
    };
    let capabilities: Vec<_> = report.capabilities.as_object().into_iter().flatten().map(capability).collect();
    let facts = [
        ("instructions", report.instructions.clone().unwrap_or_default()),
        ("capabilities", capabilities.join(", ")),
        ("supports", if protocol.supported.len() > 1 { protocol.supported.join(", ") } else { String::new() }),
        (
            "transport",
            if protocol.transport == Transport::Sse { "HTTP+SSE, which is deprecated" } else { "" }.to_owned(),
        ),
    ];
    for (label, text) in facts.into_iter().filter(|(_, text)| !text.trim().is_empty()) {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        lines.push(format!("  {label}: {}", visible_line(&shorten(&text, 400))));
    }
    lines
}

fn list(noun: &str, items: &[Value], even_if_empty: bool, line: impl Fn(&Value) -> String) -> Vec<String> {
    let heading = (even_if_empty || !items.is_empty()).then(|| count(items.len(), noun));
    let lines = items.iter().take(MAX_LISTED).map(|item| format!("  {}", line(item)));
    let rest = (items.len() > MAX_LISTED)
        .then(|| paint(FAINT, format_args!("  and {} more; --json lists them", items.len() - MAX_LISTED)));
    heading.into_iter().chain(lines).chain(rest).collect()
}

fn field(item: &Value, key: &str) -> String {
    shorten(item[key].as_str().unwrap_or_default(), 200)
}

fn first_line(text: &str, limit: usize) -> String {
    let paragraph = text.trim().lines().map(str::trim).take_while(|line| !line.is_empty());
    visible_line(&shorten(&paragraph.collect::<Vec<_>>().join(" "), limit))
}

fn step(step: &Step) -> Vec<String> {
    let title =
        ["Server starts", "Server reachable", "Authorization", "Protocol", "Liveness", "Tools", "Resources", "Prompts"];
    let title = title[step.name as usize];
    match step.status {
        Status::Passed => vec![format!("{} {title}", paint(GOOD, '✓'))],
        Status::Skipped => vec![paint(FAINT, format_args!("- {title}"))],
        Status::Failed => {
            let explanation = visible(&step.detail).replace('\n', "\n    ");
            let fix = step.fix.iter().map(|fix| format!("    {} {}", paint(STRONG, "fix:"), visible_line(fix)));
            [format!("{}: {explanation}", paint(BAD, format_args!("✗ {title}")))].into_iter().chain(fix).collect()
        }
    }
}

fn unmet(report: &Report) -> impl Iterator<Item = String> {
    report.unmet.iter().map(|why| paint(BAD, format_args!("✗ {why}")))
}

/// Only why the check failed.
pub fn failures(report: &Report) -> Vec<String> {
    report.steps.iter().filter(|it| it.status == Status::Failed).flat_map(step).chain(unmet(report)).collect()
}

fn changes(changes: &[Change]) -> Vec<String> {
    if changes.is_empty() {
        return vec!["The tools are as in the baseline.".to_owned()];
    }
    let line = |Change { grade, tool, path, message }: &Change| {
        let grade = match grade {
            Grade::Breaking => paint(BAD, "breaking  "),
            Grade::Wording => paint(CAUTION, "wording   "),
            Grade::Compatible => paint(GOOD, "compatible"),
        };
        format!("  {grade}  {}  {}: {}", paint(STRONG, tool), paint(FAINT, path), visible_line(message))
    };
    [format!("{} since the baseline", count(changes.len(), "change"))]
        .into_iter()
        .chain(changes.iter().map(line))
        .collect()
}

pub fn remarks(report: &Report) -> Vec<String> {
    let notes = report.notes.iter().map(|note| paint(FAINT, format_args!("note: {note}")));
    report.warnings.iter().map(|text| warning(text)).chain(notes).collect()
}

pub fn warning(text: &str) -> String {
    format!("{} {}", paint(CAUTION, "warning:"), visible_line(text))
}

pub fn saved_baseline(report: &Report, file: &Path) -> String {
    visible_line(&format!("Pinned {} in {}.", count(report.tools.len(), "tool"), file.display()))
}

pub fn log_entry(entry: &LogEntry) -> String {
    log_line(&format!("{:>9.1} ms", entry.micros as f64 / 1000.0), entry.kind, &entry.text)
}

pub fn log_line(time: &str, kind: LogKind, text: &str) -> String {
    let time = paint(FAINT, time);
    match kind {
        LogKind::Sent => format!("{time} → {}", visible_line(text)),
        LogKind::Received => format!("{time} ← {}", visible_line(text)),
        LogKind::Event => format!("{time} {}", paint(FAINT, format_args!("· {text}"))),
        LogKind::Stray => format!("{time} {} {}", paint(CAUTION, "stray:"), visible_line(text)),
        LogKind::Stderr => format!("{time} {} {}", paint(FAINT, "stderr:"), visible_line(text)),
    }
}
