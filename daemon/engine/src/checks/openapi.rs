//! The `openapi` assertion: whether an answer is as the request's spec describes it.

use std::io::Read;

use echolot_openapi::{Message, Operation, Spec, media};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};

use super::{Finding, MAX_COMPARED_BODY};
use crate::blocking;
use crate::scope::Scope;
use crate::send::{Answer, Draft};

pub(super) fn find(scope: &Scope, draft: &Draft, answer: &Answer) -> Result<Finding> {
    let problems = problems(scope, draft, answer)?;
    Ok(Finding { passed: problems.is_empty(), actual: problems.join("; ") })
}

pub(super) fn problems(scope: &Scope, draft: &Draft, answer: &Answer) -> Result<Vec<String>> {
    let spec = scope.open.specs.get(&scope.workspace.root, spec_of(draft)?)?;
    let mut body = Vec::new();
    // No other kind of body is looked into.
    if answer.header("content-type").is_some_and(|name| media::is_json(&name)) {
        if answer.size > MAX_COMPARED_BODY as u64 {
            let limit = bytes(MAX_COMPARED_BODY as u64);
            return Err(Error::new(
                Code::Limit,
                format!("The body is larger than the {limit} that are checked against a spec."),
            ));
        }
        answer.body.reader().read_to_end(&mut body).map_err(|cause| Error::io("read the body", cause))?;
    }
    let message = Message { headers: &answer.headers, body: &body };
    Ok(operation_of(&spec, scope, draft)?.check_response(answer.status, message))
}

/// True also if the spec cannot tell.
pub(crate) fn requires_body(scope: &Scope, draft: &Draft) -> bool {
    let look_up = || {
        let spec = scope.open.specs.get(&scope.workspace.root, spec_of(draft)?)?;
        operation_of(&spec, scope, draft).map(|operation| operation.requires_body())
    };
    blocking(look_up).unwrap_or(true)
}

pub(crate) fn spec_of(draft: &Draft) -> Result<&str> {
    draft.request.spec_within(&draft.folders).filter(|_| draft.mcp.is_none()).ok_or_else(|| {
        Error::new(Code::NotFound, "This request has no spec to check against.")
            .hint("Add spec = \"specs/shop.yaml\" to an HTTP request, or to a _folder.toml around it.")
    })
}

/// The one that it names, unless the call changed its method. Otherwise its URL says which.
fn operation_of<'a>(spec: &'a Spec, scope: &Scope, draft: &Draft) -> Result<Operation<'a>> {
    let (request, method) = (&draft.request, &draft.request.method);
    let named = request.spec_operation.as_deref().map(|name| spec.named_operation(name)).transpose()?;
    let by_url = || spec.operation_at(method, draft.address(scope)?.path());
    named.filter(|operation| operation.has_method(method)).or_else(by_url).ok_or_else(|| {
        Error::new(Code::NotFound, format!("The spec has no {method} operation at this URL."))
            .hint("Name one, as in spec-operation = \"GET /pets/{id}\".")
    })
}
