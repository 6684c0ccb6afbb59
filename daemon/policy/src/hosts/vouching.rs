//! Records that a person stands behind a destination.

use std::collections::HashSet;
use std::sync::Mutex;

use echolot_proto::lock;
use echolot_request::{PreparedRequest, Scope, split_user};

use super::known::{destinations, token_reach};
use crate::store::TrustStore;
use crate::store::authorship::{AllowedDestination, destination, workspace_key};

/// Vouches for the destinations of one command's or call's sends. It remembers them, so that a run looks each up once.
#[derive(Default)]
pub struct Voucher(Mutex<HashSet<AllowedDestination>>);

impl Voucher {
    /// A person sent this request or approved its new host. That vouches for its origin and for the secrets that were
    /// really in it. If it cannot be recorded, they are only asked again.
    pub fn vouch(&self, trust: &TrustStore, scope: &Scope, request: &PreparedRequest) {
        let names = request.secrets.iter().flat_map(|secret| {
            let (name, script) = split_user(&secret.name);
            [script.or(Some(name)), scope.captures.recipe_of(secret, scope.slug())]
        });
        let variables: HashSet<_> = names.flatten().chain([""]).collect();
        let destinations = destinations(&request.outgoing);
        let sent =
            destinations.iter().flat_map(|(origin, _)| variables.iter().map(|name| destination(scope, origin, name)));
        let new: Vec<_> =
            sent.chain(token_reach(scope, request)).filter(|it| lock(&self.0).insert(it.clone())).collect();
        if let Err(cause) = trust.vouch(&workspace_key(scope), new) {
            tracing::warn!("A host could not be recorded as approved. {cause}");
        }
    }
}
