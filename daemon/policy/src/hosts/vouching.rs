//! Records that a person stands behind a destination.

use std::collections::HashSet;
use std::sync::Mutex;

use echolot_proto::lock;
use echolot_request::{PreparedRequest, Scope, origin, split_user};

use super::known::{target_urls, token_destination};
use crate::store::TrustStore;
use crate::store::authorship::{AllowedDestination, destination, workspace_key};

/// Vouches for the destinations of one command's or call's sends. It remembers them, so that a run looks each up once.
#[derive(Default)]
pub struct Voucher(Mutex<HashSet<AllowedDestination>>);

impl Voucher {
    /// Records that a person sent this request or approved its new host.
    ///
    /// That vouches for its origin and for the secrets that were really in it. If it cannot be recorded, the person is
    /// only asked again.
    pub fn vouch(&self, trust: &TrustStore, scope: &Scope, request: &PreparedRequest) {
        let variables = vouched_variables(scope, request);
        let mut destinations = Vec::new();
        for url in target_urls(&request.outgoing) {
            let origin = origin(&url);
            destinations.extend(variables.iter().map(|variable| destination(scope, &origin, variable)));
        }
        destinations.extend(token_destination(scope, request));
        destinations.retain(|destination| lock(&self.0).insert(destination.clone()));
        if let Err(cause) = trust.vouch(&workspace_key(scope), destinations) {
            tracing::warn!("A host could not be recorded as approved. {cause}");
        }
    }
}

/// The names under which the request's secrets are vouched for, and the empty one that stands for the origin itself.
fn vouched_variables<'a>(scope: &'a Scope, request: &'a PreparedRequest) -> HashSet<&'a str> {
    let mut variables = HashSet::from([""]);
    for secret in &request.secrets {
        // A script's file stands for the secrets that it names.
        let (name, script) = split_user(&secret.name);
        variables.insert(script.unwrap_or(name));
        if let Some(recipe) = scope.captures.recipe_of(secret, scope.slug()) {
            variables.insert(recipe);
        }
    }
    variables
}
