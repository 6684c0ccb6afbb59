//! Flows, their runs and journals, and the questions that they ask.

use std::path::Path;

use echolot_proto::flow::{
    BlockRun, CheckedFlow, FlowEvent, FlowQuestion, FlowSummary, Input, Journal, RunSummary, Status, Wants,
};
use echolot_proto::text::{count, shorten, visible, visible_line};
use serde_json::Value;

use super::workspace::{diagnostics, verdict};
use super::{join_lines, local_time};
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

const MAX_SHOWN_VALUE: usize = 160;

pub fn list(flows: &[FlowSummary]) -> String {
    if flows.is_empty() {
        return "There are no flows. A flow is a file in flows/ that ends in .flow.toml or .flow.js.".to_owned();
    }
    join_lines(flows.iter().map(flow_summary))
}

fn flow_summary(flow: &FlowSummary) -> String {
    let mut text = format!("{}  {}", paint(STRONG, &flow.slug), visible_line(&flow.name));
    if let Some(tool) = &flow.tool {
        text += &paint(FAINT, format_args!("  tool {tool}"));
    }
    if !flow.ok {
        text += &paint(BAD, "  has errors");
    }
    if let Some(description) = &flow.description {
        text += &format!("\n    {}", visible_line(description));
    }
    if !flow.inputs.is_empty() {
        let inputs: Vec<_> = flow.inputs.iter().map(|input| format!("{} ({})", input.name, input.kind)).collect();
        text += &format!("\n    Inputs: {}", visible_line(&inputs.join(", ")));
    }
    text
}

/// The result of `flow validate`. Positions are relative to `directory`.
pub fn checked(flow: &CheckedFlow, directory: &Path) -> String {
    let mut lines = diagnostics(&flow.diagnostics, &flow.workspace, directory);
    let blocks = count(flow.graph.blocks.len(), "block");
    lines.push(format!("{}: {blocks}, {}", visible_line(&flow.file), verdict(&flow.diagnostics)));
    lines.join("\n")
}

/// An event of a running flow. A question gives `None`, since it is shown only when the person's turn comes.
pub fn event(event: &FlowEvent) -> Option<String> {
    match event {
        FlowEvent::Started(run) => {
            Some(format!("{} {}", paint(STRONG, &run.flow), paint(FAINT, format_args!("run {}", run.id))))
        }
        FlowEvent::Block(block) => Some(block_line(block)),
        FlowEvent::Display { value, .. } => Some(indented(value)),
        FlowEvent::Question { .. } => None,
    }
}

fn block_line(block: &BlockRun) -> String {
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
    let title = block.title.as_ref().unwrap_or(&block.kind);
    let title = paint(FAINT, format_args!("({title})"));
    let note = block.error.as_ref().map(|error| &error.message).or(block.note.as_ref());
    let note = note.map(|note| format!("  {}", visible_line(note))).unwrap_or_default();
    format!("{mark} {} {title}{note}  {}", visible_line(&block.key()), paint(FAINT, state))
}

/// How a run has ended, and what the person can do next.
pub fn ending(run: &RunSummary) -> String {
    let time = run.time_ms.map(|time| format!(" after {time} ms")).unwrap_or_default();
    let mut lines = vec![format!("{}{time}.", status(run.status))];
    if let Some(error) = &run.error {
        lines.push(format!("  {}", visible(&error.message)));
        if let Some(hint) = &error.hint {
            lines.push(format!("  {}", visible(hint)));
        }
    }
    if let Some((block, other_blocks)) = run.unfinished_changes.split_first() {
        let others = match other_blocks.len() {
            0 => String::new(),
            number => format!(" and {}", count(number, "other block")),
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
        return "No flow has run yet.".to_owned();
    }
    join_lines(runs.iter().map(run_line))
}

fn run_line(run: &RunSummary) -> String {
    let mut about = format!("{}, by {}", local_time(&run.started, "%F %T"), run.sender);
    if let Some(slug) = &run.environment {
        about += &format!(" in {slug}");
    }
    if let Some(earlier_run) = &run.rerun_of {
        about += &format!(", a rerun of {earlier_run}");
    }
    let id = paint(STRONG, &run.id);
    let block = run.block.as_ref().map(|block| format!(" at {}", visible_line(block))).unwrap_or_default();
    format!("{id}  {}  {}{block}  {}", visible_line(&run.flow), status(run.status), paint(FAINT, about))
}

/// How much a journal shows of each block's values.
#[derive(Clone, Copy, PartialEq)]
pub enum JournalDetail {
    /// Each output is cut to one line.
    ShortOutputs,
    /// The input and each output are shown whole.
    WholeValues,
}

pub fn journal(journal: &Journal, detail: JournalDetail) -> String {
    let mut lines = vec![run_line(&journal.summary)];
    for block in &journal.blocks {
        lines.push(block_line(block));
        if detail == JournalDetail::WholeValues && !block.input.is_null() {
            lines.push(labelled_value("in:", &block.input, detail));
        }
        for (port, value) in &block.output {
            lines.push(labelled_value(&format!("{port}:"), value, detail));
        }
    }
    lines.push(ending(&journal.summary));
    lines.join("\n")
}

fn labelled_value(label: &str, value: &Value, detail: JournalDetail) -> String {
    let label = paint(FAINT, label);
    match detail {
        JournalDetail::WholeValues => format!("    {label}\n{}", indented(value)),
        JournalDetail::ShortOutputs => {
            format!("    {label} {}", visible_line(&shorten(&value.to_string(), MAX_SHOWN_VALUE)))
        }
    }
}

/// A whole value, indented. A string stands without its quotes.
fn indented(value: &Value) -> String {
    let text = match value.as_str() {
        Some(text) => visible(text),
        None => visible(&format!("{value:#}")),
    };
    join_lines(text.lines().map(|line| format!("    {line}")))
}

pub fn question(question: &FlowQuestion) -> String {
    let mut lines = vec![format!("{} {}", paint(CAUTION, '?'), visible(&question.message))];
    match &question.wants {
        Wants::Fields { problems, .. } => {
            for problem in problems {
                lines.push(format!("  {}", paint(BAD, problem)));
            }
        }
        Wants::Attention { code, link, .. } => {
            if let Some(code) = code {
                lines.push(format!("  {}", paint(STRONG, code)));
            }
            if let Some(link) = link {
                lines.push(format!("  {}", paint(STRONG, link)));
            }
        }
        Wants::Approval => {}
    }
    lines.join("\n")
}

/// The prompt for one field of a flow's question.
pub fn field_prompt(field: &Input) -> String {
    let about = field.description.as_ref().map(|text| format!(", {}", text.trim_end_matches('.'))).unwrap_or_default();
    let default = field.default.as_ref().map(|default| format!(" [{default}]")).unwrap_or_default();
    let explanation = paint(FAINT, format_args!("({}{about}){default}", field.kind));
    format!("  {} {explanation}: ", paint(STRONG, &field.name))
}
