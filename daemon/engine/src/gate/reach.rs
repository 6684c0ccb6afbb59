//! Where a workspace sends, and which variables it sends there. An agent may go that far without asking.

use std::collections::{HashMap, HashSet};

use echolot_history::Reach;
use echolot_http::Outgoing;
use echolot_proto::Result;
use echolot_workspace::template::{Renderer, SecretUse, Syntax};
use echolot_workspace::{Saved, Workspace};
use url::Url;

use crate::scope::Scope;
use crate::send::{Draft, Prepared, origin, origin_of};
use crate::{Agent, Engine, lock};

/// Reaches, by their origin.
#[derive(Default)]
pub(crate) struct Survey {
    by_origin: HashMap<String, HashSet<Reach>>,
    /// The credentials that were found written in the files.
    pub secrets: Vec<SecretUse>,
}

/// What is known of one origin, without what an agent wrote and no person has vouched for.
pub(super) struct Known(HashSet<Reach>);

impl Survey {
    /// Of the requests, the variables and the MCP servers, in every environment.
    pub fn of_workspace(scope: &Scope) -> Self {
        let mut survey = Self::of_requests(scope, &scope.workspace.tree().requests);
        let servers = scope.workspace.server_urls();
        for scope in scope.without_call().in_each_environment() {
            let variables = scope.variables(None);
            for template in variables.names().map(|name| format!("{{{{{name}}}}}")).chain(servers.iter().cloned()) {
                let url = Renderer::lenient(&variables).render(&template, Syntax::Url).unwrap_or_default();
                survey.extend(origin_of(&url).map(|origin| scope.reach(&origin, "")));
            }
        }
        survey
    }

    pub fn of_requests(scope: &Scope, requests: &[Saved]) -> Self {
        let mut survey = Self::default();
        let drafts: Vec<_> = requests.iter().filter_map(|saved| Draft::saved(scope, saved).ok()).collect();
        for scope in scope.without_call().in_each_environment() {
            for request in drafts.iter().filter_map(|draft| draft.sketch(&scope)) {
                survey.extend(reaches(&scope, &request));
                survey.secrets.extend(request.secrets.into_iter().filter(|secret| !secret.derived));
            }
        }
        survey
    }

    pub fn extend(&mut self, reaches: impl IntoIterator<Item = Reach>) {
        for reach in reaches {
            self.by_origin.entry(reach.origin.clone()).or_default().insert(reach);
        }
    }

    pub fn has(&self, reach: &Reach) -> bool {
        self.by_origin.get(&reach.origin).is_some_and(|reaches| reaches.contains(reach))
    }

    pub fn all(&self) -> impl Iterator<Item = &Reach> {
        self.by_origin.values().flatten()
    }
}

impl Agent {
    pub(super) fn known(&self, scope: &Scope, origin: &str) -> Result<Known> {
        let unvetted = self.engine.history.unvetted(&scope.key(), origin)?;
        let surveyed = lock(&self.survey).by_origin.get(origin).cloned().unwrap_or_default();
        Ok(Known(&surveyed - &unvetted))
    }

    pub(crate) fn known_origins(&self, scope: &Scope) -> Result<Vec<String>> {
        let mut origins: Vec<_> = lock(&self.survey).by_origin.keys().cloned().collect();
        origins.sort();
        let if_known =
            |origin: String| self.known(scope, &origin).map(|known| known.has_origin().then_some(origin)).transpose();
        origins.into_iter().filter_map(if_known).collect()
    }

    /// Call it before `saved` is written: whatever that adds to the workspace's reach waits for a person.
    pub(crate) fn note_written(&self, scope: &Scope, saved: &Saved) -> Result<()> {
        let (before, history, key) = (Survey::of_workspace(scope), &self.engine.history, scope.key());
        for reach in Survey::of_requests(scope, std::slice::from_ref(saved)).all() {
            if !before.has(reach) {
                history.mark_unvetted(&key, reach)?;
            }
            // Once vetted, it is known to this connection without reconnecting.
            if history.unvetted(&key, &reach.origin)?.contains(reach) {
                lock(&self.survey).extend([reach.clone()]);
            }
        }
        Ok(())
    }
}

impl Known {
    pub fn has(&self, reach: &Reach) -> bool {
        self.0.contains(reach)
    }

    pub fn has_origin(&self) -> bool {
        self.0.iter().any(|reach| reach.variable.is_empty())
    }

    /// The protected environment that this origin is known from, if it is known from no other.
    pub fn protected_owner(&self, workspace: &Workspace) -> Option<&str> {
        let is_protected =
            |slug: &str| workspace.environments.iter().any(|it| it.value.slug == slug && it.value.protected);
        let owners = self.0.iter().filter(|reach| reach.variable.is_empty()).map(|reach| reach.environment.as_str());
        owners.clone().min().filter(|_| owners.clone().all(is_protected))
    }
}

/// The URL's origin, and also the one that a `Host` header names, since a shared front end routes by that.
pub(super) fn destinations(request: &Outgoing) -> Vec<(String, Url)> {
    let hosts = request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host"));
    let named = hosts.filter_map(|host| Url::parse(&format!("{}://{}", request.url.scheme(), host.value.trim())).ok());
    [request.url.clone()].into_iter().chain(named).map(|url| (origin(&url), url)).collect()
}

fn reaches(scope: &Scope, request: &Prepared) -> Vec<Reach> {
    let variables = || request.variables.iter().map(String::as_str).chain([""]);
    let destinations = destinations(&request.outgoing);
    destinations.iter().flat_map(|(origin, _)| variables().map(|variable| scope.reach(origin, variable))).collect()
}

/// A person sent this request or approved its new host. If that cannot be recorded, they are only asked again.
pub(super) fn vet(engine: &Engine, scope: &Scope, request: &Prepared) {
    if let Err(cause) = reaches(scope, request).iter().try_for_each(|reach| engine.history.vet(&scope.key(), reach)) {
        tracing::warn!("A host could not be recorded as approved. {cause}");
    }
}
