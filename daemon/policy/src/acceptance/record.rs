//! What has been accepted of one workspace, and how that grows.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use echolot_auth::store::{ItemKey, SecretDestinations};
use echolot_proto::Result;
use echolot_request::Scope;

use super::acceptable::{Acceptable, ValueDestination, host_mark, host_mark_in};
use crate::digest::Fingerprint;
use crate::guards::Guards;
use crate::store::TrustStore;
use crate::store::records::{RecordKey, StoredRecord};

/// What had been accepted of one workspace at one moment.
///
/// Where a stored secret may go is kept beside that secret, and so outlasts the trust store.
pub struct Record {
    stored: Arc<StoredRecord>,
    destinations: Option<SecretDestinations>,
    /// The marks in `destinations`, which are read only if a stored secret is asked about.
    secrets_marks: OnceLock<BTreeSet<String>>,
}

impl Record {
    pub fn new(stored: Arc<StoredRecord>, scope: &Scope) -> Self {
        let destinations = Some(SecretDestinations::of(&scope.stored.secrets));
        Self { stored, destinations, secrets_marks: OnceLock::new() }
    }

    pub fn guards(&self) -> &Guards {
        &self.stored.guards
    }

    /// Whether this record started empty, because an earlier one was lost.
    pub fn is_lost(&self) -> bool {
        self.stored.is_lost
    }

    pub fn accepts(&self, acceptable: &Acceptable) -> bool {
        if let Acceptable::Value(ValueDestination { origin, name, stored: Some(key), .. }) = acceptable
            && self.is_bound(key)
        {
            return self.secrets_marks().contains(&destination_mark(key, name, origin));
        }
        acceptable.marks().iter().any(|mark| self.stored.marks.contains(mark))
    }

    pub fn has_host(&self, origin: &str) -> bool {
        self.stored.marks.contains(&host_mark(origin))
    }

    /// Whether the origin was accepted as a host of this environment. An empty slug stands for none.
    pub fn has_host_in(&self, origin: &str, environment: &str) -> bool {
        self.stored.marks.contains(&host_mark_in(origin, environment))
    }

    /// Gives each stored secret that has no destinations of its own those among `findings` which are accepted. Other
    /// origins that a copy of the workspace once had are then closed to it.
    pub fn bind_new_secrets<'a>(&self, scope: &Scope, findings: impl Iterator<Item = &'a Acceptable>) -> Result<()> {
        let mut marks: BTreeSet<_> = scope.stored.secret_keys().map(bound_mark).collect();
        for finding in findings {
            if let Acceptable::Value(ValueDestination { origin, name, stored: Some(key), .. }) = finding
                && !self.is_bound(key)
            {
                marks.insert(bound_mark(key));
                if self.accepts(finding) {
                    marks.insert(destination_mark(key, name, origin));
                }
            }
        }
        if marks.is_subset(self.secrets_marks()) {
            return Ok(());
        }
        SecretDestinations::of(&scope.stored.secrets).add(marks)
    }

    /// Leaves each stored secret with no origin to go to.
    pub fn close_all_destinations(&self, scope: &Scope) -> Result<()> {
        let Some(destinations) = &self.destinations else { return Ok(()) };
        destinations.replace(scope.stored.secret_keys().map(bound_mark).collect())
    }

    /// Whether a stored secret has destinations of its own. Until it has, it goes where its name may.
    fn is_bound(&self, key: &ItemKey) -> bool {
        self.secrets_marks().contains(&bound_mark(key))
    }

    fn secrets_marks(&self) -> &BTreeSet<String> {
        self.secrets_marks.get_or_init(|| self.destinations.as_ref().map(SecretDestinations::read).unwrap_or_default())
    }
}

/// Adds to the record of a workspace that has one.
pub fn accept(trust: &TrustStore, scope: &Scope, accepted: &[Acceptable]) -> Result<()> {
    if accepted.is_empty() {
        return Ok(());
    }
    let marks: Vec<_> = accepted.iter().flat_map(Acceptable::marks).collect();
    trust.records().add_marks(&RecordKey::of(&scope.workspace.root, &scope.workspace.manifest.value), &marks)?;

    let mut of_secrets = BTreeSet::new();
    for acceptable in accepted {
        if let Acceptable::Value(ValueDestination { origin, name, stored: Some(key), .. }) = acceptable {
            of_secrets.insert(destination_mark(key, name, origin));
        }
    }
    if of_secrets.is_empty() { Ok(()) } else { SecretDestinations::of(&scope.stored.secrets).add(of_secrets) }
}

/// The mark which says that a stored secret has destinations of its own.
fn bound_mark(key: &ItemKey) -> String {
    destination_mark(key, &key.name, "")
}

/// `name` is the secret's own, or the one under which a script reads it.
fn destination_mark(key: &ItemKey, name: &str, origin: &str) -> String {
    Fingerprint::of([key.environment.as_deref().unwrap_or_default(), name, origin]).to_string()
}

#[cfg(test)]
mod tests {
    use echolot_auth::store::ItemKind;

    use super::*;

    const ORIGIN: &str = "https://api.example.com";

    fn record(accepted: &[Acceptable], secrets_marks: &[String]) -> Record {
        let marks = accepted.iter().flat_map(Acceptable::marks).collect();
        let stored = Arc::new(StoredRecord { marks, guards: Guards::default(), is_lost: false });
        Record {
            stored,
            destinations: None,
            secrets_marks: OnceLock::from(BTreeSet::from_iter(secrets_marks.to_vec())),
        }
    }

    fn value(environment: &str, name: &str, is_shared: bool) -> ValueDestination {
        let origin = ORIGIN.to_owned();
        ValueDestination { origin, environment: environment.into(), name: name.into(), is_shared, stored: None }
    }

    #[test]
    fn a_host_is_accepted_for_every_environment_and_a_token_endpoint_is_none() {
        let host = |origin: &str, slug: &str| Acceptable::Host { origin: origin.into(), environment: slug.into() };
        for (accepted, counts) in [
            (host(ORIGIN, "dev"), true),
            (host(ORIGIN, "prod"), true),
            (host("http://api.example.com", "dev"), false),
            (Acceptable::Value(value("dev", "token", true)), false),
        ] {
            assert_eq!(
                record(std::slice::from_ref(&accepted), &[]).accepts(&host(ORIGIN, "dev")),
                counts,
                "{accepted:?}"
            );
        }
    }

    #[test]
    fn a_value_is_accepted_in_its_environment_and_in_those_that_share_it() {
        for (accepted, sent, counts) in [
            (value("dev", "token", false), value("dev", "token", false), true),
            (value("dev", "token", true), value("dev", "token", false), true),
            (value("dev", "token", true), value("test", "token", true), true),
            (value("dev", "token", true), value("prod", "token", false), false),
            (value("prod", "token", false), value("dev", "token", true), false),
            (value("dev", "other", true), value("dev", "token", true), false),
        ] {
            let record = record(&[Acceptable::Value(accepted.clone())], &[]);
            assert_eq!(record.accepts(&Acceptable::Value(sent.clone())), counts, "{sent:?} after {accepted:?}");
        }
    }

    #[test]
    fn a_stored_secrets_own_destinations_outrank_the_record() {
        let key = ItemKey::new(ItemKind::Secret, None, "token");
        let sent = Acceptable::Value(ValueDestination { stored: Some(key.clone()), ..value("dev", "token", true) });
        let by_name = [sent.clone()];
        for (accepted, secrets_marks, counts) in [
            (&by_name[..], vec![], true),
            (&by_name, vec![bound_mark(&key)], false),
            (&[], vec![bound_mark(&key), destination_mark(&key, "token", ORIGIN)], true),
            (&[], vec![bound_mark(&key), destination_mark(&key, "token", "https://other.example.com")], false),
            (&[], vec![], false),
        ] {
            assert_eq!(record(accepted, &secrets_marks).accepts(&sent), counts, "{secrets_marks:?}");
        }
    }
}
