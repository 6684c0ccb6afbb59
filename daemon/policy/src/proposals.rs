//! Notes what a tool writes into a workspace, so that the hosts which it leads to stay new until a person vouches.
//!
//! `agent` is the connection that writes, if one does. Once a person vouches for what it wrote, it need not reconnect.

use std::collections::HashSet;

use echolot_proto::{Result, lock};
use echolot_request::{Scope, recipe};
use echolot_workspace::model::Request;
use echolot_workspace::{SavedRequest, Workspace};

use crate::agent_hosts::known_origins;
use crate::authorship::Authored;
use crate::connection::AgentConnection;
use crate::hosts::known::{KnownHosts, destinations_of, each_sketch};
use crate::store::TrustStore;
use crate::store::authorship::{AllowedDestination, workspace_key};

/// Notes what is new in `saved` as an agent's. Call this before `saved` is written over `before`.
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
    // Requests are told apart by their URL, which survives a rename. So those that share it must keep their
    // destinations.
    let mut affected = scope.workspace.tree().requests;
    affected.retain(|other| other.request.value.url == request.url);
    affected.push(saved.clone());
    let mut proposed = HashSet::new();
    each_sketch(scope, &affected, |scope, request| proposed.extend(destinations_of(scope, &request)));

    let hosts_before = KnownHosts::find(trust, scope)?;
    for destination in proposed {
        let allowed = hosts_before.allowed_at(&destination.origin, || trust.vouched(&key, &destination.origin))?;
        let is_known = allowed.contains(&destination);
        trust.set_vouched(&key, &destination, is_known)?;
        if let Some(agent) = agent
            && !is_known
        {
            lock(agent.known_hosts()?).add_proposed([destination]);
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
    scope.open_keyring();
    let known = known_destinations(trust, scope)?;
    let texts: Vec<_> = authored.iter().map(Authored::text).collect();
    trust.note_authorship(&workspace_key(scope), &texts, &known)?;
    write()?;

    match agent {
        Some(agent) => propose_new_destinations(trust, agent, scope, &known),
        None => Ok(()),
    }
}

/// The destinations that count now: those of people's files, and the proposed ones that a person has vouched for.
fn known_destinations(trust: &TrustStore, scope: &Scope) -> Result<HashSet<AllowedDestination>> {
    let hosts = KnownHosts::find(trust, scope)?;
    let vouched = trust.all_vouched(&workspace_key(scope))?;
    let mut known = HashSet::new();
    for (destination, is_proposed) in hosts.entries() {
        if !is_proposed || vouched.contains(destination) {
            known.insert(destination.clone());
        }
    }
    Ok(known)
}

/// Gives the connection, as proposals, the destinations that the workspace has after a write beyond the `known` ones.
fn propose_new_destinations(
    trust: &TrustStore,
    agent: &AgentConnection,
    scope: &Scope,
    known: &HashSet<AllowedDestination>,
) -> Result<()> {
    // Asking what the connection knows completes its hosts with the keyring's secrets.
    known_origins(agent, scope)?;
    let mut scope_after = scope.clone();
    scope_after.workspace = Workspace::load(agent.root.clone()).into();
    let hosts_after = KnownHosts::find(trust, &scope_after)?;

    let mut hosts = lock(agent.known_hosts()?);
    for (destination, _) in hosts_after.entries() {
        if !known.contains(destination) {
            hosts.add_proposed([destination.clone()]);
        }
    }
    // The files as they were when the agent connected are not gone through again after it has written.
    hosts.sources = None;
    agent.keep_known_hosts(&hosts);
    Ok(())
}
