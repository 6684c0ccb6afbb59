//! The tool `read_spec`, which lists the specs, or shows the operations or the lines of one.

use echolot_common::blocking;
use echolot_openapi::{Spec, outline_operation};
use echolot_ops as ops;
use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_redact::Redactor;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::tools::output::{excerpt, without_empty};

pub(crate) const DESCRIPTION: &str = "Reads an OpenAPI document: its list of operations, one operation with its \
    schemas, or numbered lines of its text. Without a name, lists the workspace's documents.";

/// The characters of a result that are kept free for the spec's title, description and servers.
const HEADING_ROOM: usize = 4_000;
const MAX_SERVERS: usize = 10;
const MAX_LINE_LENGTH: usize = 2_000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A file in specs/, such as shop.yaml.
    name: Option<String>,
    /// One to show in full, as GET /pets/{id} or by its operationId.
    operation: Option<String>,
    /// Show the text from this line on, counted from 1.
    line: Option<usize>,
    /// The next_offset of the list before.
    offset: Option<usize>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let redactor = context.ops.redactor();
    let Some(name) = arguments.name else { return list_specs(context).await };
    // Some models give 0 for a number that they do not use.
    let first_line = arguments.line.unwrap_or(0);
    if first_line > 0 && arguments.operation.is_none() {
        let text = ops::specs::spec_text(&context.ops, &name).await?;
        return numbered_lines(&text, first_line, context.budget().content);
    }
    let spec = ops::specs::read_spec(&context.ops, &name).await?;
    match arguments.operation {
        Some(operation) => blocking(|| describe_operation(&spec, &operation)),
        None => Ok(describe_spec(&spec, arguments.offset.unwrap_or(0), context.budget().content, &redactor)),
    }
}

async fn list_specs(context: &ToolContext) -> Result<Value> {
    let mut specs = Vec::new();
    for (file, folders) in ops::specs::list_specs(&context.ops).await? {
        specs.push(without_empty(json!({"file": file, "folders": folders})));
    }
    Ok(json!({"specs": specs}))
}

fn describe_operation(spec: &Spec, name: &str) -> Result<Value> {
    let operation = spec.named_operation(name)?;
    Ok(outline_operation(operation))
}

/// The spec's heading and a page of its operations, of which `start` are skipped.
fn describe_spec(spec: &Spec, start: usize, room: usize, redactor: &Redactor) -> Value {
    let brief = |text: Option<&str>, max_length| text.map(|text| excerpt(text, max_length, redactor));
    let operations = spec.operations().skip(start).map(|operation| {
        let summary = brief(operation.summary(), 160);
        without_empty(json!({"operation": operation.key(), "id": operation.id(), "summary": summary}))
    });
    let page = budget::take_fitting(operations, room - HEADING_ROOM);
    let end = start.saturating_add(page.len());
    let total = spec.operations().count();
    let description = if start == 0 { brief(spec.description(), 1_000) } else { None };
    without_empty(json!({
        "title": brief(spec.title(), 200),
        "version": spec.version.name(),
        "description": description,
        "servers": spec.servers().iter().take(MAX_SERVERS).map(|server| &server.url).collect::<Vec<_>>(),
        "total": total,
        "next_offset": (end < total).then_some(end),
        "operations": page,
    }))
}

/// As many lines of `text` as fit, each with its number, from `first_line` on. Lines are counted from 1.
fn numbered_lines(text: &str, first_line: usize, room: usize) -> Result<Value> {
    let total = text.lines().count();
    if first_line > total {
        return Err(Error::usage(format!("The spec has no line {first_line}.")).hint(format!("It has {total}.")));
    }
    let lines = text.lines().skip(first_line - 1).zip(first_line..);
    let numbered = lines.map(|(line, number)| Value::from(format!("{number}|{}", shorten(line, MAX_LINE_LENGTH))));
    let page = budget::take_fitting(numbered, room);
    let shown: Vec<_> = page.iter().filter_map(Value::as_str).collect();
    let next_line = first_line + page.len();
    Ok(without_empty(json!({
        "text": shown.join("\n"),
        "lines": total,
        "next_line": (next_line <= total).then_some(next_line),
    })))
}
