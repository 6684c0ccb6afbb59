use echolot_proto::inspect::check::{Report, Transport};
use echolot_proto::inspect::models::Severity;
use echolot_proto::inspect::servers::{Added, Import, Launch, Removed, Review, SavedServer};
use echolot_proto::text::{count, shorten, visible_line};
use echolot_proto::{Error, Result};

use super::{check, quality};
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, quoted};

pub fn list(servers: &[SavedServer]) -> String {
    if servers.is_empty() {
        return "This workspace has no MCP servers. Add one with `echolot mcp add` or `echolot mcp import`.".to_owned();
    }
    let width = servers.iter().map(|server| server.slug.chars().count()).max().unwrap_or_default();
    let line = |server: &SavedServer| {
        let how = match &server.launch {
            Launch::Http { url, .. } => format!("http   {url}"),
            Launch::Stdio { command, arguments, .. } => format!("stdio  {}", command_line(command, arguments)),
        };
        let state = match (&server.error, &server.review) {
            (Some(error), _) => paint(BAD, error),
            (_, Some(_)) => {
                format!("{}  {}", visible_line(&shorten(&how, 100)), paint(CAUTION, "needs `echolot trust`"))
            }
            _ => visible_line(&shorten(&how, 100)),
        };
        format!("{}  {state}", paint(STRONG, format_args!("{:width$}", server.slug)))
    };
    servers.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn command_line(command: &str, arguments: &[String]) -> String {
    [command].into_iter().chain(arguments.iter().map(String::as_str)).map(quoted).collect::<Vec<_>>().join(" ")
}

/// Nothing in it is shortened.
pub fn review(server: &SavedServer, review: &Review) -> String {
    let mut facts = Vec::new();
    match &server.launch {
        Launch::Http { url, headers } => {
            facts.push(format!("sends to: {url}"));
            facts.extend(headers.iter().map(|header| format!("header: {}: {}", header.name, header.value)));
        }
        Launch::Stdio { command, arguments, directory, environment } => {
            facts.push(format!("runs: {}", command_line(command, arguments)));
            facts.push(format!("in: {}", directory.as_deref().unwrap_or("the workspace's folder")));
            facts.extend(
                environment.iter().map(|variable| format!("with: {}={}", variable.name, quoted(&variable.value))),
            );
        }
    }
    facts.extend(review.variables.iter().map(|variable| format!("where: {variable}")));
    let facts: String = facts.iter().map(|fact| format!("\n  {}", visible_line(fact))).collect();
    format!("\n{}  {}{facts}", paint(STRONG, &server.slug), paint(FAINT, &server.file))
}

pub fn added(added: &Added) -> String {
    let next = format!("Check it with `echolot mcp check --server {}`.", added.slug);
    [visible_line(&format!("Added {}.", added.file))]
        .into_iter()
        .chain(secrets(added))
        .chain([next])
        .collect::<Vec<_>>()
        .join("\n")
}

fn secrets(added: &Added) -> impl Iterator<Item = String> {
    added.secrets.iter().map(|secret| {
        let stands = format!("The secret `{}` stands for {}", secret.name, secret.replaces);
        if secret.stored {
            return visible_line(&format!("{stands}, which is now in the keyring."));
        }
        let why = secret.not_stored.as_ref().map(|why| format!(" {why}")).unwrap_or_default();
        let text = visible_line(&format!("{stands}, which was not written down.{why}"));
        let or_store = if secret.not_stored.is_some() { "" } else { ", or use `echolot secret set`" };
        format!("{text} Set {} to it{or_store}.", paint(STRONG, &secret.set_with))
    })
}

pub fn removed(removed: &Removed) -> String {
    let moved = visible_line(&format!("Removed {}. Its file is now {}", removed.slug, removed.trash.display()));
    match removed.used_by.join(", ") {
        requests if requests.is_empty() => moved,
        requests => format!("{moved}\n{}", check::warning(&format!("These requests still name it: {requests}"))),
    }
}

pub fn import(import: &Import) -> String {
    let mut lines = Vec::new();
    for file in &import.files {
        lines.push(paint(STRONG, file.path.display()));
        lines.extend(file.error.iter().map(|error| format!("  {}", paint(BAD, format_args!("✗ {error}")))));
        lines.extend((file.servers.is_empty() && file.error.is_none()).then(|| paint(FAINT, "  It lists no servers.")));
        for server in &file.servers {
            lines.push(match &server.added {
                Some(added) => {
                    format!("  {} {}", paint(GOOD, '✓'), visible_line(&format!("{} → {}", server.name, added.file)))
                }
                None => format!("  - {}", visible_line(&server.name)),
            });
            let notes = server.notes.iter().map(|note| visible_line(note));
            lines.extend(server.added.iter().flat_map(secrets).chain(notes).map(|line| format!("      {line}")));
        }
    }
    let added: Vec<_> =
        import.files.iter().flat_map(|file| &file.servers).filter_map(|server| server.added.as_ref()).collect();
    let next = match added.iter().any(|added| added.needs_review) {
        true => " Review what they run with `echolot trust`, then try `echolot mcp check --all`.",
        false if added.is_empty() => "",
        false => " Try `echolot mcp check --all`.",
    };
    lines.push(format!("Imported {}.{next}", count(added.len(), "server")));
    lines.join("\n")
}

/// A row for each server, then whatever there is to say about each.
pub fn side_by_side(outcomes: &[(String, Result<Report>)]) -> String {
    let mut rows = vec![
        ["server", "transport", "protocol", "connect", "tools", "resources", "prompts", "tokens"].map(String::from),
    ];
    rows.extend(outcomes.iter().map(|(slug, outcome)| row(slug, outcome.as_ref().ok())));
    let widths: Vec<_> = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let has_tokens = outcomes.iter().any(|(_, outcome)| outcome.as_ref().is_ok_and(|report| report.quality.is_some()));
    let aligned = |row: &[String; 8]| {
        let cells =
            row.iter().zip(&widths).take(if has_tokens { 8 } else { 7 }).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let mut lines = vec![paint(FAINT, format_args!("  {}", aligned(&rows[0])))];
    for ((_, outcome), row) in outcomes.iter().zip(&rows[1..]) {
        let mark = if outcome.as_ref().is_ok_and(|report| report.ok) { paint(GOOD, '✓') } else { paint(BAD, '✗') };
        lines.push(format!("{mark} {}", visible_line(&aligned(row))));
    }
    for (slug, outcome) in outcomes {
        let details = outcome.as_ref().map_or_else(unchecked, details);
        if !details.is_empty() {
            lines.push(format!("\n{}\n  {}", paint(STRONG, slug), details.join("\n").replace('\n', "\n  ")));
        }
    }
    lines.join("\n")
}

fn row(slug: &str, report: Option<&Report>) -> [String; 8] {
    let Some((report, protocol)) = report.and_then(|report| Some((report, report.protocol.as_ref()?))) else {
        return std::array::from_fn(|column| if column == 0 { slug } else { "-" }.to_owned());
    };
    let transport = match protocol.transport {
        Transport::Stdio => "stdio",
        Transport::Http => "http",
        Transport::Sse => "sse",
    };
    [
        slug.to_owned(),
        transport.to_owned(),
        shorten(&protocol.version, 20),
        format!("{} ms", report.connect_ms.unwrap_or_default()),
        (report.tools.len() + report.malformed_tools.len()).to_string(),
        report.resources.len().to_string(),
        report.prompts.len().to_string(),
        report.quality.as_ref().map_or("-".to_owned(), |quality| quality.tokens.anthropic.to_string()),
    ]
}

fn details(report: &Report) -> Vec<String> {
    let findings = report.quality.iter().flat_map(|quality| &quality.findings);
    let serious: Vec<_> = findings.filter(|finding| finding.severity != Severity::Note).cloned().collect();
    [check::failures(report), check::remarks(report), quality::findings(&serious)].concat()
}

fn unchecked(error: &Error) -> Vec<String> {
    let hint = error.hint.iter().map(|hint| format!("    {}", visible_line(hint)));
    [format!("{} {}", paint(BAD, "✗ Not checked:"), visible_line(&error.message))].into_iter().chain(hint).collect()
}
