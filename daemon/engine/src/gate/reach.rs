//! Where a workspace sends, and which variables it sends there. An agent may go that far without asking.
//!
//! Only people extend that reach. A request whose URL, headers, body or auth an agent wrote merely *proposes* its
//! reach, in whatever environment and however its template renders, and each part of that counts once a person has
//! vouched for it: by sending it, by approving it, or because it was known before the agent wrote.

use std::collections::{BTreeSet, HashMap, HashSet};

use echolot_history::{AgentsTexts, Reach};
use echolot_http::Outgoing;
use echolot_proto::Result;
use echolot_workspace::model::Request;
use echolot_workspace::template::{Renderer, SecretUse, Syntax};
use echolot_workspace::{Saved, Workspace};
use url::Url;

use crate::authorship::{wrote_any, wrote_request};
use crate::captures::recipe;
use crate::scope::Scope;
use crate::send::scripts::{self, split_user};
use crate::send::{Bearer, Draft, Prepared, origin, origin_of};
use crate::{Agent, Engine, lock};

/// Stands for a variable in the reach of a token endpoint, which makes that no host to send requests to.
const OAUTH_CLIENT: &str = "an OAuth client's credentials";

/// A workspace's reach at one moment.
#[derive(Default)]
pub(crate) struct Survey {
    /// By origin, and whether it is only proposed.
    reaches: HashMap<String, HashMap<Reach, bool>>,
    /// Kept while the keyring is yet to be opened, since an address can be made of its secrets.
    files: Option<Files>,
    /// The digest of each script.
    pub scripts: HashSet<String>,
}

/// What a survey is taken of.
struct Files {
    proposing: Vec<Saved>,
    peoples: Vec<Saved>,
    servers: Vec<String>,
    agents_texts: AgentsTexts,
}

/// What is known of one origin.
pub(super) struct Known<'a> {
    engine: &'a Engine,
    scope: &'a Scope,
    origin: &'a str,
    reaches: HashSet<Reach>,
}

impl Survey {
    /// Of the requests, the variables and the MCP servers, in every environment. It learns the credentials that
    /// people have typed into those files on the way.
    pub fn take(engine: &Engine, scope: &Scope) -> Result<Self> {
        let agents_texts = engine.history.agents_texts(&scope.key())?;
        let (root, tree) = (&scope.workspace.root, scope.workspace.tree());
        let readable = scripts::all_files(&tree).into_iter().filter_map(|file| scripts::read(root, file).ok());
        let mut survey = Self::of(Vec::new(), readable.map(|script| scripts::digest(root, &script)).collect());
        let listings = scope.workspace.servers().into_iter().map(|server| Workspace::listing_of(&server.value));
        let requests = tree.requests.into_iter().chain(listings);
        let (proposing, peoples): (Vec<_>, Vec<_>) =
            requests.partition(|saved| wrote_request(&agents_texts, &scope.workspace, saved));
        let files = Files { proposing, peoples, servers: scope.workspace.server_urls(), agents_texts };
        survey.cover(scope, &files)?;
        survey.files = scope.stored.has_secrets().then_some(files);
        Ok(survey)
    }

    fn cover(&mut self, scope: &Scope, files: &Files) -> Result<()> {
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
                self.add([scope.reach(&origin, "")], is_agents);
            }
        }
        scope.redactor(&credentials).map(drop)
    }

    /// Each reach, and whether it is only proposed.
    pub fn entries(&self) -> Vec<(&Reach, &bool)> {
        self.reaches.values().flatten().collect()
    }

    pub fn of(entries: Vec<(Reach, bool)>, scripts: HashSet<String>) -> Self {
        let mut survey = Self { scripts, ..Self::default() };
        entries.into_iter().for_each(|(reach, is_proposed)| survey.add([reach], is_proposed));
        survey
    }

    fn add(&mut self, reaches: impl IntoIterator<Item = Reach>, is_proposed: bool) {
        for reach in reaches {
            *self.reaches.entry(reach.origin.clone()).or_default().entry(reach).or_insert(true) &= is_proposed;
        }
    }

    fn known<'a>(&self, engine: &'a Engine, scope: &'a Scope, origin: &'a str) -> Result<Known<'a>> {
        let all = || self.reaches.get(origin).into_iter().flatten();
        let has_proposals = all().any(|(_, is_proposed)| *is_proposed);
        let vouched = if has_proposals { engine.history.vouched(&scope.key(), origin)? } else { HashSet::new() };
        let counting = all().filter(|(reach, is_proposed)| !**is_proposed || vouched.contains(reach));
        Ok(Known { engine, scope, origin, reaches: counting.map(|(reach, _)| reach.clone()).collect() })
    }
}

impl Agent {
    pub(super) fn known<'a>(&'a self, scope: &'a Scope, origin: &'a str) -> Result<Known<'a>> {
        let mut survey = lock(self.survey()?);
        if let Some(files) = survey.files.take_if(|_| scope.stored.is_readable()) {
            let mut at_connect = self.at_connect.clone();
            at_connect.stored = scope.stored.clone();
            survey.cover(&at_connect, &files)?;
            self.keep_survey(&survey);
        }
        survey.known(&self.engine, scope, origin)
    }

    pub(crate) fn known_origins(&self, scope: &Scope) -> Result<Vec<String>> {
        let mut known = Vec::new();
        let all: Vec<_> = lock(self.survey()?).reaches.keys().cloned().collect();
        for origin in all {
            known.extend(self.known(scope, &origin)?.has_origin().then(|| origin.clone()));
        }
        known.sort();
        Ok(known)
    }

    /// A plugin that a person has reviewed as it is now is known, also if it came after this agent.
    pub(crate) fn adopt_if_reviewed(&self, scope: &Scope, draft: &Draft) -> Result<()> {
        let Some(mcp) = &draft.mcp else { return Ok(()) };
        if lock(&self.known_plugins).get(&mcp.server.slug) == Some(&mcp.server.launch) {
            return Ok(());
        }
        let as_saved = scope.without_call();
        let Some(request) = draft.sketch(&as_saved) else { return Ok(()) };
        let (reaches, mut survey) = (reaches(&as_saved, &request), lock(self.survey()?));
        let is_known = |reach: &Reach| survey.reaches.get(&reach.origin).and_then(|all| all.get(reach)) == Some(&false);
        if reaches.iter().all(is_known) {
            lock(&self.known_plugins).insert(mcp.server.slug.clone(), mcp.server.launch.clone());
        } else if scope.reviews.has(&scope.workspace.review(&mcp.server).digest) {
            survey.add(reaches, false);
            self.keep_survey(&survey);
        }
        Ok(())
    }

    /// Call it before `saved` is written over `before`.
    pub(crate) fn note_written(&self, scope: &Scope, saved: &Saved, before: &Request) -> Result<()> {
        let (history, key, request) = (&self.engine.history, scope.key(), &saved.request.value);
        let old_recipes: Vec<_> = before.captures.iter().map(recipe).collect();
        for new in request.captures.iter().map(recipe).filter(|recipe| !old_recipes.contains(recipe)) {
            history.add_agents_text(&key, &new)?;
        }
        if request.templates().eq(before.templates()) && request.auth == before.auth {
            return Ok(());
        }
        scope.open_keyring();
        // Requests are told apart by their URL, which survives a rename. So those that share it must keep their reach.
        let mut affected = scope.workspace.tree().requests;
        affected.retain(|other| other.request.value.url == request.url);
        affected.push(saved.clone());
        let mut proposed = HashSet::new();
        each_sketch(scope, &affected, |scope, request| proposed.extend(reaches(scope, &request)));

        let now = Survey::take(&self.engine, scope)?;
        for reach in proposed {
            let is_known = now.known(&self.engine, scope, &reach.origin)?.reaches.contains(&reach);
            history.set_vouched(&key, &reach, is_known)?;
            // Once a person vouches for it, this connection need not reconnect.
            lock(self.survey()?).add((!is_known).then_some(reach), true);
        }
        self.keep_survey(&lock(self.survey()?));
        history.add_agents_text(&key, &request.url)
    }
}

impl Known<'_> {
    pub fn has_origin(&self) -> bool {
        self.reaches.iter().any(|reach| reach.variable.is_empty())
    }

    pub fn issues_tokens(&self) -> bool {
        self.reaches.contains(&self.scope.reach(self.origin, OAUTH_CLIENT))
    }

    pub fn may_receive(&self, secret: &SecretUse) -> Result<bool> {
        if secret.issuer.as_deref() == Some(self.origin) {
            return Ok(true);
        }
        // An agent can capture any secret under any name, so there the name proves nothing.
        let (history, key) = (&self.engine.history, self.scope.key());
        let (name, script) = split_user(&secret.name);
        match self.scope.captures.recipe_of(secret, self.scope.slug()) {
            Some(recipe) if history.agents_texts(&key)?.contains(recipe) => {
                Ok(history.vouched(&key, self.origin)?.contains(&self.scope.reach(self.origin, recipe)))
            }
            _ => {
                Ok(script.into_iter().chain([name]).any(|it| self.reaches.contains(&self.scope.reach(self.origin, it))))
            }
        }
    }

    /// The protected environment that this origin belongs to, if no other knows it. Protection counts at once, so
    /// an environment that is newer than the connection is looked at too.
    pub fn protected_owner(&self) -> Option<String> {
        let environments = &self.scope.workspace.environments;
        let is_protected = |slug: &&String| environments.iter().any(|it| it.value.slug == **slug && it.value.protected);
        let owners = self.reaches.iter().filter(|reach| reach.variable.is_empty()).map(|reach| &reach.environment);
        if !owners.clone().all(|slug| is_protected(&slug)) {
            return None;
        }
        owners.min().cloned().or_else(|| {
            let as_saved = self.scope.without_call();
            let naming = as_saved
                .in_each_environment()
                .filter(|it| named_origins(it, &[]).iter().any(|(it, ..)| it == self.origin));
            let naming: Vec<_> = naming.collect();
            naming.first()?.slug().filter(|_| naming.iter().all(Scope::is_protected)).map(str::to_owned)
        })
    }
}

/// A person sent this request or approved its new host. That vouches for its origin and for the secrets that were
/// really in it. If it cannot be recorded, they are only asked again.
pub(super) fn vouch(engine: &Engine, scope: &Scope, request: &Prepared) {
    let names = request.secrets.iter().flat_map(|secret| {
        let (name, script) = split_user(&secret.name);
        [script.or(Some(name)), scope.captures.recipe_of(secret, scope.slug())]
    });
    let variables: HashSet<_> = names.flatten().chain([""]).collect();
    let destinations = destinations(&request.outgoing);
    let sent = destinations.iter().flat_map(|(origin, _)| variables.iter().map(|name| scope.reach(origin, name)));
    let new: Vec<_> =
        sent.chain(token_reach(scope, request)).filter(|it| lock(&scope.vouched).insert(it.clone())).collect();
    if let Err(cause) = engine.history.vouch(&scope.key(), new) {
        tracing::warn!("A host could not be recorded as approved. {cause}");
    }
}

fn token_reach(scope: &Scope, request: &Prepared) -> Option<Reach> {
    request.bearer.as_ref().and_then(Bearer::token_origin).map(|origin| scope.reach(&origin, OAUTH_CLIENT))
}

/// The URL's origin, and also the one that a `Host` header names, since a shared front end routes by that.
pub(super) fn destinations(request: &Outgoing) -> Vec<(String, Url)> {
    let hosts = request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host"));
    let named = hosts.filter_map(|host| Url::parse(&format!("{}://{}", request.url.scheme(), host.value.trim())).ok());
    [request.url.clone()].into_iter().chain(named).map(|url| (origin(&url), url)).collect()
}

/// Each usable request, as far as the files alone determine it, in each environment.
fn each_sketch(scope: &Scope, requests: &[Saved], mut visit: impl FnMut(&Scope, Prepared)) {
    let drafts: Vec<_> = requests.iter().filter_map(|saved| Draft::for_inspection(scope, saved).ok()).collect();
    for scope in scope.without_call().in_each_environment() {
        for (draft, mut request) in drafts.iter().filter_map(|draft| Some((draft, draft.sketch(&scope)?))) {
            // A script's file stands for the secrets that it names, which may go where its request goes.
            request.variables.extend(draft.scripts.all().map(|script| script.file.clone()));
            visit(&scope, request);
        }
    }
}

fn reaches(scope: &Scope, request: &Prepared) -> Vec<Reach> {
    let variables = || request.variables.iter().map(String::as_str).chain([""]);
    let destinations = destinations(&request.outgoing);
    let sent = destinations.iter().flat_map(|(origin, _)| variables().map(|variable| scope.reach(origin, variable)));
    sent.chain(token_reach(scope, request)).collect()
}

/// The origins in the scope's variables, and in `templates`, each with its template and the variables that it used.
fn named_origins(scope: &Scope, templates: &[String]) -> Vec<(String, String, BTreeSet<String>)> {
    let variables = scope.variables(None);
    let all = variables.names().map(|name| format!("{{{{{name}}}}}")).chain(templates.iter().cloned());
    let named = |template: String| {
        let mut renderer = Renderer::lenient(&variables);
        Some((origin_of(&renderer.render(&template, Syntax::Url).ok()?)?, template, renderer.names))
    };
    all.filter_map(named).collect()
}
