//! The hosts that one agent may send to unasked, and how that changes while it is connected.

use echolot_proto::{Result, lock};
use echolot_request::{Draft, Scope};
use echolot_workspace::server_review;
use echolot_workspace::template::SecretUse;

use crate::connection::AgentConnection;
use crate::hosts::known::{destinations_of, named_origins};
use crate::hosts::rules::{KnownOrigin, SentSecret};
use crate::reviews::Reviews;
use crate::store::TrustStore;
use crate::store::authorship::{destination, workspace_key};

/// What the agent's connection knows of `origin`.
pub fn known_origin(agent: &AgentConnection, scope: &Scope, origin: &str) -> Result<KnownOrigin> {
    let mut hosts = lock(agent.known_hosts()?);
    // An address can be made of the keyring's secrets, so the files are gone through again once those can be read.
    if scope.stored.is_readable()
        && let Some(sources) = hosts.sources.take()
    {
        let mut at_connect = agent.at_connect.clone();
        at_connect.stored = scope.stored.clone();
        hosts.add_from(&at_connect, &sources)?;
        agent.keep_known_hosts(&hosts);
    }
    let allowed = hosts.allowed_at(origin, || agent.authority.trust.vouched(&workspace_key(scope), origin))?;
    Ok(KnownOrigin { origin: origin.to_owned(), environment: scope.slug().map(str::to_owned), allowed })
}

/// Every origin that the agent may send to without a `new-host` question, in order.
pub fn known_origins(agent: &AgentConnection, scope: &Scope) -> Result<Vec<String>> {
    let all = lock(agent.known_hosts()?).origins();
    let mut known = Vec::new();
    for origin in all {
        if known_origin(agent, scope, &origin)?.is_host() {
            known.push(origin);
        }
    }
    known.sort();
    Ok(known)
}

/// Looks up whether each secret comes from a capture that an agent wrote.
pub fn sent_secrets<'a>(
    trust: &TrustStore,
    scope: &Scope,
    origin: &str,
    secrets: &'a [SecretUse],
) -> Result<Vec<SentSecret<'a>>> {
    let key = workspace_key(scope);
    let mut sent = Vec::new();
    for secret in secrets {
        let mut agents_capture_is_vouched = None;
        if secret.issuer.as_deref() != Some(origin)
            && let Some(recipe) = scope.captures.recipe_of(secret, scope.slug())
            && trust.agents_texts(&key)?.contains(recipe)
        {
            let vouched = trust.vouched(&key, origin)?;
            agents_capture_is_vouched = Some(vouched.contains(&destination(scope, origin, recipe)));
        }
        sent.push(SentSecret { secret, agents_capture_is_vouched });
    }
    Ok(sent)
}

/// The protected environment that this origin belongs to, if no other knows it. Protection counts at once, so
/// an environment that is newer than the connection is looked at too.
pub fn protected_owner(scope: &Scope, known: &KnownOrigin) -> Option<String> {
    let is_protected = |slug: &String| {
        let mut environments = scope.workspace.environments.iter().map(|parsed| &parsed.value);
        environments.any(|environment| environment.slug == *slug && environment.protected)
    };
    if !known.environments().all(is_protected) {
        return None;
    }
    if let Some(slug) = known.environments().min() {
        return Some(slug.clone());
    }

    let names_origin = |scope: &Scope| named_origins(scope, &[]).iter().any(|named| named.origin == known.origin);
    let naming: Vec<_> = scope.without_call().in_each_environment().filter(names_origin).collect();
    if !naming.iter().all(Scope::is_protected) {
        return None;
    }
    naming.first()?.slug().map(str::to_owned)
}

/// Makes a plugin's host known to the agent if a person has reviewed the plugin as it is now, also if it came after the
/// agent connected.
pub fn adopt_if_reviewed(agent: &AgentConnection, scope: &Scope, draft: &Draft) -> Result<()> {
    let Some(mcp) = draft.mcp() else { return Ok(()) };
    if lock(&agent.known_plugins).get(&mcp.server.slug) == Some(&mcp.server.launch) {
        return Ok(());
    }
    let as_saved = scope.without_call();
    let Some(request) = draft.sketch(&as_saved) else { return Ok(()) };
    let destinations = destinations_of(&as_saved, &request);
    let mut hosts = lock(agent.known_hosts()?);

    if destinations.iter().all(|destination| hosts.has_unproposed(destination)) {
        lock(&agent.known_plugins).insert(mcp.server.slug.clone(), mcp.server.launch.clone());
    } else if Reviews::of(&agent.authority.home).has(&server_review(&scope.workspace, &mcp.server).digest) {
        hosts.add_unproposed(destinations);
        agent.keep_known_hosts(&hosts);
    }
    Ok(())
}
