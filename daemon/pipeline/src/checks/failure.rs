//! Fails a request whose response reports a failure, unless a check expects that failure.

use echolot_proto::send::{Check, McpError};
use echolot_query::{JsonPath, MatchWindow};
use echolot_request::Draft;
use echolot_workspace::model::{Assertion, Comparison, Target};

use super::compare::compare;
use super::script_text::{legacy_tests_status, reads_field, starts_at};
use crate::sent::Sent;

/// A failed check for an error status, an MCP error or GraphQL errors that the request's own checks have let pass.
pub fn unexpected_failure(draft: &Draft, sent: &Sent) -> Option<Check> {
    let exchange = &sent.exchange;
    if !exchange.passed() {
        return None;
    }
    let check = if exchange.status >= 400 {
        unexpected_status(draft, sent)?
    } else if let Some(kind) = exchange.mcp_error {
        unexpected_mcp_error(draft, kind)?
    } else {
        unexpected_graphql_errors(draft, sent)?
    };
    Some(Check { at: draft.file.clone(), ..check })
}

fn unexpected_status(draft: &Draft, sent: &Sent) -> Option<Check> {
    let exchange = &sent.exchange;
    let is_expected = sent.script_checks_status
        || draft.request.assertions.iter().any(expects_error_status)
        || draft.scripts.test.iter().any(|script| legacy_tests_status(&script.source, &exchange.checks));
    if is_expected {
        return None;
    }
    Some(Check::failed("status is below 400", format!("It is {}, and no assertion expects that.", exchange.status)))
}

fn unexpected_mcp_error(draft: &Draft, kind: McpError) -> Option<Check> {
    let field = if kind == McpError::Tool { "isError" } else { "error" };
    if looks_for_errors(draft, Target::McpError, field) {
        return None;
    }
    Some(Check::failed("the call succeeds", format!("It ended with a {kind} error, and no assertion expects that.")))
}

fn unexpected_graphql_errors(draft: &Draft, sent: &Sent) -> Option<Check> {
    let is_graphql = draft.request.graphql.is_some();
    if !is_graphql || looks_for_errors(draft, Target::GraphqlErrors, "errors") || !has_graphql_errors(sent) {
        return None;
    }
    Some(Check::failed("there are no GraphQL errors", "The response has `errors`, and no assertion expects them."))
}

/// Whether an assertion that has passed for an error status was written to expect one.
///
/// `at-least 200` or `not-equals 500` passes for a 404 without expecting it.
fn expects_error_status(assertion: &Assertion) -> bool {
    if assertion.target != Target::Status {
        return false;
    }
    match assertion.check {
        Comparison::Equals | Comparison::IsOneOf | Comparison::Matches => true,
        Comparison::LessThan | Comparison::AtMost => true,
        _ => !holds_for_success(assertion),
    }
}

fn holds_for_success(assertion: &Assertion) -> bool {
    let expected = assertion.expected.as_deref().unwrap_or_default();
    compare(assertion.check, Some(&200.into()), expected).is_ok_and(|finding| finding.passed)
}

/// Whether an assertion or a test script is about the `field` in which a body reports errors, and so has had its say.
fn looks_for_errors(draft: &Draft, target: Target, field: &str) -> bool {
    let is_about_errors = |assertion: &Assertion| {
        assertion.target == target || assertion.path.as_deref().is_some_and(|path| starts_at(path, field))
    };
    draft.request.assertions.iter().any(is_about_errors)
        || draft.scripts.test.iter().any(|script| reads_field(&script.source, field))
}

fn has_graphql_errors(sent: &Sent) -> bool {
    let window = MatchWindow { skip: 0, memory: 10_000 };
    let matches = JsonPath::parse("$.errors[0]").and_then(|path| path.select(&sent.body, window));
    matches.is_ok_and(|matches| !matches.kept.is_empty())
}
