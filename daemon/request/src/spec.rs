//! Finds the spec that a request follows, and its operation there.

use echolot_common::blocking;
use echolot_openapi::{Spec, SpecOperation};
use echolot_proto::{Code, Error, Result};

use crate::draft::Draft;
use crate::scope::Scope;

/// The file of the spec that an HTTP request or one of its folders names.
pub fn spec_of(draft: &Draft) -> Result<&str> {
    match draft.request.spec_within(&draft.folders) {
        Some(file) if !draft.is_mcp() => Ok(file),
        _ => Err(Error::new(Code::NotFound, "This request has no spec to check against.")
            .hint("Add spec = \"specs/shop.yaml\" to an HTTP request, or to a _folder.toml around it.")),
    }
}

/// The operation that a request names, unless the call changed its method. Otherwise the request's URL says which.
pub fn operation_of<'a>(spec: &'a Spec, scope: &Scope, draft: &Draft) -> Result<SpecOperation<'a>> {
    let request = &draft.request;
    let method = &request.method;
    let named = request.spec_operation.as_deref().map(|name| spec.named_operation(name)).transpose()?;
    let by_url = || spec.operation_at(method, draft.address(scope)?.path());
    named.filter(|operation| operation.has_method(method)).or_else(by_url).ok_or_else(|| {
        Error::new(Code::NotFound, format!("The spec has no {method} operation at this URL."))
            .hint("Name one, as in spec-operation = \"GET /pets/{id}\".")
    })
}

/// Whether the request's operation requires a body. That is assumed if the spec cannot tell.
pub fn requires_body(scope: &Scope, draft: &Draft) -> bool {
    let look_up = || {
        let spec = scope.facts.specs.get(&scope.workspace.root, spec_of(draft)?)?;
        operation_of(&spec, scope, draft).map(|operation| operation.requires_body())
    };
    blocking(look_up).unwrap_or(true)
}
