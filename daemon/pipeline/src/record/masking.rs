//! Gathers the secrets and the rules that a response is masked by.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_openapi::{media, password_properties};
use echolot_policy::paths_in_force;
use echolot_proto::Result;
use echolot_query::JsonPath;
use echolot_redact::names::is_about_keys;
use echolot_redact::{Redactor, ResponseRules, SecretKind};
use echolot_request::{Captured, Draft, PreparedRequest, Scope, operation_of, spec_of};
use echolot_workspace::template::SecretUse;

use super::delivery::Delivery;
use super::masked_paths::path_selector;
use crate::pipeline::Pipeline;
use crate::response::ResponseView;

/// A redactor for the secrets of `request`, the secret captures, and the session cookies that `raw` sets.
///
/// The workspace knows all of them from then on.
pub fn exchange_redactor(
    scope: &Scope,
    request: &PreparedRequest,
    raw: &ResponseView,
    captured: &[Captured],
) -> Result<Redactor> {
    let mut secrets = request.secrets.clone();
    for captured in captured.iter().filter(|captured| captured.secret) {
        secrets.push(SecretUse {
            name: captured.variable.clone(),
            value: captured.text.clone().unwrap_or_default(),
            issuer: captured.issuer.clone(),
            derived: false,
        });
    }
    scope.learn_cookies(raw.cookie_values())?;
    // A value that is handed back may have aged out since it was found.
    for value in request.handed_back.distinctive_values() {
        Redactor::learning(&scope.facts.secrets, &[(SecretKind::Found, value)])?;
    }
    scope.redactor(&secrets)
}

/// What the request, its workspace and its spec say about masking a response. An `unmask` that does not count yet adds
/// a warning.
pub fn response_rules(
    pipeline: &Pipeline,
    scope: &Scope,
    draft: &Draft,
    request: &PreparedRequest,
    delivery: &mut Delivery,
) -> Arc<ResponseRules> {
    let Delivery { last_hop, raw, warnings, .. } = delivery;
    let paths = paths_in_force(&pipeline.authority().trust, scope, draft, [request, last_hop]);
    for file in &paths.waiting {
        warnings.push(format!("The `unmask` in {file} does not count until a person accepts it with `echolot trust`."));
    }
    let parse = |text: String| Some((JsonPath::parse(&text).ok()?, text));
    let masked: Vec<_> = paths.mask.into_iter().filter_map(parse).collect();
    let spared: Vec<_> = paths.unmask.into_iter().filter_map(parse).collect();
    let subject = request.mcp().map_or(last_hop.outgoing.url.path(), |mcp| mcp.call.subject.name());
    Arc::new(ResponseRules {
        origin: last_hop.origin(),
        is_about_keys: is_about_keys(subject),
        password_members: passwords_by_spec(scope, draft, raw).unwrap_or_default(),
        path_names: masked.iter().filter_map(|(path, _)| path.last_name()).map(str::to_owned).collect(),
        paths: path_selector(masked, spared, draft.is_mcp()),
    })
}

/// The members that the request's spec marks as passwords, or `None` if it has no spec that describes the response.
fn passwords_by_spec(scope: &Scope, draft: &Draft, raw: &ResponseView) -> Option<Vec<String>> {
    let file = spec_of(draft).ok()?;
    raw.header("content-type").filter(|media_type| media::is_json(media_type))?;
    blocking(|| {
        let spec = scope.facts.specs.get(&scope.workspace.root, file).ok()?;
        Some(password_properties(operation_of(&spec, scope, draft).ok()?, raw.status()))
    })
}
