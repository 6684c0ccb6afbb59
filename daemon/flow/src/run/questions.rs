//! The blocks that turn to a person: `ask`, `approve` and `show-and-wait`.

use std::pin::pin;
use std::sync::Arc;

use echolot_proto::flow::{FlowAnswer, FlowQuestion, Input, InputType, Wants};
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use super::block::RunningBlock;
use super::block_end::BlockEnd;
use crate::inputs::{InputTyping, complete};
use crate::template::{ValueTemplate, text_of};

/// Asks for the values of fields until they are valid. A secret that the workspace has under a field's name is not
/// asked for.
pub(super) async fn ask(block: &RunningBlock<'_>, message: &ValueTemplate, fields: &[Input]) -> Result<BlockEnd> {
    let stored = stored_secrets(block, fields)?;
    let open_fields: Vec<_> = fields.iter().filter(|field| !stored.contains_key(&field.name)).cloned().collect();
    let mut problems = Vec::new();
    loop {
        let wants = Wants::Fields { fields: open_fields.clone(), problems: std::mem::take(&mut problems) };
        let answer = if open_fields.is_empty() && !stored.is_empty() {
            Some(FlowAnswer::Yes(Map::new()))
        } else {
            put_question(block, message, wants).await?
        };
        let was_asked = answer.is_some();
        let mut given = match answer {
            Some(FlowAnswer::No) => return Ok(refused(block, "cancelled", "The question was cancelled.")),
            Some(FlowAnswer::Yes(given)) => given,
            None => Map::new(),
        };
        mask_secrets(block, fields, &stored, &mut given)?;
        match complete(fields, given, InputTyping::Loosely, "field") {
            Ok(answers) => return Ok(BlockEnd::spread("answers", Arc::new(answers.into()))),
            Err(error) if was_asked => problems.push(error.message),
            Err(error) => return Ok(refused(block, "cancelled", &format!("Nobody can be asked. {}", error.message))),
        }
    }
}

/// Returns the masks of the secret fields for which the workspace has a value.
fn stored_secrets(block: &RunningBlock<'_>, fields: &[Input]) -> Result<Map<String, Value>> {
    let mut masks = Map::new();
    for field in fields.iter().filter(|field| field.kind == InputType::Secret) {
        if let Some(mask) = block.run.effects.secret(&field.name, None)? {
            masks.insert(field.name.clone(), mask);
        }
    }
    Ok(masks)
}

/// Replaces each secret in an answer by its mask. A secret that was left empty gets the mask from `stored`.
fn mask_secrets(
    block: &RunningBlock<'_>,
    fields: &[Input],
    stored: &Map<String, Value>,
    given: &mut Map<String, Value>,
) -> Result<()> {
    for field in fields.iter().filter(|field| field.kind == InputType::Secret) {
        let typed = given.shift_remove(&field.name).map(|value| text_of(&value)).unwrap_or_default();
        let mask = if typed.is_empty() { None } else { block.run.effects.secret(&field.name, Some(&typed))? };
        if let Some(mask) = mask.or_else(|| stored.get(&field.name).cloned()) {
            given.insert(field.name.clone(), mask);
        }
    }
    Ok(())
}

pub(super) async fn approve(block: &RunningBlock<'_>, message: &ValueTemplate) -> Result<BlockEnd> {
    match put_question(block, message, Wants::Approval).await {
        Ok(Some(FlowAnswer::Yes(_))) => Ok(BlockEnd::at("approved", block.value.clone()).with_note("approved")),
        Ok(Some(FlowAnswer::No)) => Ok(refused(block, "declined", "The person declined.")),
        Ok(None) => Ok(refused(block, "declined", "It needs a person's approval, and nobody can be asked.")),
        // An agent gets the gate's own words, and no hint at a way around them.
        Err(denial) if denial.code == Code::Denied => Ok(leave_denied(block, "declined", denial)),
        Err(error) => Err(error),
    }
}

/// Shows a message until a value arrives at the port `until`. Without a wire there, it waits for the person instead.
pub(super) async fn show_and_wait(
    block: &RunningBlock<'_>,
    message: &ValueTemplate,
    code: Option<&ValueTemplate>,
    link: Option<&ValueTemplate>,
) -> Result<BlockEnd> {
    let code = code.map(|code| block.fill_for_person(code)).transpose()?;
    let link = link.map(|link| block.fill_for_person(link)).transpose()?;
    let waits = !block.frame.is_wired(block.index, "until");
    let shown = put_question(block, message, Wants::Attention { code, link, waits });
    if waits {
        ensure_not_cancelled(shown.await?)?;
        return Ok(BlockEnd::at("done", block.value.clone()));
    }
    let mut until = pin!(block.unless_halted(block.frame.wait_for(block.index, "until")));
    let arrived = tokio::select! {
        biased;
        answer = shown => {
            ensure_not_cancelled(answer?)?;
            until.await?
        }
        arrived = &mut until => arrived?,
    };
    match arrived {
        Some(value) => Ok(BlockEnd::at("done", value)),
        None => Ok(BlockEnd::default()),
    }
}

fn ensure_not_cancelled(answer: Option<FlowAnswer>) -> Result<()> {
    match answer {
        Some(FlowAnswer::No) => Err(Error::new(Code::Denied, "The wait was cancelled.")),
        _ => Ok(()),
    }
}

/// Puts a question to the person once no other is open. Returns `None` if there is nobody to ask.
async fn put_question(block: &RunningBlock<'_>, message: &ValueTemplate, wants: Wants) -> Result<Option<FlowAnswer>> {
    let question = FlowQuestion { block: block.key(), message: block.fill_for_person(message)?, wants };
    let asked = async {
        let _turn = block.run.asking.lock().await;
        block.run.effects.ask(question).await
    };
    block.unless_halted(asked).await?
}

/// Leaves by `port`, since the person said no or could not be asked.
fn refused(block: &RunningBlock<'_>, port: &str, why: &str) -> BlockEnd {
    let hint = format!(
        "A person answers on a terminal, or for an agent through the daemon. To go on without, wire the port `{port}`."
    );
    leave_denied(block, port, Error::new(Code::Denied, why).hint(hint))
}

/// Leaves by `port` after a denial. If that port is wired, the flow expects a "no", which then is no failure.
fn leave_denied(block: &RunningBlock<'_>, port: &str, denial: Error) -> BlockEnd {
    let end = BlockEnd::at(port, block.value.clone()).with_note(&denial.message);
    if block.node().is_wired(port) { end } else { end.with_error(denial) }
}
