//! A run's questions, which go to whoever started it. An `approve` block's go to a person, always.

use std::collections::HashMap;
use std::sync::Mutex;

use echolot_proto::flow::{FlowAnswer, FlowEvent, FlowQuestion, Input, InputType, Wants};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Variable;
use serde_json::Map;
use tokio::sync::oneshot;

use super::driver::{Actor, Driver};
use crate::gate::Effect;
use crate::{Call, Engine, lock};

/// By an id that only the one who started the run is told.
pub(crate) type Questions = Mutex<HashMap<String, oneshot::Sender<FlowAnswer>>>;

impl Engine {
    pub fn answer_flow(&self, id: &str, answer: FlowAnswer) -> Result<()> {
        let waiting = lock(&self.flow_questions).remove(id);
        let delivered = waiting.and_then(|waiting| waiting.send(answer).ok());
        delivered.ok_or_else(|| Error::new(Code::NotFound, "The run no longer waits for this answer."))
    }
}

impl Driver<'_> {
    pub async fn put(&self, mut question: FlowQuestion) -> Result<Option<FlowAnswer>> {
        let call = match self.actor {
            Actor::Person { can_answer: true, .. } => return self.post(question).await.map(Some),
            Actor::Person { .. } => {
                if let Wants::Attention { code, link, .. } = &question.wants {
                    let lines: Vec<_> =
                        [&question.message].into_iter().chain(code).chain(link).map(String::as_str).collect();
                    let _ =
                        self.events.send(FlowEvent::Display { block: question.block, value: lines.join("\n").into() });
                }
                return Ok(None);
            }
            Actor::Agent(call) => call,
        };
        let mut secrets = Vec::new();
        match &mut question.wants {
            Wants::Approval => return self.seek_consent(call, question.message).await,
            Wants::Attention { .. } => {}
            Wants::Fields { fields, .. } => {
                secrets.extend(fields.extract_if(.., |field| field.kind == InputType::Secret));
                secrets.iter().find(|field| field.required).map_or(Ok(()), |field| Err(self.lacks_secret(field)))?;
                if fields.is_empty() && !secrets.is_empty() {
                    return Ok(Some(FlowAnswer::Yes(Map::new())));
                }
            }
        }
        let withdrawn = || Error::new(Code::Cancelled, "The agent went away before it answered.");
        let mut answer = call.agent.gone.run_until_cancelled(self.post(question)).await.ok_or_else(withdrawn)??;
        if let FlowAnswer::Yes(given) = &mut answer {
            given.retain(|name, _| secrets.iter().all(|secret| secret.name != *name));
        }
        Ok(Some(answer))
    }

    async fn post(&self, question: FlowQuestion) -> Result<FlowAnswer> {
        let (id, (answer, answered)) = (uuid::Uuid::new_v4().to_string(), oneshot::channel());
        {
            let mut questions = lock(&self.engine.flow_questions);
            questions.retain(|_, waiting| !waiting.is_closed());
            questions.insert(id.clone(), answer);
        }
        let _ = self.events.send(FlowEvent::Question { id, question });
        answered.await.map_err(Error::internal)
    }

    async fn seek_consent(&self, call: &Call, message: String) -> Result<Option<FlowAnswer>> {
        let summary = format!("The flow “{}” asks: {message}", self.title());
        match call.pass(Effect::consent("The flow has a person decide here.", summary.clone(), summary)).await {
            Ok(_) => Ok(Some(FlowAnswer::Yes(Map::new()))),
            Err(error) if error.code == Code::Refused => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn lacks_secret(&self, Input { name, .. }: &Input) -> Error {
        let scope = self.scope();
        let (key, command) = (Variable::secret_key(name, None), scope.command(&["secret", "set", name], None));
        let code = if scope.is_persons { Code::Unresolved } else { Code::Refused };
        Error::new(code, format!("The flow needs the secret `{name}`, which has no value, and no agent may give one."))
            .hint(format!("A person can set {key} where Echolot is started, or run `{command}`."))
    }
}
