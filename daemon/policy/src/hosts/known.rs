//! The destinations that a workspace has at one moment, found by going through its files.

use std::collections::{BTreeSet, HashMap, HashSet};

use echolot_http::OutgoingRequest;
use echolot_proto::Result;
use echolot_request::{Bearer, Draft, PreparedRequest, Scope, origin, origin_of, read_script, script_files};
use echolot_workspace::template::{Renderer, Syntax};
use echolot_workspace::{SavedRequest, tool_listing_request};
use url::Url;

use crate::authorship::{wrote_any, wrote_request};
use crate::reviews::script_digest;
use crate::store::TrustStore;
use crate::store::authorship::{AgentsTexts, AllowedDestination, destination, workspace_key};

/// Takes the place of the variable in a token endpoint's destination, which makes that no host to send requests to.
pub const OAUTH_CLIENT: &str = "an OAuth client's credentials";

/// The destinations that a workspace has at one moment.
#[derive(Default)]
pub struct KnownHosts {
    /// The destinations at each origin, each with whether it is only proposed.
    by_origin: HashMap<String, HashMap<AllowedDestination, bool>>,
    /// What the destinations were found in. It is kept while the keyring is yet to be opened, since an address can be
    /// made of its secrets.
    pub sources: Option<HostSources>,
    /// The digest of each script.
    pub scripts: HashSet<String>,
}

/// The contents of a workspace's files that its destinations are found in.
pub struct HostSources {
    agents_requests: Vec<SavedRequest>,
    peoples_requests: Vec<SavedRequest>,
    /// The URL templates of the MCP servers.
    server_urls: Vec<String>,
    agents_texts: AgentsTexts,
}

impl KnownHosts {
    /// Finds the destinations of the requests, the variables and the MCP servers, in every environment.
    ///
    /// On the way, the workspace learns the credentials that people have typed into those files.
    pub fn find(trust: &TrustStore, scope: &Scope) -> Result<Self> {
        let workspace = &scope.workspace;
        let agents_texts = trust.agents_texts(&workspace_key(scope))?;
        let tree = workspace.tree();
        let mut hosts = Self::default();
        for file in script_files(&tree) {
            if let Ok(script) = read_script(&workspace.root, file) {
                hosts.scripts.insert(script_digest(&workspace.root, &script));
            }
        }

        let listings = workspace.servers().into_iter().map(|server| tool_listing_request(&server.value));
        let requests = tree.requests.into_iter().chain(listings);
        let (agents_requests, peoples_requests) =
            requests.partition(|saved| wrote_request(&agents_texts, workspace, saved));
        let server_urls = workspace.server_urls();
        let sources = HostSources { agents_requests, peoples_requests, server_urls, agents_texts };
        hosts.add_from(scope, &sources)?;
        if scope.stored.has_secrets() {
            hosts.sources = Some(sources);
        }
        Ok(hosts)
    }

    /// Adds the destinations that `sources` have with the values of `scope`.
    pub fn add_from(&mut self, scope: &Scope, sources: &HostSources) -> Result<()> {
        let agents_texts = &sources.agents_texts;
        each_sketch(scope, &sources.agents_requests, |scope, request| {
            self.add_proposed(destinations_of(scope, &request));
        });
        let mut credentials = Vec::new();
        each_sketch(scope, &sources.peoples_requests, |scope, request| {
            let is_proposed = wrote_any(agents_texts, scope, &request.variables);
            self.add(destinations_of(scope, &request), is_proposed);
            credentials.extend(request.credentials());
        });
        for scope in scope.without_call().in_each_environment() {
            for named in named_origins(&scope, &sources.server_urls) {
                let is_proposed =
                    agents_texts.contains(&named.template) || wrote_any(agents_texts, &scope, &named.variables);
                self.add([destination(&scope, &named.origin, "")], is_proposed);
            }
        }
        scope.redactor(&credentials)?;
        Ok(())
    }

    /// Each destination, and whether it is only proposed. A snapshot holds them in this form.
    pub fn entries(&self) -> Vec<(&AllowedDestination, bool)> {
        self.by_origin.values().flatten().map(|(destination, is_proposed)| (destination, *is_proposed)).collect()
    }

    /// Undoes [`Self::entries`].
    pub fn from_entries(entries: Vec<(AllowedDestination, bool)>, scripts: HashSet<String>) -> Self {
        let mut hosts = Self { scripts, ..Self::default() };
        for (destination, is_proposed) in entries {
            hosts.add([destination], is_proposed);
        }
        hosts
    }

    /// Adds destinations that count only once a person has vouched for them.
    pub fn add_proposed(&mut self, destinations: impl IntoIterator<Item = AllowedDestination>) {
        self.add(destinations, true);
    }

    /// Adds destinations that a person stands behind.
    pub fn add_unproposed(&mut self, destinations: impl IntoIterator<Item = AllowedDestination>) {
        self.add(destinations, false);
    }

    /// Adds destinations. One stays only proposed for as long as everything that added it proposed it.
    fn add(&mut self, destinations: impl IntoIterator<Item = AllowedDestination>, is_proposed: bool) {
        for destination in destinations {
            let at_origin = self.by_origin.entry(destination.origin.clone()).or_default();
            let is_only_proposed = at_origin.entry(destination).or_insert(true);
            *is_only_proposed &= is_proposed;
        }
    }

    /// Every origin that has a destination, be that only proposed.
    pub fn origins(&self) -> Vec<String> {
        self.by_origin.keys().cloned().collect()
    }

    /// Whether a person's own files have this destination.
    pub fn has_unproposed(&self, destination: &AllowedDestination) -> bool {
        let is_proposed = self.by_origin.get(&destination.origin).and_then(|at_origin| at_origin.get(destination));
        is_proposed == Some(&false)
    }

    /// The destinations at `origin` that count. `vouched` is asked only if an agent has proposed one.
    pub fn allowed_at(
        &self,
        origin: &str,
        vouched: impl FnOnce() -> Result<HashSet<AllowedDestination>>,
    ) -> Result<HashSet<AllowedDestination>> {
        let Some(at_origin) = self.by_origin.get(origin) else { return Ok(HashSet::new()) };
        let has_proposals = at_origin.values().any(|is_proposed| *is_proposed);
        let vouched = if has_proposals { vouched()? } else { HashSet::new() };
        let mut allowed = HashSet::new();
        for (destination, is_proposed) in at_origin {
            if !is_proposed || vouched.contains(destination) {
                allowed.insert(destination.clone());
            }
        }
        Ok(allowed)
    }
}

/// Every destination of a request: each origin that it goes to, each variable at each of those, and its token endpoint.
pub fn destinations_of(scope: &Scope, request: &PreparedRequest) -> Vec<AllowedDestination> {
    let mut destinations = Vec::new();
    for url in target_urls(&request.outgoing) {
        let origin = origin(&url);
        for variable in &request.variables {
            destinations.push(destination(scope, &origin, variable));
        }
        destinations.push(destination(scope, &origin, ""));
    }
    destinations.extend(token_destination(scope, request));
    destinations
}

/// Where the request's OAuth client sends its credentials, if it has one.
pub fn token_destination(scope: &Scope, request: &PreparedRequest) -> Option<AllowedDestination> {
    let origin = request.bearer.as_ref().and_then(Bearer::token_origin)?;
    Some(destination(scope, &origin, OAUTH_CLIENT))
}

/// The request's URL, and also one for each host that a `Host` header names, since a shared front end routes by that.
pub fn target_urls(request: &OutgoingRequest) -> Vec<Url> {
    let mut urls = vec![request.url.clone()];
    for header in request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host")) {
        if let Ok(url) = Url::parse(&format!("{}://{}", request.url.scheme(), header.value.trim())) {
            urls.push(url);
        }
    }
    urls
}

/// Visits each usable request, as far as the files alone determine it, in each environment.
pub fn each_sketch(scope: &Scope, requests: &[SavedRequest], mut visit: impl FnMut(&Scope, PreparedRequest)) {
    let drafts: Vec<_> =
        requests.iter().filter_map(|saved| Draft::for_inspection(&scope.workspace, saved).ok()).collect();
    for scope in scope.without_call().in_each_environment() {
        for draft in &drafts {
            let Some(mut request) = draft.sketch(&scope) else { continue };
            // A script's file stands for the secrets that it names, which may go where its request goes.
            request.variables.extend(draft.scripts.all().map(|script| script.file.clone()));
            visit(&scope, request);
        }
    }
}

/// An origin that a template renders to.
pub struct NamedOrigin {
    pub origin: String,
    template: String,
    /// The variables that the template used.
    variables: BTreeSet<String>,
}

/// The origins in the scope's variables, and those in `templates`.
pub fn named_origins(scope: &Scope, templates: &[String]) -> Vec<NamedOrigin> {
    let variables = scope.variables(None);
    let of_variables = variables.names().map(|name| format!("{{{{{name}}}}}"));
    let mut named = Vec::new();
    for template in of_variables.chain(templates.iter().cloned()) {
        let mut renderer = Renderer::lenient(&variables);
        if let Ok(url) = renderer.render(&template, Syntax::Url)
            && let Some(origin) = origin_of(&url)
        {
            named.push(NamedOrigin { origin, template, variables: renderer.names });
        }
    }
    named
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
            let vouched = || Ok(if is_vouched { HashSet::from([token.clone()]) } else { HashSet::new() });
            let allowed = KnownHosts::from_entries(entries, HashSet::new()).allowed_at(origin, vouched).unwrap();
            assert_eq!(allowed.contains(&token), counts, "{proposals:?}, vouched: {is_vouched}");
        }
    }
}
