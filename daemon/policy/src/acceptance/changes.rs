//! What a write, a new secret, a review or an answer adds to a workspace's record.

use std::collections::{BTreeSet, HashMap, HashSet};

use echolot_auth::store::ItemKey;
use echolot_proto::Result;
use echolot_request::{ActorKind, Scope, callers_routes, origin_of, split_user};
use echolot_workspace::model::Server;

use super::acceptable::{Acceptable, host_mark};
use super::first_sight::{ensure_record, existing_record, is_guarded, key_of, prospective_record};
use super::origins::redactor_for_addresses;
use super::record::{Record, accept};
use super::survey::Survey;
use crate::store::TrustStore;

/// A change that a person is making with a command of their own. What it adds to the workspace is accepted.
pub struct OwnChange {
    /// What the files needed before. It is `None` where nothing could be left unaccepted.
    before: Option<Survey>,
}

impl OwnChange {
    /// Looks at the workspace before the change.
    pub fn begin(trust: &TrustStore, scope: &Scope) -> Result<Self> {
        let matters = is_guarded(trust, scope)? || !trust.records().proposed_hosts()?.is_empty();
        Ok(Self { before: matters.then(|| Survey::of(scope)) })
    }

    /// Accepts what the workspace in `scope` needs beyond what it needed before.
    pub fn finish(self, trust: &TrustStore, scope: &Scope) -> Result<()> {
        let Some(before) = self.before else {
            // The change may have stored the workspace's first secret.
            return if scope.stored.has_items() { ensure_record(trust, scope).map(drop) } else { Ok(()) };
        };
        let after = Survey::of(scope);
        let added = added_findings(&before, &after, existing_record(trust, scope)?.as_ref());
        let hosts: Vec<_> = added.iter().filter_map(Acceptable::origin).map(host_mark).collect();
        trust.records().withdraw_proposals(&hosts)?;
        if !is_guarded(trust, scope)? {
            return Ok(());
        }
        ensure_record(trust, scope)?;
        accept(trust, scope, &added)?;
        ensure_record(trust, scope)?.bind_new_secrets(scope, after.findings.keys())
    }
}

/// The findings that a change has added. A new environment repeats every request, so what waited in the old ones does
/// not count as added in that.
fn added_findings(before: &Survey, after: &Survey, record: Option<&Record>) -> Vec<Acceptable> {
    let waited = before.findings.keys().filter(|finding| !record.is_some_and(|record| record.accepts(finding)));
    let waited: HashSet<_> = waited.map(Acceptable::mark_in_any_environment).collect();
    let mut added: Vec<_> = after.findings.keys().filter(|finding| !before.findings.contains_key(finding)).collect();
    added.retain(|finding| !finding.needs_explicit_acceptance());
    added.retain(|finding| !waited.contains(&finding.mark_in_any_environment()));
    added.into_iter().cloned().collect()
}

/// Notes that an agent has written into the workspace. The hosts that now wait there get no first sight in a copy.
pub fn note_proposals(trust: &TrustStore, scope: &Scope) -> Result<()> {
    let Some(record) = existing_record(trust, scope)? else { return Ok(()) };
    let survey = Survey::of(scope);
    let waiting =
        survey.findings.keys().filter(|finding| matches!(finding, Acceptable::Host { .. }) && !record.accepts(finding));
    let marks: Vec<_> = waiting.map(Acceptable::mark_in_any_environment).collect();
    trust.records().propose(&marks)
}

/// Lets a new workspace have its first sight, also if another one lay in its folder before.
pub fn note_new_workspace(trust: &TrustStore, scope: &Scope) -> Result<()> {
    trust.records().forget_folder(&key_of(scope))
}

/// The origins that a workspace's files send a stored secret to, masked.
#[derive(Default)]
pub struct SecretOrigins {
    pub accepted: BTreeSet<String>,
    pub waiting: BTreeSet<String>,
}

/// Notes that a secret or a sign-in has been stored, which is a workspace's first sight, and says where the secret `key`
/// goes. `typed` is its value.
///
/// A person who stores one accepts their own proxy for it, and the host that the value itself names.
pub fn note_stored(
    trust: &TrustStore,
    scope: &Scope,
    key: Option<&ItemKey>,
    typed: Option<&str>,
) -> Result<SecretOrigins> {
    let record = ensure_record(trust, scope)?;
    let survey = Survey::of(scope);
    if scope.actor == ActorKind::Person {
        let is_named = |origin: &str| typed.is_some_and(|value| names_host(value, origin)) && !record.has_host(origin);
        let at_named_host = survey.findings.keys().filter(|finding| finding.origin().is_some_and(is_named));
        let mut accepted: Vec<_> = at_named_host.cloned().collect();
        accepted.extend(callers_routes(&scope.caller).into_iter().map(Acceptable::Route));
        accept(trust, scope, &accepted)?;
    }
    let record = ensure_record(trust, scope)?;
    record.bind_new_secrets(scope, survey.findings.keys())?;

    let redactor = redactor_for_addresses(scope)?;
    let mut origins = SecretOrigins::default();
    for finding in survey.findings.keys() {
        if let Acceptable::Value(value) = finding
            && key.is_some_and(|key| value.stored.as_ref() == Some(key))
        {
            let list = if record.accepts(finding) { &mut origins.accepted } else { &mut origins.waiting };
            list.insert(redactor.text(&value.origin));
        }
    }
    Ok(origins)
}

/// For each secret's name, the origins that it would go to if it were stored now.
pub fn origins_of_secrets(trust: &TrustStore, scope: &Scope) -> Result<HashMap<String, BTreeSet<String>>> {
    let record = prospective_record(trust, scope)?;
    let redactor = redactor_for_addresses(scope)?;
    let mut origins: HashMap<_, BTreeSet<_>> = HashMap::new();
    for finding in Survey::of(scope).findings.keys().filter(|finding| record.accepts(finding)) {
        if let Acceptable::Value(value) = finding {
            origins.entry(split_user(&value.name).0.to_owned()).or_default().insert(redactor.text(&value.origin));
        }
    }
    Ok(origins)
}

/// Takes back every origin, route and script that was accepted of a workspace. What holds agents back stays.
pub fn forget_accepted(trust: &TrustStore, scope: &Scope) -> Result<()> {
    let record = ensure_record(trust, scope)?;
    trust.records().clear_marks(&key_of(scope))?;
    record.close_all_destinations(scope)
}

/// Whether `value` is an address at `origin`, or the name of its host.
fn names_host(value: &str, origin: &str) -> bool {
    let value = value.trim();
    let with_schemes = [value.to_owned(), format!("https://{value}"), format!("http://{value}")];
    with_schemes.iter().any(|address| origin_of(address).as_deref() == Some(origin))
}

/// Accepts what it takes to connect to a server that a person has just reviewed.
pub fn accept_server(trust: &TrustStore, scope: &Scope, server: &Server) -> Result<()> {
    if existing_record(trust, scope)?.is_none() {
        return Ok(());
    }
    let file = Server::file_of(&server.slug);
    let survey = Survey::filtered(scope, &|site, found| {
        if site.request.is_none_or(|(saved, _)| saved.file != file) {
            found.clear();
        }
    });
    // A review shows the server's settings, and neither the way there nor any script.
    let is_shown = |finding: &Acceptable| matches!(finding, Acceptable::Host { .. } | Acceptable::Value(_));
    accept(trust, scope, &survey.findings.into_keys().filter(is_shown).collect::<Vec<_>>())
}

/// Accepts what a person has allowed for an agent's send, as far as the files ask for it. An address that the agent
/// only typed stays new.
pub fn accept_allowed(trust: &TrustStore, scope: &Scope, allowed: &[Acceptable]) -> Result<()> {
    let allowed_hosts: HashSet<_> =
        allowed.iter().filter(|need| matches!(need, Acceptable::Host { .. })).filter_map(Acceptable::origin).collect();
    // A flow's captures and the script that was shown need not be in the files.
    let is_lasting = |need: &&Acceptable| matches!(need, Acceptable::Captured { .. } | Acceptable::Script { .. });
    let mut accepted: Vec<_> = allowed.iter().filter(is_lasting).cloned().collect();
    for finding in Survey::of(scope).findings.into_keys() {
        let is_allowed_host =
            matches!(&finding, Acceptable::Host { origin, .. } if allowed_hosts.contains(origin.as_str()));
        if is_allowed_host || allowed.contains(&finding) {
            accepted.push(finding);
        }
    }
    accept(trust, scope, &accepted)
}
