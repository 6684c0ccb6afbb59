use std::sync::Mutex;

use echolot_proto::run::{RunStep, RunSummary};
use echolot_proto::send::{Exchange, Pair};
use echolot_proto::{Error, Result};
use echolot_redact::MASK;

use crate::captures::Captures;
use crate::gate::Sender;
use crate::run::{Pace, Runner, Selection};
use crate::scope::Scope;
use crate::send::{self, Draft, unused_sentence};
use crate::{Call, Opened, Overrides, Target, blocking};

pub struct SendOrder {
    pub target: Target,
    pub overrides: Overrides,
    pub variables: Vec<Pair>,
    pub environment: Option<String>,
}

impl Call {
    pub async fn send(&self, order: SendOrder) -> Result<(Exchange, Opened)> {
        let mut scope = self.sending_scope(order.environment.as_deref(), &order.variables)?;
        let (Target::Saved(target) | Target::Url(target)) = &order.target;
        let headers = order.overrides.headers.iter().map(|header| &header.value);
        refuse_mask([target].into_iter().chain(headers).chain(&order.overrides.body).map(String::as_str))?;
        let draft = Draft::new(&scope, &order.target, order.overrides, false)?;
        let unused = scope.unused_by(&draft);
        scope.note_unused(&[&draft]);
        let sent = send::send(&self.agent.engine, Sender::Agent(self), &mut scope, &draft, self.kept_captures()).await;
        match &self.lane {
            Some(lane) => lane.note_outcome(&scope, &draft, &sent),
            None => send::mark_outdated(&scope, &draft, &sent, self.kept_captures()),
        }
        if !draft.request.captures.is_empty() || !draft.scripts.is_empty() {
            self.agent.keep_captures();
        }
        self.agent.keep_cookies();
        let mut sent = sent?;
        if !unused.is_empty() {
            sent.exchange.warnings.push(unused_sentence(&unused));
        }
        Ok((sent.exchange, self.opened(sent.body)))
    }

    pub async fn run(
        &self,
        paths: &[String],
        environment: Option<&str>,
        variables: &[Pair],
        bail: bool,
        mut report: impl FnMut(RunStep),
    ) -> Result<RunSummary> {
        let engine = &self.agent.engine;
        let mut scope = self.sending_scope(environment, variables)?;
        scope.enforces_spec = true;
        let selection = blocking(|| Selection::of(&scope, paths))?;
        scope.note_unused(&selection.sendable());
        let mut runner =
            Runner { engine, sender: Sender::Agent(self), scope, kept: self.kept_captures(), pace: Pace::once(bail) };
        let report = |step: RunStep| {
            if step.response.as_ref().is_none_or(|response| !response.captured.is_empty() || !response.passed()) {
                self.agent.keep_captures();
            }
            self.agent.keep_cookies();
            report(step);
            async {}
        };
        let summary = runner.run(selection, report).await?;
        if let Some(lane) = self.lane.as_ref().filter(|_| !summary.ok) {
            lane.note_failure(format!("Of its requests, {} passed and {} failed.", summary.passed, summary.failed));
        }
        Ok(summary)
    }

    pub(crate) fn sending_scope(&self, environment: Option<&str>, variables: &[Pair]) -> Result<Scope> {
        refuse_mask(variables.iter().map(|variable| variable.value.as_str()))?;
        let mut scope = self.agent.scope()?.enter(environment)?;
        scope.supply(variables, false);
        if let Some(lane) = &self.lane {
            lane.lend_to(&mut scope);
        }
        Ok(scope)
    }

    /// Where the sends of this call put what they capture.
    pub(crate) fn kept_captures(&self) -> &Mutex<Captures> {
        self.lane.as_ref().map_or(&self.agent.captures, |lane| &lane.kept)
    }
}

/// An agent that copies the mask means the value behind it, and would send or save the mask instead.
pub(crate) fn refuse_mask<'a>(mut texts: impl Iterator<Item = &'a str>) -> Result<()> {
    if texts.any(|text| text.contains(MASK)) {
        return Err(Error::usage(format!("Refused: the arguments hold {MASK}, which only stands for a hidden value."))
            .hint("Use a {{variable}} in its place. For a value from a response, add a capture to that request."));
    }
    Ok(())
}
