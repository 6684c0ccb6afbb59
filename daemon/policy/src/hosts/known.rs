//! The destinations that a workspace has at one moment, found by going through its files.

use std::collections::{BTreeSet, HashMap, HashSet};

use echolot_http::OutgoingRequest;
use echolot_proto::Result;
use echolot_request::{Bearer, Draft, PreparedRequest, Scope, origin, origin_of, read_script, script_files};
use echolot_workspace::template::{Renderer, Syntax};
use echolot_workspace::{SavedRequest, Workspace};
use url::Url;

use crate::authorship::{wrote_any, wrote_request};
use crate::reviews::script_digest;
use crate::store::TrustStore;
use crate::store::authorship::{AgentsTexts, AllowedDestination, destination, workspace_key};

/// Stands for a variable in the reach of a token endpoint, which makes that no host to send requests to.
pub const OAUTH_CLIENT: &str = "an OAuth client's credentials";

/// A workspace's reach at one moment.
#[derive(Default)]
pub struct KnownHosts {
    /// By origin, and whether it is only proposed.
    reaches: HashMap<String, HashMap<AllowedDestination, bool>>,
    /// Kept while the keyring is yet to be opened, since an address can be made of its secrets.
    pub files: Option<SurveyedFiles>,
    /// The digest of each script.
    pub scripts: HashSet<String>,
}

/// What a survey is taken of.
pub struct SurveyedFiles {
    proposing: Vec<SavedRequest>,
    peoples: Vec<SavedRequest>,
    servers: Vec<String>,
    agents_texts: AgentsTexts,
}

impl KnownHosts {
    /// Of the requests, the variables and the MCP servers, in every environment. It learns the credentials that
    /// people have typed into those files on the way.
    pub fn take(trust: &TrustStore, scope: &Scope) -> Result<Self> {
        let agents_texts = trust.agents_texts(&workspace_key(scope))?;
        let (root, tree) = (&scope.workspace.root, scope.workspace.tree());
        let readable = script_files(&tree).into_iter().filter_map(|file| read_script(root, file).ok());
        let mut survey = Self::of(Vec::new(), readable.map(|script| script_digest(root, &script)).collect());
        let listings = scope.workspace.servers().into_iter().map(|server| Workspace::listing_of(&server.value));
        let requests = tree.requests.into_iter().chain(listings);
        let (proposing, peoples): (Vec<_>, Vec<_>) =
            requests.partition(|saved| wrote_request(&agents_texts, &scope.workspace, saved));
        let files = SurveyedFiles { proposing, peoples, servers: scope.workspace.server_urls(), agents_texts };
        survey.cover(scope, &files)?;
        survey.files = scope.stored.has_secrets().then_some(files);
        Ok(survey)
    }

    pub fn cover(&mut self, scope: &Scope, files: &SurveyedFiles) -> Result<()> {
        let mut credentials = Vec::new();
        each_sketch(scope, &files.proposing, |scope, request| self.add(reaches(scope, &request), true));
        each_sketch(scope, &files.peoples, |scope, request| {
            self.add(reaches(scope, &request), wrote_any(&files.agents_texts, scope, &request.variables));
            credentials.extend(request.credentials());
        });
        for scope in scope.without_call().in_each_environment() {
            for (origin, template, names) in named_origins(&scope, &files.servers) {
                let is_agents =
                    files.agents_texts.contains(&template) || wrote_any(&files.agents_texts, &scope, &names);
                self.add([destination(&scope, &origin, "")], is_agents);
            }
        }
        scope.redactor(&credentials).map(drop)
    }

    /// Each reach, and whether it is only proposed.
    pub fn entries(&self) -> Vec<(&AllowedDestination, &bool)> {
        self.reaches.values().flatten().collect()
    }

    pub fn of(entries: Vec<(AllowedDestination, bool)>, scripts: HashSet<String>) -> Self {
        let mut survey = Self { scripts, ..Self::default() };
        entries.into_iter().for_each(|(reach, is_proposed)| survey.add([reach], is_proposed));
        survey
    }

    pub fn add(&mut self, reaches: impl IntoIterator<Item = AllowedDestination>, is_proposed: bool) {
        for reach in reaches {
            *self.reaches.entry(reach.origin.clone()).or_default().entry(reach).or_insert(true) &= is_proposed;
        }
    }

    pub fn origins(&self) -> Vec<String> {
        self.reaches.keys().cloned().collect()
    }

    /// Whether a person's own files have this destination.
    pub fn has_unproposed(&self, destination: &AllowedDestination) -> bool {
        self.reaches.get(&destination.origin).and_then(|all| all.get(destination)) == Some(&false)
    }

    /// The destinations at `origin` that count. `vouched` is asked only if an agent has proposed one.
    pub fn allowed_at(
        &self,
        origin: &str,
        vouched: impl FnOnce() -> Result<HashSet<AllowedDestination>>,
    ) -> Result<HashSet<AllowedDestination>> {
        let Some(all) = self.reaches.get(origin) else { return Ok(HashSet::new()) };
        let has_proposals = all.values().any(|is_proposed| *is_proposed);
        let vouched = if has_proposals { vouched()? } else { HashSet::new() };
        let counting = all.iter().filter(|(destination, is_proposed)| !**is_proposed || vouched.contains(destination));
        Ok(counting.map(|(destination, _)| destination.clone()).collect())
    }
}

pub fn token_reach(scope: &Scope, request: &PreparedRequest) -> Option<AllowedDestination> {
    request.bearer.as_ref().and_then(Bearer::token_origin).map(|origin| destination(scope, &origin, OAUTH_CLIENT))
}

/// The URL's origin, and also the one that a `Host` header names, since a shared front end routes by that.
pub fn destinations(request: &OutgoingRequest) -> Vec<(String, Url)> {
    let hosts = request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host"));
    let named = hosts.filter_map(|host| Url::parse(&format!("{}://{}", request.url.scheme(), host.value.trim())).ok());
    [request.url.clone()].into_iter().chain(named).map(|url| (origin(&url), url)).collect()
}

/// Each usable request, as far as the files alone determine it, in each environment.
pub fn each_sketch(scope: &Scope, requests: &[SavedRequest], mut visit: impl FnMut(&Scope, PreparedRequest)) {
    let drafts: Vec<_> =
        requests.iter().filter_map(|saved| Draft::for_inspection(&scope.workspace, saved).ok()).collect();
    for scope in scope.without_call().in_each_environment() {
        for (draft, mut request) in drafts.iter().filter_map(|draft| Some((draft, draft.sketch(&scope)?))) {
            // A script's file stands for the secrets that it names, which may go where its request goes.
            request.variables.extend(draft.scripts.all().map(|script| script.file.clone()));
            visit(&scope, request);
        }
    }
}

pub fn reaches(scope: &Scope, request: &PreparedRequest) -> Vec<AllowedDestination> {
    let variables = || request.variables.iter().map(String::as_str).chain([""]);
    let destinations = destinations(&request.outgoing);
    let sent =
        destinations.iter().flat_map(|(origin, _)| variables().map(|variable| destination(scope, origin, variable)));
    sent.chain(token_reach(scope, request)).collect()
}

/// The origins in the scope's variables, and in `templates`, each with its template and the variables that it used.
pub fn named_origins(scope: &Scope, templates: &[String]) -> Vec<(String, String, BTreeSet<String>)> {
    let variables = scope.variables(None);
    let all = variables.names().map(|name| format!("{{{{{name}}}}}")).chain(templates.iter().cloned());
    let named = |template: String| {
        let mut renderer = Renderer::lenient(&variables);
        Some((origin_of(&renderer.render(&template, Syntax::Url).ok()?)?, template, renderer.names))
    };
    all.filter_map(named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_agent_proposed_counts_once_a_person_has_vouched_for_it() {
        let origin = "https://api.example.com";
        let token = AllowedDestination { origin: origin.into(), environment: String::new(), variable: "token".into() };
        for (proposals, is_vouched, counts) in [
            (&[false][..], false, true),
            (&[true], false, false),
            (&[true], true, true),
            (&[true, false], false, true),
            (&[false, true], false, true),
            (&[], true, false),
        ] {
            let entries = proposals.iter().map(|is_proposed| (token.clone(), *is_proposed)).collect();
            let vouched = || Ok(is_vouched.then(|| token.clone()).into_iter().collect());
            let allowed = KnownHosts::of(entries, HashSet::new()).allowed_at(origin, vouched).unwrap();
            assert_eq!(allowed.contains(&token), counts, "{proposals:?}, vouched: {is_vouched}");
        }
    }
}
