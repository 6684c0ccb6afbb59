//! Puts a flow's question to the person at the terminal.

use echolot_proto::Result;
use echolot_proto::flow::{FlowAnswer, FlowQuestion, Input, InputType, Wants};
use serde_json::Map;

use crate::prompt::Keyboard;
use crate::{output, render};

/// Closing the terminal's input is a no.
pub async fn ask(question: &FlowQuestion) -> Result<FlowAnswer> {
    let mut keyboard = Keyboard::open();
    keyboard.discard_typed();
    output::note(render::flow::question(question));
    let is_yes = match &question.wants {
        Wants::Fields { fields, .. } => return fill(&mut keyboard, fields).await,
        Wants::Approval => keyboard.confirm("Approve?").await,
        Wants::Attention { waits: true, .. } => keyboard.line("Press Enter to go on: ").await.is_some(),
        Wants::Attention { .. } => true,
    };
    Ok(if is_yes { FlowAnswer::Yes(Map::new()) } else { FlowAnswer::No })
}

async fn fill(keyboard: &mut Keyboard, fields: &[Input]) -> Result<FlowAnswer> {
    let mut typed = Map::new();
    for field in fields {
        let prompt = render::flow::field(field);
        let line = match field.kind {
            InputType::Secret => Some(keyboard.unseen_line(&prompt).await?),
            _ => keyboard.line(&prompt).await,
        };
        match line {
            Some(text) if !text.is_empty() => drop(typed.insert(field.name.clone(), text.into())),
            Some(_) if !field.required || field.default.is_some() => {}
            _ => return Ok(FlowAnswer::No),
        }
    }
    Ok(FlowAnswer::Yes(typed))
}
