//! The `openapi` assertion: whether an answer is as the request's spec describes it.

use std::io::Read;

use echolot_openapi::{Message, media};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, Scope, operation_of, spec_of};

use super::{CheckFinding, MAX_COMPARED_BODY};
use crate::response::ResponseView;

pub fn find(scope: &Scope, draft: &Draft, answer: &ResponseView) -> Result<CheckFinding> {
    let problems = problems(scope, draft, answer)?;
    Ok(CheckFinding { passed: problems.is_empty(), actual: problems.join("; ") })
}

pub fn problems(scope: &Scope, draft: &Draft, answer: &ResponseView) -> Result<Vec<String>> {
    let spec = scope.facts.specs.get(&scope.workspace.root, spec_of(draft)?)?;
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
    let message = Message { headers: answer.headers(), body: &body };
    Ok(operation_of(&spec, scope, draft)?.check_response(answer.status(), message))
}
