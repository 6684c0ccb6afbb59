//! The origins that a request reaches, and those that variables name.

use std::collections::BTreeSet;

use echolot_http::OutgoingRequest;
use echolot_proto::Result;
use echolot_redact::Redactor;
use echolot_request::{Scope, origin_of};
use echolot_workspace::template::{Renderer, Syntax, Variables};
use url::Url;

/// The request's URL, and also one for each host that a `Host` header names, since a shared front end routes by that.
pub fn target_urls(request: &OutgoingRequest) -> Vec<Url> {
    let mut urls = vec![request.url.clone()];
    for header in request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host")) {
        if let Ok(url) = Url::parse(&format!("{}://{}", request.url.scheme(), header.value.trim())) {
            urls.push(url);
        }
    }
    urls
}

/// An origin that a template renders to.
pub struct NamedOrigin {
    pub origin: String,
    pub template: String,
    /// The variables that the template used.
    pub variables: BTreeSet<String>,
}

/// The origins in the scope's variables, and those in `templates`.
pub fn named_origins(scope: &Scope, templates: &[String]) -> Vec<NamedOrigin> {
    let variables = scope.variables(None);
    let of_variables = variables.names().map(|name| format!("{{{{{name}}}}}"));
    of_variables.chain(templates.iter().cloned()).filter_map(|template| named_origin(&variables, template)).collect()
}

pub fn named_origin(variables: &Variables, template: String) -> Option<NamedOrigin> {
    let mut renderer = Renderer::lenient(variables);
    let origin = origin_of(&renderer.render(&template, Syntax::Url).ok()?)?;
    Some(NamedOrigin { origin, template, variables: renderer.names })
}

/// Masks an address that is made of a secret. Only the workspace's own secrets count, since an agent can capture any
/// text, and must not hide a host from the person who accepts it.
pub fn redactor_for_addresses(scope: &Scope) -> Result<Redactor> {
    scope.redactor(&[])?;
    Ok(Redactor::for_question(&scope.facts.secrets, []))
}
