//! The hosts that one agent may reach unasked, and how that changes while it is connected.

use echolot_proto::{Result, lock};
use echolot_request::{Draft, Scope};
use echolot_workspace::template::SecretUse;

use crate::connection::AgentConnection;
use crate::hosts::known::{named_origins, reaches};
use crate::hosts::rules::{KnownOrigin, SentSecret};
use crate::reviews::Reviews;
use crate::store::TrustStore;
use crate::store::authorship::{destination, workspace_key};

/// What the agent's connection knows of `origin`.
pub fn known_origin(agent: &AgentConnection, scope: &Scope, origin: &str) -> Result<KnownOrigin> {
    let mut hosts = lock(agent.known_hosts()?);
    // An address can be made of the keyring's secrets, so the files are gone through again once those can be read.
    if let Some(files) = hosts.files.take_if(|_| scope.stored.is_readable()) {
        let mut at_connect = agent.at_connect.clone();
        at_connect.stored = scope.stored.clone();
        hosts.cover(&at_connect, &files)?;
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
            agents_capture_is_vouched =
                Some(trust.vouched(&key, origin)?.contains(&destination(scope, origin, recipe)));
        }
        sent.push(SentSecret { secret, agents_capture_is_vouched });
    }
    Ok(sent)
}

/// The protected environment that this origin belongs to, if no other knows it. Protection counts at once, so
/// an environment that is newer than the connection is looked at too.
pub fn protected_owner(scope: &Scope, known: &KnownOrigin) -> Option<String> {
    let environments = &scope.workspace.environments;
    let is_protected = |slug: &&String| environments.iter().any(|it| it.value.slug == **slug && it.value.protected);

    if !known.environments().all(|slug| is_protected(&slug)) {
        return None;
    }
    known.environments().min().cloned().or_else(|| {
        let as_saved = scope.without_call();
        let naming = as_saved
            .in_each_environment()
            .filter(|it| named_origins(it, &[]).iter().any(|(it, ..)| *it == known.origin));
        let naming: Vec<_> = naming.collect();
        naming.first()?.slug().filter(|_| naming.iter().all(Scope::is_protected)).map(str::to_owned)
    })
}

/// A plugin that a person has reviewed as it is now is known, also if it came after this agent.
pub fn adopt_if_reviewed(agent: &AgentConnection, scope: &Scope, draft: &Draft) -> Result<()> {
    let Some(mcp) = draft.mcp() else { return Ok(()) };
    if lock(&agent.known_plugins).get(&mcp.server.slug) == Some(&mcp.server.launch) {
        return Ok(());
    }
    let as_saved = scope.without_call();
    let Some(request) = draft.sketch(&as_saved) else { return Ok(()) };
    let (reaches, mut survey) = (reaches(&as_saved, &request), lock(agent.known_hosts()?));

    if reaches.iter().all(|destination| survey.has_unproposed(destination)) {
        lock(&agent.known_plugins).insert(mcp.server.slug.clone(), mcp.server.launch.clone());
    } else if Reviews::of(&agent.authority.home).has(&scope.workspace.review(&mcp.server).digest) {
        survey.add(reaches, false);
        agent.keep_known_hosts(&survey);
    }
    Ok(())
}
