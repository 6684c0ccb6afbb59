//! Which `mask` and `unmask` paths count for a response.
//!
//! A `mask` counts at once, and holds at its place until its removal is accepted. An `unmask` counts only once it is
//! accepted.

use std::collections::BTreeSet;

use echolot_common::blocking;
use echolot_request::{ActorKind, Draft, PreparedRequest, Scope, is_masked_place, masked_place_of};
use echolot_workspace::Workspace;
use serde::{Deserialize, Serialize};

use super::acceptable::Acceptable;
use super::first_sight::{existing_record, key_of};
use super::record::Record;
use super::survey::drafts_of;
use crate::store::TrustStore;

/// A `mask` path and the place that it is meant for, as a record keeps them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HeldMask {
    pub place: String,
    pub path: String,
}

/// The paths that count for one response.
#[derive(Default)]
pub struct PathsInForce {
    pub mask: BTreeSet<String>,
    pub unmask: BTreeSet<String>,
    /// The files whose `unmask` does not count, since nobody has accepted it.
    pub waiting: BTreeSet<String>,
}

/// The paths for the response to a draft. `hops` are its first request and the one that was answered.
pub fn paths_in_force(trust: &TrustStore, scope: &Scope, draft: &Draft, hops: [&PreparedRequest; 2]) -> PathsInForce {
    let mut paths = PathsInForce::default();
    paths.mask.extend(draft.mask_paths().iter().map(|mask| mask.path.to_owned()));

    // The gate has stopped an agent whose record cannot be read, and a person's send needs none.
    let record = existing_record(trust, scope).ok().flatten();
    let is_bare_url = scope.actor == ActorKind::Agent && draft.file.is_none() && !draft.is_mcp();
    let mut held = if is_bare_url { blocking(|| masks_of_workspace(&scope.workspace)) } else { masks_of_draft(draft) };
    if let Some(record) = &record {
        hold(trust, scope, record, &held);
        held.extend(record.guards().masks.iter().cloned());
    }
    held.retain(|mask| hops.iter().any(|hop| is_masked_place(&mask.place, hop)));
    paths.mask.extend(held.into_iter().map(|mask| mask.path));

    for unmask in draft.unmask_paths() {
        let is_accepted = record.as_ref().is_some_and(|record| record.accepts(&Acceptable::unmask(draft, &unmask)));
        if is_accepted || scope.reviews.are_waived() {
            paths.unmask.insert(unmask.path.to_owned());
        } else {
            paths.waiting.insert(unmask.file);
        }
    }
    paths
}

/// Adds every `mask` in the workspace's files to its record.
pub fn hold_masks(trust: &TrustStore, scope: &Scope, record: &Record) {
    hold(trust, scope, record, &masks_of_workspace(&scope.workspace));
}

fn hold(trust: &TrustStore, scope: &Scope, record: &Record, masks: &BTreeSet<HeldMask>) {
    if masks.is_subset(&record.guards().masks) {
        return;
    }
    let mut guards = record.guards().clone();
    guards.masks.extend(masks.iter().cloned());
    if let Err(cause) = blocking(|| trust.records().set_guards(&key_of(scope), &guards)) {
        tracing::warn!("A `mask` of {} could not be kept. {cause}", scope.folder());
    }
}

pub fn masks_of_workspace(workspace: &Workspace) -> BTreeSet<HeldMask> {
    let mut requests = workspace.tree().requests;
    requests.retain(|saved| {
        let of_folders = saved.folders.iter().map(|folder| &folder.value.masking);
        of_folders.chain([&saved.request.value.masking]).any(|masking| !masking.mask.is_empty())
    });
    drafts_of(workspace, requests).iter().flat_map(|(_, draft)| masks_of_draft(draft)).collect()
}

fn masks_of_draft(draft: &Draft) -> BTreeSet<HeldMask> {
    let valid = draft.mask_paths().into_iter().filter(|mask| mask.parse().is_ok());
    valid
        .filter_map(|mask| Some(HeldMask { place: masked_place_of(draft, &mask)?, path: mask.path.to_owned() }))
        .collect()
}
