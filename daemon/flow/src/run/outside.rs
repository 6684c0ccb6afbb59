//! Blocks that send, ask or write.

use std::sync::Arc;
use std::time::{Duration, Instant};

use echolot_proto::flow::{FlowAnswer, FlowQuestion, Input, InputType, Wants};
use echolot_proto::text::{count, shorten};
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};

use super::record::Done;
use super::values::Step;
use crate::export::Format;
use crate::graph::Sending;
use crate::inputs::{Given, complete};
use crate::template::Template;
use crate::{Outcome, text_of};

const MAX_NOTIFICATIONS: usize = 10;
const MAX_MESSAGE: usize = 4_000;
/// With these, servers say "not yet".
const NOT_YET: [u64; 7] = [400, 404, 409, 425, 428, 429, 503];
/// A success and an error that no server gives. A condition that holds for both does not single out an error status.
const OTHER_STATUSES: [u64; 2] = [200, 599];
/// An object with all of these members is taken for a response.
const RESPONSE_MEMBERS: [&str; 4] = ["status", "headers", "body", "time"];

impl Step<'_> {
    pub async fn request(&self, sending: &Sending) -> Result<Done> {
        Ok(self.leave("success", self.send(sending).await?))
    }

    async fn send(&self, sending: &Sending) -> Result<Outcome> {
        let named =
            || Some(Map::from_iter([(self.frame.name_of_incoming(self.index)?.to_owned(), Value::clone(&self.value))]));
        let mut variables = self.incoming_members().or_else(named).unwrap_or_default();
        variables.extend(sending.variables.as_ref().map(|it| self.object(it)).transpose()?.unwrap_or_default());
        let _turn = self.run.unless_halted(self.frame.instance, self.run.sending.acquire()).await?;
        self.run.effects.send(&sending.request, variables, &self.node().secret_paths, &self.state).await
    }

    /// The members of an incoming object, as variables or arguments. A response and a failure give none: their
    /// `status`, `body`, `url` or `code` is not what the next request means by that name.
    fn incoming_members(&self) -> Option<Map<String, Value>> {
        let members = self.value.as_object()?;
        let is_response = RESPONSE_MEMBERS.iter().all(|name| members.contains_key(*name));
        Some(if is_response || self.frame.is_fed_a_failure(self.index) { Map::new() } else { members.clone() })
    }

    pub async fn tool(&self, capability: &str, arguments: Option<&Template>) -> Result<Done> {
        let arguments =
            arguments.map_or_else(|| Ok(self.incoming_members().unwrap_or_default()), |it| self.object(it))?;
        let _turn = self.run.unless_halted(self.frame.instance, self.run.sending.acquire()).await?;
        Ok(self.leave(
            "result",
            self.run.effects.invoke(capability, arguments, &self.node().secret_paths, &self.state).await?,
        ))
    }

    fn leave(&self, port: &str, Outcome { mut value, failure, note }: Outcome) -> Done {
        if let Some((members, failure)) = value.as_object_mut().zip(failure.as_ref()) {
            members.insert("error".into(), failure.message.as_str().into());
        }
        let port = if failure.is_some() { "fail" } else { port };
        Done { error: failure, note, ..Done::at(port, value) }
    }

    pub async fn poll(&self, sending: &Sending, until: &str, interval: Duration, deadline: Duration) -> Result<Done> {
        let (started, mut tries) = (Instant::now(), 0);
        loop {
            let mut outcome = self.send(sending).await?;
            tries += 1;
            outcome.note = outcome.note.map(|note| format!("{note}, at try {tries}"));
            let status = outcome.value["status"].as_u64().unwrap_or_default();
            match self.holds(until, &Arc::new(outcome.value.clone())).await {
                Ok(true) if status < 400 || outcome.failure.is_none() => return Ok(self.leave("success", outcome)),
                Ok(true) if self.waits_for_status(until, &outcome.value).await? => {
                    return Ok(self.leave("success", Outcome { failure: None, ..outcome }));
                }
                Err(error) if status < 400 || error.code != Code::Unresolved => return Err(error),
                _ if status >= 400 && !NOT_YET.contains(&status) && outcome.failure.is_some() => {
                    return Ok(self.leave("success", outcome));
                }
                _ => {}
            }
            let left = deadline.saturating_sub(started.elapsed());
            if left.is_zero() {
                let tried = format!("{} s and {}", deadline.as_secs_f64(), count(tries, "request"));
                let error = Error::new(Code::Unfit, format!("Timeout: `until` did not hold within {tried}."));
                let done = self.leave("timeout", Outcome { failure: None, ..outcome });
                return Ok(done.failing(error.hint("Raise `deadline`, or wire the port `timeout`.")));
            }
            self.run.sleep(self.frame.instance, interval.min(left)).await?;
            self.run.spend()?;
        }
    }

    /// Whether `until` holds for an error because of its status, as `value.status === 404` does. A condition such as
    /// `value.body.state !== "pending"` holds for an error page only by accident.
    async fn waits_for_status(&self, until: &str, response: &Value) -> Result<bool> {
        for status in OTHER_STATUSES {
            let mut other = response.clone();
            other["status"] = status.into();
            match self.holds(until, &Arc::new(other)).await {
                Ok(true) => {}
                Err(error) if error.code != Code::Unresolved => return Err(error),
                _ => return Ok(true),
            }
        }
        Ok(false)
    }

    async fn put(&self, message: &Template, wants: Wants) -> Result<Option<FlowAnswer>> {
        let question = FlowQuestion { block: self.key(), message: self.shown_text(message)?, wants };
        let asked = async {
            let _turn = self.run.asking.lock().await;
            self.run.effects.ask(question).await
        };
        self.run.unless_halted(self.frame.instance, asked).await?
    }

    fn shown_text(&self, template: &Template) -> Result<String> {
        Ok(shorten(&self.run.redact_text(self.text(template)?), MAX_MESSAGE))
    }

    /// A secret that the workspace has under a field's name is not asked for.
    pub async fn ask(&self, message: &Template, all: &[Input]) -> Result<Done> {
        let (effects, mut stored, mut problems) = (self.run.effects, Map::new(), Vec::new());
        let secrets = || all.iter().filter(|field| field.kind == InputType::Secret);
        for field in secrets() {
            stored.extend(effects.secret(&field.name, None)?.map(|mask| (field.name.clone(), mask)));
        }
        let fields: Vec<_> = all.iter().filter(|field| !stored.contains_key(&field.name)).cloned().collect();
        loop {
            let wants = Wants::Fields { fields: fields.clone(), problems: std::mem::take(&mut problems) };
            let answer = match fields.is_empty() && !stored.is_empty() {
                true => Some(FlowAnswer::Yes(Map::new())),
                false => self.put(message, wants).await?,
            };
            let (mut given, was_asked) = match answer {
                Some(FlowAnswer::No) => return Ok(self.refused("cancelled", "The question was cancelled.")),
                Some(FlowAnswer::Yes(given)) => (given, true),
                None => (Map::new(), false),
            };
            for field in secrets() {
                let typed =
                    given.shift_remove(&field.name).map(|value| text_of(&value)).filter(|text| !text.is_empty());
                let mask = typed.map(|text| effects.secret(&field.name, Some(&text))).transpose()?.flatten();
                given.extend(mask.or(stored.get(&field.name).cloned()).map(|mask| (field.name.clone(), mask)));
            }
            match complete(all, given, Given::Loosely, "field") {
                Ok(answers) => return Ok(Done::spread("answers", Arc::new(answers.into()))),
                Err(error) if was_asked => problems.push(error.message),
                Err(error) => return Ok(self.refused("cancelled", &format!("Nobody can be asked. {}", error.message))),
            }
        }
    }

    pub async fn approve(&self, message: &Template) -> Result<Done> {
        Ok(match self.put(message, Wants::Approval).await {
            Ok(Some(FlowAnswer::Yes(_))) => Done::at("approved", self.value.clone()).noting("approved"),
            Ok(Some(FlowAnswer::No)) => self.refused("declined", "The person declined."),
            Ok(None) => self.refused("declined", "It needs a person's approval, and nobody can be asked."),
            // An agent gets the gate's own words, and no hint at a way around them.
            Err(denial) if denial.code == Code::Denied => self.leave_without("declined", denial),
            Err(error) => return Err(error),
        })
    }

    fn refused(&self, port: &str, why: &str) -> Done {
        let hint = format!(
            "A person answers on a terminal, or for an agent through the daemon. To go on without, wire the port `{port}`."
        );
        self.leave_without(port, Error::new(Code::Denied, why).hint(hint))
    }

    /// A "no" that the flow expects is no failure.
    fn leave_without(&self, port: &str, denial: Error) -> Done {
        let done = Done::at(port, self.value.clone()).noting(&denial.message);
        if self.node().is_wired(port) { done } else { done.failing(denial) }
    }

    pub async fn show_and_wait(
        &self,
        message: &Template,
        code: Option<&Template>,
        link: Option<&Template>,
    ) -> Result<Done> {
        let text = |template: Option<&Template>| template.map(|it| self.shown_text(it)).transpose();
        let waits = !self.frame.is_wired(self.index, "until");
        let shown = self.put(message, Wants::Attention { code: text(code)?, link: text(link)?, waits });
        let cancelled = || Error::new(Code::Denied, "The wait was cancelled.");
        if waits {
            return match shown.await? {
                Some(FlowAnswer::No) => Err(cancelled()),
                _ => Ok(Done::at("done", self.value.clone())),
            };
        }
        let mut until =
            std::pin::pin!(self.run.unless_halted(self.frame.instance, self.frame.wait_for(self.index, "until")));
        let value = tokio::select! {
            biased;
            answer = shown => match answer? {
                Some(FlowAnswer::No) => return Err(cancelled()),
                _ => until.await?,
            },
            value = &mut until => value?,
        };
        Ok(value.map_or_else(Done::default, |value| Done::at("done", value)))
    }

    /// Returns the message.
    pub async fn notify(&self, title: &Template, message: &Template) -> Result<String> {
        let (title, message) = (self.shown_text(title)?, self.shown_text(message)?);
        self.run.tally().notifications += 1;
        if self.run.tally().notifications <= MAX_NOTIFICATIONS {
            self.run.effects.notify(&title, &message).await;
        }
        Ok(if title.is_empty() { message } else { format!("{title}: {message}") })
    }

    pub async fn write_file(&self, path: &Template, format: Option<Format>) -> Result<Done> {
        let (path, mut value) = (self.text(path)?, Value::clone(&self.value));
        self.run.effects.redact(&mut value);
        let text = format.unwrap_or(Format::of_path(&path)).write_as(&path, &value)?;
        let path = self.run.effects.write(&self.frame.instance.flow.written_path(self.index), &path, text).await?;
        self.show(path.as_str().into());
        Ok(Done::at("path", Value::from(path.as_str())).noting(path))
    }
}
