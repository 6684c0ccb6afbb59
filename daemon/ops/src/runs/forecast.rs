//! A run's requests as far as they can be known before any is sent.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_request::{Captured, Draft, PreparedRequest, Scope, assigned_names};
use echolot_script::{Script, VariableLevel};
use echolot_workspace::template::variable_names;

/// Prepares the requests in their order. What earlier ones will capture or set stays as `{{name}}` in later ones.
pub struct RunForecast {
    scope: Scope,
    /// The variables that the requests so far will capture or set.
    pending: BTreeSet<String>,
    /// The variables that URLs start with. Without its host a request could not be shown, so these keep their values.
    hosts: BTreeSet<String>,
}

/// A request as it is expected to be sent.
pub struct ForeseenRequest {
    pub request: PreparedRequest,
    /// Whether no capture or script of the run will change the request.
    pub is_exact: bool,
}

impl RunForecast {
    pub fn new(scope: Scope, drafts: &[Result<Draft>]) -> Self {
        let hosts = drafts.iter().flatten().filter_map(host_variable).map(str::to_owned).collect();
        Self { scope, pending: BTreeSet::new(), hosts }
    }

    /// Prepares the next request, and notes what it will capture and set.
    pub fn next(&mut self, draft: &Draft) -> Result<ForeseenRequest> {
        self.expect_values_from(&draft.scripts.pre);
        let foreseen = draft.prepare(&self.scope).map(|request| {
            let is_exact = request.variables.is_disjoint(&self.pending) && draft.scripts.pre.is_empty();
            ForeseenRequest { request, is_exact }
        });
        let issuer = foreseen.as_ref().ok().map(|foreseen| foreseen.request.origin());
        for capture in &draft.request.captures {
            self.expect(self.scope.captured(capture, None, issuer.clone()));
        }
        self.expect_values_from(&draft.scripts.test);
        foreseen
    }

    fn expect_values_from(&mut self, scripts: &[Script]) {
        for script in scripts {
            for name in assigned_names(script) {
                if !self.hosts.contains(name) {
                    let assigned = self.scope.set_by_script(VariableLevel::Local, name, &script.file);
                    self.expect(Captured { scripted: None, ..assigned });
                }
            }
        }
    }

    fn expect(&mut self, pending: Captured) {
        self.pending.insert(pending.variable.clone());
        self.scope.captures.keep(&[pending]);
    }
}

/// Returns the first variable in the host of a request's URL.
fn host_variable(draft: &Draft) -> Option<&str> {
    let url = draft.request.url.as_str();
    let without_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let host = without_scheme.split(['/', '?']).next()?;
    variable_names(host).ok()?.first().copied()
}
