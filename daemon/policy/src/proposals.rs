//! Notes what a tool writes into a workspace, so that the hosts which it leads to stay new until a person vouches for them.
//!
//! `agent` is the connection that writes, if one does. Once a person vouches for what it wrote, it need not reconnect.

use std::collections::HashSet;

use echolot_proto::{Result, lock};
use echolot_request::{Scope, recipe};
use echolot_workspace::model::Request;
use echolot_workspace::{SavedRequest, Workspace};

use crate::authorship::Authored;
use crate::connection::AgentConnection;
use crate::hosts::known::{KnownHosts, each_sketch, reaches};
use crate::reach::known_origins;
use crate::store::TrustStore;
use crate::store::authorship::{AllowedDestination, workspace_key};

/// Call it before `saved` is written over `before`.
pub fn note_written(
    trust: &TrustStore,
    agent: Option<&AgentConnection>,
    scope: &Scope,
    saved: &SavedRequest,
    before: &Request,
) -> Result<()> {
    let key = workspace_key(scope);
    let request = &saved.request.value;
    let old_recipes: Vec<_> = before.captures.iter().map(recipe).collect();
    for new in request.captures.iter().map(recipe).filter(|recipe| !old_recipes.contains(recipe)) {
        trust.add_agents_text(&key, &new)?;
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

    let now = KnownHosts::take(trust, scope)?;
    for reach in proposed {
        let is_known = now.allowed_at(&reach.origin, || trust.vouched(&key, &reach.origin))?.contains(&reach);
        trust.set_vouched(&key, &reach, is_known)?;
        if let Some(agent) = agent
            && !is_known
        {
            lock(agent.known_hosts()?).add([reach], true);
        }
    }
    if let Some(agent) = agent {
        agent.keep_known_hosts(&lock(agent.known_hosts()?));
    }
    trust.add_agents_text(&key, &request.url)
}

/// Runs `write`, after which `authored` is the agent's. What was known before stays known, and nothing else is.
pub fn write_as_author(
    trust: &TrustStore,
    agent: Option<&AgentConnection>,
    scope: &Scope,
    authored: &[Authored],
    write: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if authored.is_empty() {
        return write();
    }
    let key = workspace_key(scope);
    scope.open_keyring();
    let (before, vouched) = (KnownHosts::take(trust, scope)?, trust.all_vouched(&key)?);
    let known = before.entries().into_iter().filter(|(reach, is_proposed)| !**is_proposed || vouched.contains(*reach));
    let known: HashSet<AllowedDestination> = known.map(|(reach, _)| reach.clone()).collect();
    trust.note_authorship(&key, &authored.iter().map(Authored::text).collect::<Vec<_>>(), &known)?;
    write()?;

    let Some(agent) = agent else { return Ok(()) };
    // Asking what the connection knows completes its hosts with the keyring's secrets.
    known_origins(agent, scope)?;
    let mut after = scope.clone();
    after.workspace = Workspace::load(agent.root.clone()).into();
    let (after, mut survey) = (KnownHosts::take(trust, &after)?, lock(agent.known_hosts()?));
    let new = after.entries().into_iter().filter(|(reach, _)| !known.contains(*reach)).map(|(reach, _)| (reach, &true));
    let all = survey.entries().into_iter().chain(new).map(|(reach, is_proposed)| (reach.clone(), *is_proposed));
    *survey = KnownHosts::of(all.collect(), survey.scripts.clone());
    agent.keep_known_hosts(&survey);
    Ok(())
}
