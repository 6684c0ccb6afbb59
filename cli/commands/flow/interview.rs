//! Puts a flow's question to the person at the terminal.

use echolot_proto::Result;
use echolot_proto::flow::{FlowAnswer, FlowQuestion, Input, InputType, Wants};
use serde_json::Map;

use crate::prompt::Keyboard;
use crate::{output, render};

/// Shows the question and returns the person's answer. Closing the terminal's input is a no.
pub async fn ask(question: &FlowQuestion) -> Result<FlowAnswer> {
    let mut keyboard = Keyboard::open();
    keyboard.discard_typed();
    output::note(render::flow::question(question));
    let is_yes = match &question.wants {
        Wants::Fields { fields, .. } => return fill_in_fields(&mut keyboard, fields).await,
        Wants::Approval => keyboard.confirm("Approve?").await,
        Wants::Attention { waits: true, .. } => keyboard.line("Press Enter to go on: ").await.is_some(),
        Wants::Attention { .. } => true,
    };
    Ok(if is_yes { FlowAnswer::Yes(Map::new()) } else { FlowAnswer::No })
}

/// Asks for each field in turn. Leaving out one that is required and has no default is a no.
async fn fill_in_fields(keyboard: &mut Keyboard, fields: &[Input]) -> Result<FlowAnswer> {
    let mut typed = Map::new();
    for field in fields {
        let prompt = render::flow::field_prompt(field);
        let line = match field.kind {
            InputType::Secret => Some(keyboard.secret_line(&prompt).await?),
            _ => keyboard.line(&prompt).await,
        };
        let Some(text) = line else { return Ok(FlowAnswer::No) };
        if !text.is_empty() {
            typed.insert(field.name.clone(), text.into());
        } else if field.required && field.default.is_none() {
            return Ok(FlowAnswer::No);
        }
    }
    Ok(FlowAnswer::Yes(typed))
}
