//! One pass through a run's requests, each with what the ones before it captured.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use echolot_proto::run::{Outcome, RunStep};
use echolot_proto::send::{Check, Exchange};
use echolot_proto::{Code, Error, Result};
use tokio::sync::mpsc;

use super::order::Order;
use super::{Course, Runner, retry};
use crate::captures::Captures;
use crate::lock;
use crate::scope::Scope;
use crate::send::{self, Draft, Shown};

pub(super) struct Iteration<'a> {
    runner: &'a Runner<'a>,
    /// `None` if it is the only one.
    number: Option<u32>,
    scope: Scope,
    not_captured: HashSet<String>,
}

impl<'a> Iteration<'a> {
    /// Side by side, each has a copy of the cookies, or it would be chance which iteration sees what.
    pub fn new(runner: &'a Runner<'a>, index: u32, captures: Captures) -> Self {
        let (mut scope, pace) = (runner.scope.clone(), &runner.pace);
        (scope.captures, scope.cues.iteration, scope.cues.iterations) = (captures, index, pace.iterations);
        let number = (pace.iterations > 1).then_some(index + 1);
        if number.is_some() && pace.concurrency > 1 {
            scope.cookies = Arc::new(Mutex::new(lock(&runner.scope.cookies).clone()));
        }
        if !pace.rows.is_empty() {
            let row = index as usize % pace.rows.len();
            scope.add_row(&pace.rows[row]);
            scope.cues.row = pace.values.get(row).cloned().unwrap_or_default();
        }
        Self { runner, number, scope, not_captured: HashSet::new() }
    }

    /// Returns the captures that it ends with.
    pub async fn run(mut self, course: &Course<'_>, steps: &mpsc::Sender<RunStep>) -> Captures {
        let Runner { sender, pace, .. } = self.runner;
        let mut order = Order::default();
        while let Some((saved, draft)) = course.requests.get(order.index).zip(course.drafts.get(order.index)) {
            let mut step = RunStep {
                path: saved.path.clone(),
                name: self.scope.open.secrets.redactor().text(&saved.request.value.name),
                iteration: self.number,
                total: course.requests.len() * pace.iterations as usize,
                retries: 0,
                outcome: Outcome::Skipped,
                response: None,
                error: None,
            };
            course.has_ended.fetch_or(sender.cancellation().is_cancelled(), Relaxed);
            if !course.has_ended.load(Relaxed) {
                match self.send_with_retries(draft, &mut step.retries).await {
                    Ok(response) => step.response = Some(response),
                    Err(error) => step.error = Some(self.scope.redact_error(error)),
                }
                // A kind that Echolot cannot send would fail every run of its folder, so only naming it fails.
                let is_passed_over = !saved.request.value.kind.is_supported() && !course.paths.contains(&saved.path);
                let was_skipped = step.error.as_ref().is_some_and(|error| error.code == Code::Skipped);
                step.outcome = match &step.response {
                    Some(response) if response.passed() => Outcome::Passed,
                    None if is_passed_over || was_skipped => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
            }
            if let Err(error) = order.advance(&course.requests, self.scope.cues.next.take()) {
                note_dead_end(&mut step, self.scope.redact_error(error));
            }
            let was_denied =
                step.error.as_ref().is_some_and(|error| matches!(error.code, Code::Denied | Code::Cancelled));
            course.has_ended.fetch_or(was_denied || (pace.bail && step.outcome == Outcome::Failed), Relaxed);
            // The receiver outlives every iteration.
            let _ = steps.send(step).await;
        }
        self.scope.captures
    }

    async fn send_with_retries(&mut self, draft: &Result<Draft>, retries: &mut u32) -> Result<Exchange> {
        let draft = draft.as_ref().map_err(Clone::clone)?;
        let cancel = self.runner.sender.cancellation();
        loop {
            // What a failed try captured must not make the next one another request.
            let captures = (*retries < self.runner.pace.retries).then(|| self.scope.captures.clone());
            let mut outcome = self.send(draft).await;
            let Some(captures) = captures else { return outcome };
            let Some(pause) = retry::pause(&self.scope, draft, &mut outcome, *retries) else { return outcome };
            if cancel.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
                return outcome;
            }
            self.scope.captures = captures;
            *retries += 1;
        }
    }

    async fn send(&mut self, draft: &Draft) -> Result<Exchange> {
        let missing = match &draft.shown {
            Some(Shown::Awaiting(names)) => names.iter().find(|name| self.not_captured.contains(*name)).cloned(),
            _ => None,
        };
        self.not_captured.extend(draft.request.captures.iter().map(|capture| capture.variable.clone()));
        if let Some(name) = missing {
            return Err(Error::new(
                Code::Unresolved,
                format!("Not sent: it was approved with the `{name}` that this run would capture."),
            )
            .hint("That capture failed, and an older value is not what the person saw."));
        }
        let Runner { engine, sender, kept, .. } = *self.runner;
        let mut draft = Cow::Borrowed(draft);
        // A script can set a variable in ways that no plan foresees.
        if let Some(Shown::Exactly(shown)) = &draft.shown
            && !shown.variables.is_disjoint(&self.scope.cues.changed)
        {
            sender.withdraw_pass(&self.scope, &draft, shown)?;
            draft.to_mut().shown = None;
        }
        let exchange = send::send(engine, sender, &mut self.scope, &draft, kept).await?.exchange;
        self.not_captured.retain(|name| !exchange.captured.contains(name));
        Ok(exchange)
    }
}

/// Naming no request is a common way to end an iteration in Postman, so only passing the limit is a failure.
fn note_dead_end(step: &mut RunStep, error: Error) {
    let is_failure = error.code == Code::Limit;
    match &mut step.response {
        Some(response) if is_failure => {
            response.checks.push(Check::failed("setNextRequest comes to an end", error.to_string()))
        }
        Some(response) => response.warnings.push(error.message),
        None if step.outcome == Outcome::Skipped => step.error = Some(error),
        None => {}
    }
    if is_failure {
        step.outcome = Outcome::Failed;
    }
}
