//! Which requests a run has, and which of them it leaves out.

use std::collections::BTreeMap;

use echolot_proto::run::{Outcome, RunStep};
use echolot_proto::text::count;
use echolot_proto::{Code, Error, Result};
use echolot_request::{ActorKind, Draft, ExampleUse, Scope};
use echolot_workspace::SavedRequest;

/// A run's requests in their order.
pub struct RunSelection {
    pub requests: Vec<SavedRequest>,
    /// The draft of each request. The error of one that is left out has the code `Skipped`.
    pub drafts: Vec<Result<Draft>>,
    /// Whether the caller gave each request's own path, and not just that of a folder around it.
    named: Vec<bool>,
}

impl RunSelection {
    /// Selects the requests at or under `paths`, or with none those of the whole workspace.
    pub fn of(scope: &Scope, paths: &[String]) -> Result<Self> {
        let requests = scope.workspace.select(paths)?;
        if requests.is_empty() {
            return Err(Error::new(Code::NotFound, "There are no requests to run.")
                .hint("A request is a file under requests/ that ends in .req.toml."));
        }
        let named: Vec<_> = requests.iter().map(|saved| scope.workspace.is_named_by(paths, saved)).collect();
        let drafts = requests
            .iter()
            .zip(&named)
            .map(|(saved, is_named)| draft_unless_left_out(scope, saved, *is_named))
            .collect();
        Ok(Self { requests, drafts, named })
    }

    /// Returns the drafts of the requests that are neither broken nor left out.
    pub fn sendable(&self) -> Vec<&Draft> {
        self.drafts.iter().flatten().collect()
    }

    /// Refuses a run with `--examples` that goes to several servers. That option is meant for a mock, and an operation
    /// with a server of its own would still get its example for real.
    pub fn ensure_examples_go_to_one_origin(&self, scope: &Scope) -> Result<()> {
        if scope.examples != ExampleUse::Always {
            return Ok(());
        }
        let imported: Vec<_> = self.drafts.iter().flatten().filter(|draft| draft.is_untouched_import).collect();
        let origins: BTreeMap<_, _> =
            imported.iter().filter_map(|draft| Some((draft.origin(scope)?, draft.base_template()))).collect();
        if origins.len() < 2 || imported.iter().all(|draft| draft.request.only_reads()) {
            return Ok(());
        }
        let named: Vec<_> = origins.iter().map(|(origin, template)| format!("{origin} (`{template}`)")).collect();
        let message = format!("The examples would go to more than one server: {}.", named.join(", "));
        Err(Error::usage(scope.known_redactor().text(&message))
            .hint("Nothing was sent. Point each variable at your mock with --var, or run one part with --folder."))
    }

    /// Returns the step of a request before anything has happened to it.
    pub fn blank_step(&self, index: usize, scope: &Scope, iteration: u32, iterations: u32) -> RunStep {
        let saved = &self.requests[index];
        RunStep {
            path: saved.path.clone(),
            name: scope.known_redactor().text(&saved.request.value.name),
            iteration: (iterations > 1).then_some(iteration + 1),
            total: self.requests.len() * iterations as usize,
            retries: 0,
            outcome: Outcome::Skipped,
            response: None,
            error: None,
            request: None,
        }
    }

    /// Says whether the error of the request at `index` fails it, or only skips it.
    pub fn outcome_of_error(&self, index: usize, error: &Error) -> Outcome {
        // A kind that Echolot cannot send would fail every run of its folder, so only naming it fails.
        let is_passed_over = !self.requests[index].request.value.kind.is_supported() && !self.named[index];
        if is_passed_over || error.code == Code::Skipped { Outcome::Skipped } else { Outcome::Failed }
    }

    /// Says how to send the requests that are left out, if there are any.
    pub fn left_out_warning(&self, scope: &Scope) -> Option<String> {
        let is_left_out = |draft: &&Result<Draft>| draft.as_ref().is_err_and(|error| error.code == Code::Skipped);
        let left_out = self.drafts.iter().filter(is_left_out).count();
        if left_out == 0 {
            return None;
        }
        let remedy = if scope.actor == ActorKind::Person {
            "Edit one, or name it with --folder. --examples sends them all, as to a mock."
        } else {
            "To send one, give its own path and its values."
        };
        let nothing = if left_out == self.drafts.len() { " That left nothing to send." } else { "" };
        let operations = count(left_out, "imported operation");
        Some(format!("The run left out {operations} that would change data.{nothing} {remedy}"))
    }
}

/// Drafts a request, but leaves out an imported one that would change data and that nobody has edited or named.
fn draft_unless_left_out(scope: &Scope, saved: &SavedRequest, is_named: bool) -> Result<Draft> {
    let draft = Draft::saved(&scope.workspace, saved)?;
    let is_meant = is_named || !draft.is_untouched_import || scope.examples == ExampleUse::Always;
    if is_meant || draft.request.only_reads() {
        return Ok(draft);
    }
    let method = &draft.request.method;
    Err(Error::new(Code::Skipped, format!("Nobody has edited or named this imported {method}.")))
}
