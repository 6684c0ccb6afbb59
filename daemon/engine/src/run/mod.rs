//! Saved requests in order, each with what the ones before it captured.

mod plan;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use echolot_proto::run::{Outcome, RunStep, RunSummary};
use echolot_proto::{Code, Error, Result};

use crate::captures::Captures;
use crate::gate::Sender;
use crate::scope::Scope;
use crate::send::{self, Draft, Shown};
use crate::{Engine, blocking};

pub(crate) struct Runner<'a> {
    pub engine: &'a Engine,
    pub sender: Sender<'a>,
    pub scope: Scope,
    /// Where captures go beside the run's own scope.
    pub kept: &'a Mutex<Captures>,
    pub bail: bool,
}

impl Runner<'_> {
    /// The requests of a run share one connection to each MCP server, and so its state.
    pub async fn run<Reported: Future<Output = ()>>(
        &mut self,
        paths: &[String],
        report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        let held = self.scope.held.insert(Arc::default()).clone();
        let summary = self.run_in_order(paths, report).await;
        held.close(|_| true).await;
        summary
    }

    async fn run_in_order<Reported: Future<Output = ()>>(
        &mut self,
        paths: &[String],
        mut report: impl FnMut(RunStep) -> Reported,
    ) -> Result<RunSummary> {
        let requests = blocking(|| self.scope.workspace.select(paths))?;
        if requests.is_empty() {
            return Err(Error::new(Code::NotFound, "There are no requests to run.")
                .hint("A request is a file under requests/ that ends in .req.toml."));
        }
        let mut drafts: Vec<_> = requests.iter().map(|saved| Draft::saved(&self.scope, saved)).collect();
        if !self.sender.is_person() {
            self.ask_ahead(&mut drafts).await?;
        }

        let mut not_captured = HashSet::new();
        let (started, mut summary, mut has_ended) = (Instant::now(), RunSummary::default(), false);
        for (saved, draft) in requests.iter().zip(&drafts) {
            let mut step = RunStep { path: saved.path.clone(), outcome: Outcome::Skipped, response: None, error: None };
            has_ended |= self.sender.cancellation().is_cancelled();
            if !has_ended {
                match self.send(draft, &mut not_captured).await {
                    Ok(sent) => step.response = Some(sent.exchange),
                    Err(error) => step.error = Some(self.scope.redact_error(error)),
                }
                // A kind that Echolot cannot send would fail every run of its folder, so only naming it fails.
                let is_passed_over = !saved.request.value.kind.is_supported() && !paths.contains(&saved.path);
                step.outcome = match &step.response {
                    Some(response) if response.passed() => Outcome::Passed,
                    None if is_passed_over => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
                let was_denied =
                    step.error.as_ref().is_some_and(|error| matches!(error.code, Code::Denied | Code::Cancelled));
                has_ended = was_denied || (self.bail && step.outcome == Outcome::Failed);
            }
            tally(&mut summary, &step);
            report(step).await;
        }
        summary.ok = summary.failed == 0 && summary.passed > 0 && !has_ended;
        summary.time_ms = started.elapsed().as_millis() as u64;
        Ok(summary)
    }

    async fn send(&mut self, draft: &Result<Draft>, not_captured: &mut HashSet<String>) -> Result<send::Sent> {
        let draft = draft.as_ref().map_err(Clone::clone)?;
        let missing = match &draft.shown {
            Some(Shown::Awaiting(names)) => names.iter().find(|name| not_captured.contains(*name)).cloned(),
            _ => None,
        };
        not_captured.extend(draft.request.captures.iter().map(|capture| capture.variable.clone()));
        if let Some(name) = missing {
            return Err(Error::new(
                Code::Unresolved,
                format!("Not sent: it was approved with the `{name}` that this run would capture."),
            )
            .hint("That capture failed, and an older value is not what the person saw."));
        }
        let sent = send::send(self.engine, self.sender, &mut self.scope, draft, self.kept).await?;
        not_captured.retain(|name| !sent.exchange.captured.contains(name));
        Ok(sent)
    }
}

fn tally(summary: &mut RunSummary, step: &RunStep) {
    *match step.outcome {
        Outcome::Passed => &mut summary.passed,
        Outcome::Failed => &mut summary.failed,
        Outcome::Skipped => &mut summary.skipped,
    } += 1;
    for check in step.response.iter().flat_map(|response| &response.checks) {
        *match (check.skipped, check.passed) {
            (true, _) => &mut summary.checks_skipped,
            (_, true) => &mut summary.checks_passed,
            _ => &mut summary.checks_failed,
        } += 1;
    }
}
