//! Carries out a block's action. The actions that loop, send or ask have files of their own.

use std::sync::Arc;
use std::time::Duration;

use echolot_proto::flow::FlowEvent;
use echolot_proto::{Code, Error, Result, lock};
use echolot_redact::{MASK, holds_mask};
use serde_json::{Map, Value};

use super::block::RunningBlock;
use super::block_end::BlockEnd;
use super::{loops, nested, questions, sends};
use crate::export::ExportFormat;
use crate::graph::{BlockAction, FlowAssignment, NamedCondition, SelectedField};
use crate::path::{ValuePath, dead_end};
use crate::template::ValueTemplate;

/// How many desktop notifications a run shows. Later ones only go into the journal.
const MAX_NOTIFICATIONS: usize = 10;

/// Does what a block's kind and settings say.
pub(super) async fn act(block: &RunningBlock<'_>) -> Result<BlockEnd> {
    match block.node().action() {
        BlockAction::Start => Ok(BlockEnd::spread("run", block.value.clone())),
        BlockAction::Output { names } => Ok(output(block, names.as_deref())),
        BlockAction::Request(settings) => sends::request(block, settings).await,
        BlockAction::Poll { sending, until, interval, deadline } => {
            sends::poll(block, sending, until, *interval, *deadline).await
        }
        BlockAction::Tool { capability, arguments } => sends::call_tool(block, capability, arguments.as_ref()).await,
        BlockAction::Flow { flow, arguments, .. } => nested::call_flow(block, flow, arguments.as_ref()).await,
        BlockAction::Ask { message, fields } => questions::ask(block, message, fields).await,
        BlockAction::ShowAndWait { message, code, link } => {
            questions::show_and_wait(block, message, code.as_ref(), link.as_ref()).await
        }
        BlockAction::Approve { message } => questions::approve(block, message).await,
        BlockAction::Choose { cases, otherwise } => choose(block, cases, otherwise).await,
        BlockAction::Evaluate { code } => Ok(BlockEnd::at("result", block.evaluate(code).await?)),
        BlockAction::Loop { over, concurrency } => loops::run_loop(block, over, *concurrency).await,
        BlockAction::Collect => Ok(BlockEnd::at("list", block.value.clone())),
        BlockAction::Value(value) => Ok(BlockEnd::at("value", block.fill(value)?)),
        BlockAction::Text(text) => Ok(BlockEnd::at("text", Value::from(block.fill_text(text)?))),
        BlockAction::Select(fields) => Ok(select(block, fields)),
        BlockAction::SetVariables(assignments) => set_variables(block, assignments),
        BlockAction::GetVariable(name) => get_variable(block, name),
        BlockAction::Assert(checks) => assert(block, checks).await,
        BlockAction::Delay(milliseconds) => delay(block, milliseconds).await,
        BlockAction::Log(message) => Ok(pass_on(block).with_note(block.fill_text(message)?)),
        BlockAction::Display => Ok(display(block)),
        BlockAction::Notify { title, message } => notify(block, title, message).await,
        BlockAction::WriteFile { path, format } => write_file(block, path, *format).await,
    }
}

/// Leaves by the port `value`, with the value that came in.
fn pass_on(block: &RunningBlock<'_>) -> BlockEnd {
    BlockEnd::at("value", block.value.clone())
}

fn output(block: &RunningBlock<'_>, names: Option<&[String]>) -> BlockEnd {
    let value = match names {
        Some(names) => Arc::new(named_values(block, names).into()),
        None => block.value.clone(),
    };
    lock(&block.frame.instance.outputs).push((block.index, value.clone()));
    BlockEnd::at("value", value)
}

/// Returns the result or else the input of each name. A name that has neither is left out.
fn named_values(block: &RunningBlock<'_>, names: &[String]) -> Map<String, Value> {
    let mut values = Map::new();
    for name in names {
        let result = block.last_named(name).map(Arc::unwrap_or_clone);
        if let Some(value) = result.or_else(|| block.frame.instance.inputs.get(name).cloned()) {
            values.insert(name.clone(), value);
        }
    }
    values
}

async fn choose(block: &RunningBlock<'_>, cases: &[NamedCondition], otherwise: &str) -> Result<BlockEnd> {
    let mut port = otherwise;
    for case in cases {
        if block.holds(&case.code, &block.value).await? {
            port = &case.name;
            break;
        }
    }
    Ok(BlockEnd::at(port, block.value.clone()).with_note(port))
}

fn select(block: &RunningBlock<'_>, fields: &[SelectedField]) -> BlockEnd {
    let mut selected = Map::new();
    for field in fields {
        let value = field.path.find(&block.value).unwrap_or_default();
        selected.insert(field.name.clone(), value.into_owned());
    }
    BlockEnd::spread("all", Arc::new(selected.into()))
}

fn set_variables(block: &RunningBlock<'_>, assignments: &[FlowAssignment]) -> Result<BlockEnd> {
    for FlowAssignment { name, path, lifetime, is_secret } in assignments {
        let Some(value) = path.find(&block.value) else {
            let hint = if let ValuePath::Plain(steps) = path { dead_end(&block.value, steps) } else { String::new() };
            return Err(
                Error::new(Code::Unresolved, format!("There is no value for the variable `{name}`.")).hint(hint)
            );
        };
        let visible = block.run.effects.set_variable(name, &value, *lifetime, *is_secret, &block.state)?;
        block.run.tally().has_new_secrets |= visible != *value;
    }
    Ok(pass_on(block))
}

fn get_variable(block: &RunningBlock<'_>, name: &str) -> Result<BlockEnd> {
    let Some(value) = block.variable(name)? else {
        return Err(Error::new(Code::Unresolved, format!("The variable `{name}` is not defined."))
            .hint("Set it with a `set-variable` block, or define it in the workspace or the environment."));
    };
    Ok(BlockEnd::at("value", value))
}

/// Tries all checks. One whose condition throws has not held.
async fn assert(block: &RunningBlock<'_>, checks: &[NamedCondition]) -> Result<BlockEnd> {
    let mut failed = Vec::new();
    for NamedCondition { name, code } in checks {
        match block.holds(code, &block.value).await {
            Ok(true) => {}
            Ok(false) => failed.push(format!("`{name}`")),
            Err(error) if error.code == Code::Unresolved => failed.push(format!("`{name}` ({})", error.message)),
            Err(error) => return Err(error),
        }
    }
    if failed.is_empty() {
        return Ok(BlockEnd::at("passed", block.value.clone()));
    }
    let error = Error::new(Code::Unfit, format!("Assertion failed: {}.", failed.join(", ")))
        .hint("The run's journal has the value that was checked.");
    Ok(BlockEnd::at("failed", block.value.clone()).with_error(error))
}

async fn delay(block: &RunningBlock<'_>, milliseconds: &ValueTemplate) -> Result<BlockEnd> {
    let time = Duration::from_millis(block.fill_count(milliseconds, "milliseconds")?);
    block.run.sleep(block.frame.instance, time).await?;
    Ok(pass_on(block))
}

fn display(block: &RunningBlock<'_>) -> BlockEnd {
    let mut value = Value::clone(&block.value);
    block.run.effects.redact(&mut value);
    show_in_report(block, value.clone());
    block.run.effects.report(FlowEvent::Display { block: block.key(), value });
    pass_on(block)
}

async fn notify(block: &RunningBlock<'_>, title: &ValueTemplate, message: &ValueTemplate) -> Result<BlockEnd> {
    let title = block.fill_for_person(title)?;
    let message = block.fill_for_person(message)?;
    block.run.tally().notifications += 1;
    if block.run.tally().notifications <= MAX_NOTIFICATIONS {
        block.run.effects.notify(&title, &message).await;
    }
    let note = if title.is_empty() { message } else { format!("{title}: {message}") };
    Ok(pass_on(block).with_note(note))
}

async fn write_file(block: &RunningBlock<'_>, path: &ValueTemplate, format: Option<ExportFormat>) -> Result<BlockEnd> {
    let path = block.fill_text(path)?;
    let mut value = Value::clone(&block.value);
    block.run.effects.redact(&mut value);
    let format = format.unwrap_or(ExportFormat::of_path(&path));
    let text = format.write_as(&path, &value)?;
    let announced = block.flow().written_path(block.index);
    let has_mask = holds_mask(&text);
    let written = block.run.effects.write(&announced, &path, text).await?;
    if has_mask {
        let warning = format!("{written} has {MASK} in the place of a secret, since none is written to a file.");
        block.run.tally().warnings.add(&block.key(), &warning);
    }
    show_in_report(block, written.as_str().into());
    Ok(BlockEnd::at("path", Value::from(written.as_str())).with_note(written))
}

/// Puts a value into the run's report, under the block's id. Of a block in a loop, the last round counts.
fn show_in_report(block: &RunningBlock<'_>, value: Value) {
    let id = block.flow().block(block.index).id.clone();
    block.run.tally().shown.insert(id, value);
}
