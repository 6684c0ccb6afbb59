use std::path::Path;

use echolot_proto::flow::{
    BlockRun, CheckedFlow, FlowEvent, FlowQuestion, FlowSummary, Input, Journal, RunSummary, Status, Wants,
};
use echolot_proto::text::{count, shorten, visible, visible_line};
use serde_json::Value;

use super::workspace::{diagnostics, verdict};
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

const MAX_SHOWN_VALUE: usize = 160;

pub fn list(flows: &[FlowSummary]) -> String {
    if flows.is_empty() {
        return "There are no flows. A flow is a file in flows/ that ends in .flow.toml or .flow.js.".to_owned();
    }
    let entry = |flow: &FlowSummary| {
        let tool = flow.tool.as_ref().map(|tool| paint(FAINT, format_args!("  tool {tool}"))).unwrap_or_default();
        let broken = if flow.ok { String::new() } else { paint(BAD, "  has errors") };
        let inputs: Vec<_> = flow.inputs.iter().map(|it| format!("{} ({})", it.name, it.kind)).collect();
        let inputs = (!inputs.is_empty()).then(|| format!("Inputs: {}", inputs.join(", ")));
        let details: String =
            flow.description.iter().chain(&inputs).map(|it| format!("\n    {}", visible_line(it))).collect();
        format!("{}  {}{tool}{broken}{details}", paint(STRONG, &flow.slug), visible_line(&flow.name))
    };
    flows.iter().map(entry).collect::<Vec<_>>().join("\n")
}

pub fn checked(flow: &CheckedFlow, directory: &Path) -> String {
    let mut lines = diagnostics(&flow.diagnostics, &flow.workspace, directory);
    lines.push(format!(
        "{}: {}, {}",
        visible_line(&flow.file),
        count(flow.graph.blocks.len(), "block"),
        verdict(&flow.diagnostics)
    ));
    lines.join("\n")
}

/// `None` for what is not shown as it happens.
pub fn event(event: &FlowEvent) -> Option<String> {
    match event {
        FlowEvent::Started(run) => {
            Some(format!("{} {}", paint(STRONG, &run.flow), paint(FAINT, format_args!("run {}", run.id))))
        }
        FlowEvent::Block(ran) => Some(block(ran)),
        FlowEvent::Display { value, .. } => Some(indented(value)),
        FlowEvent::Question { .. } => None,
    }
}

fn block(block: &BlockRun) -> String {
    let mark = match block.status {
        _ if block.reused => paint(FAINT, '='),
        Status::Completed => paint(GOOD, '✓'),
        Status::Failed => paint(BAD, '✗'),
        _ => paint(CAUTION, '-'),
    };
    let state = match block.status {
        _ if block.reused => "reused".to_owned(),
        Status::Completed | Status::Failed => format!("{} ms", block.time_ms),
        other => other.to_string(),
    };
    let note = block.error.as_ref().map(|error| &error.message).or(block.note.as_ref());
    let note = note.map(|note| format!("  {}", visible_line(note))).unwrap_or_default();
    let title = block.title.as_ref().unwrap_or(&block.kind);
    format!(
        "{mark} {} {}{note}  {}",
        visible_line(&block.key()),
        paint(FAINT, format_args!("({title})")),
        paint(FAINT, state)
    )
}

pub fn ending(run: &RunSummary) -> String {
    let time = run.time_ms.map(|time| format!(" after {time} ms")).unwrap_or_default();
    let mut lines = vec![format!("{}{time}.", status(run.status))];
    let explanation = run.error.iter().flat_map(|error| [&error.message].into_iter().chain(&error.hint));
    lines.extend(explanation.map(|text| format!("  {}", visible(text))));
    if let Some(block) = run.unfinished_changes.first() {
        let others = match run.unfinished_changes.len() - 1 {
            0 => String::new(),
            more => format!(" and {}", count(more, "other block")),
        };
        let caution = format!(
            "  `{}`{others} may have changed data, so check on the server. \
             A rerun repeats a change only if --from names its block.",
            visible_line(block)
        );
        lines.push(paint(CAUTION, caution));
    } else if !matches!(run.status, Status::Completed | Status::Running) {
        lines.push(paint(FAINT, format_args!("  To go on from there: echolot flow rerun {}", run.id)));
    }
    lines.join("\n")
}

fn status(status: Status) -> String {
    let style = match status {
        Status::Completed => GOOD,
        Status::Failed => BAD,
        _ => CAUTION,
    };
    paint(style, status)
}

pub fn runs(runs: &[RunSummary]) -> String {
    if runs.is_empty() {
        "No flow has run yet.".to_owned()
    } else {
        runs.iter().map(run).collect::<Vec<_>>().join("\n")
    }
}

fn run(run: &RunSummary) -> String {
    let place = run.block.as_ref().map(|block| format!(" at {}", visible_line(block))).unwrap_or_default();
    let environment = run.environment.as_ref().map(|slug| format!(" in {slug}")).unwrap_or_default();
    let origin = run.rerun_of.as_ref().map(|run| format!(", a rerun of {run}")).unwrap_or_default();
    let about = format!("{}, by {}{environment}{origin}", super::time(&run.started, "%F %T"), run.sender);
    format!(
        "{}  {}  {}{place}  {}",
        paint(STRONG, &run.id),
        visible_line(&run.flow),
        status(run.status),
        paint(FAINT, about)
    )
}

pub fn journal(journal: &Journal, is_whole: bool) -> String {
    let labelled = |label: &str, value: &Value| match is_whole {
        true => format!("    {}\n{}", paint(FAINT, label), indented(value)),
        false => format!("    {} {}", paint(FAINT, label), visible_line(&shorten(&value.to_string(), MAX_SHOWN_VALUE))),
    };
    let mut lines = vec![run(&journal.summary)];
    for ran in &journal.blocks {
        lines.push(block(ran));
        lines.extend((is_whole && !ran.input.is_null()).then(|| labelled("in:", &ran.input)));
        lines.extend(ran.output.iter().map(|(port, value)| labelled(&format!("{port}:"), value)));
    }
    lines.push(ending(&journal.summary));
    lines.join("\n")
}

fn indented(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
    visible(&text).lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

pub fn question(question: &FlowQuestion) -> String {
    let mut lines = vec![format!("{} {}", paint(CAUTION, '?'), visible(&question.message))];
    match &question.wants {
        Wants::Fields { problems, .. } => {
            lines.extend(problems.iter().map(|problem| format!("  {}", paint(BAD, problem))))
        }
        Wants::Attention { code, link, .. } => {
            lines.extend(code.iter().chain(link).map(|it| format!("  {}", paint(STRONG, it))))
        }
        Wants::Approval => {}
    }
    lines.join("\n")
}

pub fn field(field: &Input) -> String {
    let about = field.description.as_ref().map(|text| format!(", {}", text.trim_end_matches('.'))).unwrap_or_default();
    let default = field.default.as_ref().map(|default| format!(" [{default}]")).unwrap_or_default();
    format!("  {} {}: ", paint(STRONG, &field.name), paint(FAINT, format_args!("({}{about}){default}", field.kind)))
}
