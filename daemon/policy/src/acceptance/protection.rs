//! Which hosts belong to a protected environment.

use echolot_http::OutgoingRequest;
use echolot_proto::policy::Action;
use echolot_request::{Scope, origin};

use super::origins::{named_origin, named_origins, target_urls};
use super::record::Record;
use crate::concern::Concern;

/// The concerns of a request that is sent in a protected environment, or to a host that only such a one has.
///
/// Protection counts at once and ends only when that is accepted, so either the record or the files can give it.
pub fn protected_concerns(record: &Record, scope: &Scope, request: &OutgoingRequest) -> Vec<Concern> {
    if let Some(slug) = scope.slug()
        && scope.is_protected()
    {
        return vec![Concern::new(Action::ProtectedSend, format!("The environment `{slug}` is protected."))];
    }
    let mut concerns = Vec::new();
    for origin in target_urls(request).iter().map(origin) {
        if let Some(owner) = accepted_owner(record, scope, &origin).or_else(|| owner_in_files(scope, &origin)) {
            let reason = format!("{origin} belongs to the protected environment `{owner}`.");
            concerns.push(Concern::new(Action::ProtectedSend, reason));
        }
    }
    concerns
}

/// The protected environment in which `origin` was accepted, if it was in no other.
pub fn accepted_owner(record: &Record, scope: &Scope, origin: &str) -> Option<String> {
    let protected = &record.guards().protected;
    let owner = protected.iter().find(|slug| record.has_host_in(origin, slug))?;
    let slugs = scope.workspace.environments.iter().map(|parsed| parsed.value.slug.as_str());
    let mut unprotected = slugs.filter(|slug| !protected.contains(*slug)).chain([""]);
    if unprotected.any(|slug| record.has_host_in(origin, slug)) { None } else { Some(owner.clone()) }
}

/// The protected environment whose own variables name `origin`, if no variable does elsewhere.
fn owner_in_files(scope: &Scope, origin: &str) -> Option<String> {
    let environments = scope.workspace.environments.iter().filter_map(|parsed| parsed.usable().ok());
    let mut candidates = environments.filter(|environment| environment.protected && !environment.variables.is_empty());
    let owner = candidates.find(|environment| {
        let mut inside = scope.without_call();
        inside.environment = Some((*environment).clone());
        let variables = inside.variables(None);
        let templates = environment.variables.iter().map(|variable| format!("{{{{{}}}}}", variable.name));
        templates.filter_map(|template| named_origin(&variables, template)).any(|named| named.origin == origin)
    })?;

    let as_saved = scope.without_call();
    let mut unprotected = as_saved.in_each_environment().filter(|scope| !scope.is_protected());
    let is_shared = unprotected.any(|scope| named_origins(&scope, &[]).iter().any(|named| named.origin == origin));
    if is_shared { None } else { Some(owner.slug.clone()) }
}
