//! A run's requests as far as they can be known before any is sent.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_request::{Captured, Draft, PreparedRequest, Scope, assigned_names};
use echolot_script::{Script, VariableLevel};
use echolot_workspace::template::variable_names;

/// Prepares the requests in their order. What earlier ones will capture or set stays as `{{name}}` in later ones.
pub struct Forecast {
    scope: Scope,
    pending: BTreeSet<String>,
    /// The variables that URLs start with. Without its host a request could not be shown, so these keep their values.
    hosts: BTreeSet<String>,
}

pub struct Foreseen {
    pub request: PreparedRequest,
    /// No capture or script of the run will change it.
    pub is_exact: bool,
}

impl Forecast {
    pub fn new(scope: Scope, drafts: &[Result<Draft>]) -> Self {
        let hosts = drafts.iter().flatten().filter_map(host_variable).map(str::to_owned).collect();
        Self { scope, pending: BTreeSet::new(), hosts }
    }

    pub fn next(&mut self, draft: &Draft) -> Result<Foreseen> {
        self.expect_values_from(&draft.scripts.pre);
        let foreseen = draft.prepare(&self.scope).map(|request| {
            let is_exact = request.variables.is_disjoint(&self.pending) && draft.scripts.pre.is_empty();
            Foreseen { request, is_exact }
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
                    self.expect(Captured {
                        scripted: None,
                        ..self.scope.set_by_script(VariableLevel::Local, name, &script.file)
                    });
                }
            }
        }
    }

    fn expect(&mut self, pending: Captured) {
        self.pending.insert(pending.variable.clone());
        self.scope.captures.keep(&[pending]);
    }
}

fn host_variable(draft: &Draft) -> Option<&str> {
    let url = &draft.request.url;
    let start = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).split(['/', '?']).next()?;
    variable_names(start).ok()?.first().copied()
}
