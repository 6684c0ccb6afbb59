//! Completes the inputs of a run, from what was given, the workspace's secrets, a person's answers and the defaults.

use echolot_flow::inputs::{InputTyping, complete};
use echolot_flow::text_of;
use echolot_proto::flow::{FlowAnswer, FlowQuestion, Input, InputType, Journal, Wants};
use echolot_proto::{Code, Error, Result};
use echolot_redact::holds_mask;
use echolot_redact::names::is_credential_name;
use serde_json::{Map, Value};

use super::driver::FlowDriver;
use super::questions::{lacks_secret, put_question};
use super::variables::{stored_secret, typed_secret};

/// Returns all inputs of a run, with a placeholder for each secret one.
pub async fn complete_inputs(
    driver: &FlowDriver<'_>,
    mut given: Map<String, Value>,
    typing: InputTyping,
) -> Result<Map<String, Value>> {
    let mut stored = stored_inputs(driver, &given)?;
    if driver.context.actor.is_person() {
        ask_for_missing(driver, &mut given, &stored).await?;
    }
    for input in secret_inputs(driver) {
        let placeholder = match (given.get(&input.name), stored.remove(&input.name), &input.default) {
            (None, Some(placeholder), _) => placeholder,
            (Some(value), ..) | (_, _, Some(value)) => typed_secret(driver, &input.name, &text_of(value))?,
            _ if input.required => return Err(lacks_secret(driver, input)),
            _ => continue,
        };
        given.insert(input.name.clone(), placeholder);
    }
    complete(declared_inputs(driver), given, typing, "input")
}

/// Returns the inputs of an earlier run that the flow still declares, and that are no secrets.
pub fn inputs_of_rerun(driver: &FlowDriver<'_>, journal: &Journal) -> Map<String, Value> {
    let declared = declared_inputs(driver);
    let mut inputs = journal.inputs.clone();
    inputs.retain(|name, _| declared.iter().any(|input| input.name == *name && input.kind != InputType::Secret));
    inputs
}

/// Makes a secret of what a person gives under a credential's name, as `send --var` does.
pub fn note_typed_credentials(driver: &FlowDriver<'_>, inputs: &Map<String, Value>) -> Result<()> {
    for (name, value) in inputs {
        if is_credential_name(name)
            && let Some(text) = value.as_str()
            && !holds_mask(text)
        {
            typed_secret(driver, name, text)?;
        }
    }
    Ok(())
}

/// Returns a placeholder for each secret input that the workspace has a value for. It refuses one that an agent gave.
fn stored_inputs(driver: &FlowDriver<'_>, given: &Map<String, Value>) -> Result<Map<String, Value>> {
    let mut stored = Map::new();
    for Input { name, .. } in secret_inputs(driver) {
        if given.contains_key(name) && !driver.context.actor.is_person() {
            let message = format!("Refused: `{name}` is a secret, which never passes through an agent.");
            return Err(Error::new(Code::Refused, message)
                .hint("Leave it out. It comes from the workspace's secret of that name."));
        }
        if let Some(placeholder) = stored_secret(driver, name)? {
            stored.insert(name.clone(), placeholder);
        }
    }
    Ok(stored)
}

/// Asks a person for the required inputs that have no value, and adds their answers to `given`.
async fn ask_for_missing(
    driver: &FlowDriver<'_>,
    given: &mut Map<String, Value>,
    stored: &Map<String, Value>,
) -> Result<()> {
    let has_value =
        |input: &Input| input.default.is_some() || given.contains_key(&input.name) || stored.contains_key(&input.name);
    let fields: Vec<_> =
        declared_inputs(driver).iter().filter(|input| input.required && !has_value(input)).cloned().collect();
    if fields.is_empty() {
        return Ok(());
    }
    let question = FlowQuestion {
        block: String::new(),
        message: format!("{} needs:", driver.title()),
        wants: Wants::Fields { fields, problems: Vec::new() },
    };
    match put_question(driver, question).await? {
        Some(FlowAnswer::Yes(typed)) => given.extend(typed),
        Some(FlowAnswer::No) => return Err(Error::new(Code::Cancelled, "The run was not started.")),
        None => {}
    }
    Ok(())
}

fn declared_inputs<'a>(driver: &'a FlowDriver) -> &'a [Input] {
    &driver.checked.library.main().definition.inputs
}

fn secret_inputs<'a>(driver: &'a FlowDriver) -> impl Iterator<Item = &'a Input> {
    declared_inputs(driver).iter().filter(|input| input.kind == InputType::Secret)
}
