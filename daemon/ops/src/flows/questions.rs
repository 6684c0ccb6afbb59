//! A run's questions, which go to whoever started it. An `approve` block's go to a person, always.

use echolot_policy::{Actor, Effect, ToolCall};
use echolot_proto::flow::{FlowAnswer, FlowEvent, FlowQuestion, Input, InputType, Wants};
use echolot_proto::{Code, Error, Result};
use echolot_request::ActorKind;
use echolot_request::command_line;
use serde_json::Map;

use super::driver::FlowDriver;

/// Asks a question of the run, and returns `None` if nobody can answer it.
pub async fn put_question(driver: &FlowDriver<'_>, question: FlowQuestion) -> Result<Option<FlowAnswer>> {
    match &driver.context.actor {
        Actor::Agent(call) => ask_agent(driver, call, question).await,
        // An agent's shell may have a terminal too. Outside of a guarded workspace, no person can be asked in its place.
        Actor::Person(_)
            if matches!(question.wants, Wants::Approval) && driver.context.caller.agent_mark().is_some() =>
        {
            Ok(None)
        }
        Actor::Person(_) if driver.audience.can_answer => ask_audience(driver, question).await.map(Some),
        Actor::Person(_) => {
            display_unanswerable(driver, question);
            Ok(None)
        }
    }
}

/// Shows a code or a link to a person who cannot answer, since they can still act on it.
fn display_unanswerable(driver: &FlowDriver<'_>, question: FlowQuestion) {
    let Wants::Attention { code, link, .. } = question.wants else { return };
    let mut lines = vec![question.message];
    lines.extend(code);
    lines.extend(link);
    driver.tell(FlowEvent::Display { block: question.block, value: lines.join("\n").into() });
}

/// Asks an agent, which may neither approve nor give a secret.
async fn ask_agent(driver: &FlowDriver<'_>, call: &ToolCall, mut question: FlowQuestion) -> Result<Option<FlowAnswer>> {
    let mut secrets = Vec::new();
    match &mut question.wants {
        Wants::Approval => return seek_consent(driver, question.message).await,
        Wants::Attention { .. } => {}
        Wants::Fields { fields, .. } => {
            secrets.extend(fields.extract_if(.., |field| field.kind == InputType::Secret));
            if let Some(required) = secrets.iter().find(|field| field.required) {
                return Err(lacks_secret(driver, required));
            }
            if fields.is_empty() && !secrets.is_empty() {
                return Ok(Some(FlowAnswer::Yes(Map::new())));
            }
        }
    }
    if !driver.audience.can_answer {
        display_unanswerable(driver, question);
        return Ok(None);
    }
    let Some(answered) = call.agent.gone.run_until_cancelled(ask_audience(driver, question)).await else {
        return Err(Error::new(Code::Cancelled, "The agent went away before it answered."));
    };
    let mut answer = answered?;
    if let FlowAnswer::Yes(given) = &mut answer {
        given.retain(|name, _| secrets.iter().all(|secret| secret.name != *name));
    }
    Ok(Some(answer))
}

async fn ask_audience(driver: &FlowDriver<'_>, question: FlowQuestion) -> Result<FlowAnswer> {
    let (id, mut answers) = driver.context.engine.flow_questions.open();
    driver.tell(FlowEvent::Question { id, question });
    answers.recv().await.ok_or_else(|| Error::internal("a question was dropped"))
}

/// Puts an `approve` block of an agent's run to a person, through the gate.
async fn seek_consent(driver: &FlowDriver<'_>, message: String) -> Result<Option<FlowAnswer>> {
    let summary = format!("The flow “{}” asks: {message}", driver.title());
    let effect = Effect::consent("The flow has a person decide here.", summary.clone(), summary);
    match driver.context.permit(effect).await {
        Ok(_) => Ok(Some(FlowAnswer::Yes(Map::new()))),
        Err(error) if error.code == Code::Refused => Ok(None),
        Err(error) => Err(error),
    }
}

/// Returns the error for a required secret input that has no value.
pub fn lacks_secret(driver: &FlowDriver<'_>, Input { name, .. }: &Input) -> Error {
    let scope = driver.scope();
    let command = command_line(&scope, &["secret", "set", name], None);
    let code = if scope.actor == ActorKind::Person { Code::Unresolved } else { Code::Refused };
    Error::new(code, format!("The flow needs the secret `{name}`, which has no value, and no agent may give one."))
        .hint(format!("A person can store it with `{command}`."))
}
