//! Which `mask` and `unmask` paths count for a response.
//!
//! A `mask` counts at once, and holds at its place until its removal is accepted. An `unmask` counts only once it is
//! accepted.

use std::collections::BTreeSet;

use echolot_request::{Draft, PreparedRequest, Scope, is_masked_place, mask_paths, unmask_paths};

use super::acceptable::Acceptable;
use super::first_sight::{existing_record, key_of};
use super::settings::Setting;
use crate::restrictions::Restrictions;
use crate::store::TrustStore;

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
    paths.mask.extend(mask_paths(draft).iter().map(|mask| mask.path.to_owned()));

    // The gate has stopped an agent whose record cannot be read, and a person's send needs none.
    let record = existing_record(trust, scope).ok().flatten();
    if let Some(record) = &record {
        if !paths.mask.is_empty() {
            trust.records().hold(&key_of(scope), record.guards(), &Restrictions::masks_of(draft));
        }
        let held = record.guards().restrictions.masks.iter();
        let here = held.filter(|mask| hops.iter().any(|hop| is_masked_place(&mask.place, hop)));
        paths.mask.extend(here.map(|mask| mask.path.clone()));
    }

    for unmask in unmask_paths(draft) {
        let setting = Acceptable::Setting(Setting::unmask(draft, &unmask));
        if record.as_ref().is_some_and(|record| record.accepts(&setting)) || scope.reviews.are_waived() {
            paths.unmask.insert(unmask.path.to_owned());
        } else {
            paths.waiting.insert(unmask.file);
        }
    }
    paths
}
