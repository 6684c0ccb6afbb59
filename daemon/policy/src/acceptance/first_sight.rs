//! Finds a workspace's record, and makes one for a workspace that has none.
//!
//! A workspace is accepted as it stands when it is first seen, so that a first run asks nothing. That leaves out the
//! origins that an agent has proposed, every `unmask` and `only-reads`, and all of it if the state directory has lost an earlier record.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_proto::Result;
use echolot_request::{Scope, callers_routes};
use echolot_workspace::Root;

use super::acceptable::{Acceptable, host_mark};
use super::record::Record;
use super::released::ReleasedRecord;
use super::survey::Survey;
use crate::guards::Guards;
use crate::store::TrustStore;
use crate::store::records::{RecordKey, StoredRecord};

/// The workspace's record, if it has one.
pub fn existing_record(trust: &TrustStore, scope: &Scope) -> Result<Option<Record>> {
    let stored = trust.records().find(&key_of(scope))?;
    Ok(stored.map(|stored| Record::new(stored, scope)))
}

/// The workspace's record, which is made now if it has none.
pub fn ensure_record(trust: &TrustStore, scope: &Scope) -> Result<Record> {
    // Without its manifest, a workspace has no id to be known by.
    scope.workspace.manifest.usable()?;
    if let Some(record) = existing_record(trust, scope)? {
        return Ok(record);
    }
    blocking(|| {
        let (first, survey) = first_sight(trust, scope)?;
        let record = Record::new(trust.records().create(&key_of(scope), first)?, scope);
        record.bind_new_secrets(scope, survey.findings.keys())?;
        Ok(record)
    })
}

/// The workspace's record, or else the one that it would get. Nothing is stored.
pub fn prospective_record(trust: &TrustStore, scope: &Scope) -> Result<Record> {
    scope.workspace.manifest.usable()?;
    match existing_record(trust, scope)? {
        Some(record) => Ok(record),
        None => Ok(Record::new(Arc::new(first_sight(trust, scope)?.0), scope)),
    }
}

/// Whether Echolot holds something of this workspace that an agent must not get past: a stored secret or sign-in, or
/// a record, which an agent's first connection makes.
pub fn is_guarded(trust: &TrustStore, scope: &Scope) -> Result<bool> {
    if scope.workspace.root == Root::nowhere() {
        return Ok(false);
    }
    Ok(scope.stored.has_items() || existing_record(trust, scope)?.is_some() || trust.records().were_lost()?)
}

pub fn key_of(scope: &Scope) -> RecordKey {
    RecordKey::of(&scope.workspace.root, &scope.workspace.manifest.value)
}

/// The first record of a workspace, and the survey that it was made from.
fn first_sight(trust: &TrustStore, scope: &Scope) -> Result<(StoredRecord, Survey)> {
    let guards = Guards::whole(&scope.workspace, &trust.persons_rules()?.of(&key_of(scope)));
    if trust.records().were_lost()? {
        // What the files forbid still counts, and what they allow does not.
        let guards = guards.stricter(&Guards::default());
        return Ok((StoredRecord { marks: Default::default(), guards, is_lost: true }, Survey::default()));
    }
    let survey = match ReleasedRecord::read(trust, scope)? {
        Some(released) => Survey::filtered(scope, &|site, found| released.keep_trusted(site, found)),
        None => Survey::of(scope),
    };
    let proposed = trust.records().proposed_hosts()?;
    let is_proposed =
        |finding: &Acceptable| finding.origin().is_some_and(|origin| proposed.contains(&host_mark(origin)));
    let of_caller: Vec<_> = callers_routes(&scope.caller).into_iter().map(Acceptable::Route).collect();
    let accepted = survey
        .findings
        .keys()
        .chain(&of_caller)
        .filter(|finding| !is_proposed(finding) && !finding.needs_explicit_acceptance());
    let marks = accepted.flat_map(Acceptable::marks).collect();
    Ok((StoredRecord { marks, guards, is_lost: false }, survey))
}
