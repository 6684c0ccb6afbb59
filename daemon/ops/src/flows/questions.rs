//! A run's questions, which go to whoever started it. An `approve` block's go to a person, always.

use echolot_policy::{Actor, Effect};
use echolot_proto::flow::{FlowAnswer, FlowEvent, FlowQuestion, Input, InputType, Wants};
use echolot_proto::{Code, Error, Result};
use echolot_request::ActorKind;
use echolot_workspace::model::Variable;
use serde_json::Map;

use super::driver::Driver;

pub async fn put_question(driver: &Driver<'_>, mut question: FlowQuestion) -> Result<Option<FlowAnswer>> {
    let call = match &driver.context.actor {
        Actor::Person(_) if driver.can_answer => return post(driver, question).await.map(Some),
        Actor::Person(_) => {
            if let Wants::Attention { code, link, .. } = &question.wants {
                let lines: Vec<_> =
                    [&question.message].into_iter().chain(code).chain(link).map(String::as_str).collect();
                let _ =
                    driver.events.send(FlowEvent::Display { block: question.block, value: lines.join("\n").into() });
            }
            return Ok(None);
        }
        Actor::Agent(call) => call,
    };
    let mut secrets = Vec::new();
    match &mut question.wants {
        Wants::Approval => return seek_consent(driver, question.message).await,
        Wants::Attention { .. } => {}
        Wants::Fields { fields, .. } => {
            secrets.extend(fields.extract_if(.., |field| field.kind == InputType::Secret));
            secrets.iter().find(|field| field.required).map_or(Ok(()), |field| Err(lacks_secret(driver, field)))?;
            if fields.is_empty() && !secrets.is_empty() {
                return Ok(Some(FlowAnswer::Yes(Map::new())));
            }
        }
    }
    let withdrawn = || Error::new(Code::Cancelled, "The agent went away before it answered.");
    let mut answer = call.agent.gone.run_until_cancelled(post(driver, question)).await.ok_or_else(withdrawn)??;
    if let FlowAnswer::Yes(given) = &mut answer {
        given.retain(|name, _| secrets.iter().all(|secret| secret.name != *name));
    }
    Ok(Some(answer))
}

async fn post(driver: &Driver<'_>, question: FlowQuestion) -> Result<FlowAnswer> {
    let (id, mut answers) = driver.context.engine.flow_questions.open();
    let _ = driver.events.send(FlowEvent::Question { id, question });
    answers.recv().await.ok_or_else(|| Error::internal("a question was dropped"))
}

async fn seek_consent(driver: &Driver<'_>, message: String) -> Result<Option<FlowAnswer>> {
    let summary = format!("The flow “{}” asks: {message}", driver.title());
    match driver.context.permit(Effect::consent("The flow has a person decide here.", summary.clone(), summary)).await {
        Ok(_) => Ok(Some(FlowAnswer::Yes(Map::new()))),
        Err(error) if error.code == Code::Refused => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn lacks_secret(driver: &Driver<'_>, Input { name, .. }: &Input) -> Error {
    let scope = driver.scope();
    let (key, command) = (Variable::secret_key(name, None), scope.command(&["secret", "set", name], None));
    let code = if scope.actor == ActorKind::Person { Code::Unresolved } else { Code::Refused };
    Error::new(code, format!("The flow needs the secret `{name}`, which has no value, and no agent may give one."))
        .hint(format!("A person can set {key} where Echolot is started, or run `{command}`."))
}
