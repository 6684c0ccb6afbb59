use echolot_common::blocking;
use echolot_ops as ops;
use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;
use crate::requests::without_empty;

pub(crate) const DESCRIPTION: &str = "Reads an OpenAPI document: its list of operations, one operation with its \
    schemas, or numbered lines of its text. Without a name, lists the workspace's documents.";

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
    let (call, redactor) = (&context.call, context.call.redactor());
    let Some(name) = arguments.name else {
        let specs = ops::specs::list_specs(call)
            .await?
            .into_iter()
            .map(|(file, folders)| without_empty(json!({"file": file, "folders": folders})));
        return Ok(json!({"specs": specs.collect::<Vec<_>>()}));
    };
    if let Some(line) = arguments.line.filter(|line| *line > 0 && arguments.operation.is_none()) {
        return lines(&ops::specs::spec_text(call, &name).await?, line);
    }
    let spec = ops::specs::read_spec(call, &name).await?;
    if let Some(operation) = arguments.operation {
        return blocking(|| Ok(spec.named_operation(&operation)?.outline()));
    }
    let (start, total) = (arguments.offset.unwrap_or(0), spec.operations().count());
    let brief = |text: Option<&str>, limit| text.map(|text| shorten(&redactor.text(text), limit));
    let all = spec
        .operations()
        .skip(start)
        .map(|it| without_empty(json!({"operation": it.key(), "id": it.id(), "summary": brief(it.summary(), 160)})));
    let page = budget::take_fitting(all, budget::CONTENT - 4_000);
    Ok(without_empty(json!({
        "title": brief(spec.title(), 200),
        "version": spec.version.name(),
        "description": brief(spec.description(), 1_000).filter(|_| start == 0),
        "servers": spec.servers().iter().take(10).map(|server| &server.url).collect::<Vec<_>>(),
        "total": total,
        "next_offset": Some(start.saturating_add(page.len())).filter(|end| *end < total),
        "operations": page,
    })))
}

fn lines(text: &str, first: usize) -> Result<Value> {
    let total = text.lines().count();
    if first > total {
        return Err(Error::usage(format!("The spec has no line {first}.")).hint(format!("It has {total}.")));
    }
    let numbered = (1..)
        .zip(text.lines())
        .skip(first - 1)
        .map(|(number, line)| format!("{number}|{}", shorten(line, 2_000)).into());
    let page = budget::take_fitting(numbered, budget::CONTENT);
    let (text, next) = (page.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"), first + page.len());
    Ok(without_empty(json!({"text": text, "lines": total, "next_line": (next <= total).then_some(next)})))
}
