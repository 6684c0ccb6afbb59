//! An answer that reports a failure fails its request, unless a check expects that failure.

use echolot_proto::send::Check;
use echolot_query::{JsonPath, Window};
use echolot_workspace::model::{Assertion, Comparison, Target};

use super::compare::compare;
use crate::send::{Draft, Sent};

/// A failed check for an error status, an MCP error or GraphQL errors that the request's own checks have let pass.
pub(crate) fn unexpected_failure(draft: &Draft, sent: &Sent) -> Option<Check> {
    let exchange = &sent.exchange;
    if !exchange.passed() {
        return None;
    }
    let assertions = &draft.request.assertions;
    let check = if exchange.status >= 400 {
        if sent.script_checks_status || assertions.iter().any(expects_error_status) {
            return None;
        }
        Check::failed("status is below 400", format!("It is {}, and no assertion expects that.", exchange.status))
    } else if let Some(kind) = exchange.mcp_error {
        if looks_for_errors(draft, Target::McpError) {
            return None;
        }
        Check::failed("the call succeeds", format!("It ended with a {kind} error, and no assertion expects that."))
    } else {
        if draft.request.graphql.is_none()
            || looks_for_errors(draft, Target::GraphqlErrors)
            || !has_graphql_errors(sent)
        {
            return None;
        }
        Check::failed("there are no GraphQL errors", "The response has `errors`, and no assertion expects them.")
    };
    Some(Check { at: draft.file.clone(), ..check })
}

/// Of an assertion that has passed. `at-least 200` or `not-equals 500` passes for a 404 without expecting one.
fn expects_error_status(assertion: &Assertion) -> bool {
    let holds_for_success = || {
        let expected = assertion.expected.as_deref().unwrap_or_default();
        compare(assertion.check, Some(&200.into()), expected).is_ok_and(|finding| finding.passed)
    };
    match assertion.check {
        _ if assertion.target != Target::Status => false,
        Comparison::Equals | Comparison::IsOneOf | Comparison::Matches => true,
        Comparison::LessThan | Comparison::AtMost => true,
        _ => !holds_for_success(),
    }
}

/// Whether an assertion or a test script is about the errors that a body reports, and so has had its say on them.
fn looks_for_errors(draft: &Draft, target: Target) -> bool {
    let names_errors = |text: &str| ["errors", "isError", ".error"].iter().any(|word| text.contains(word));
    let is_about_errors = |assertion: &Assertion| {
        let path = assertion.path.as_deref().unwrap_or_default();
        assertion.target == target || path.starts_with("error") || names_errors(path)
    };
    let script_reads_errors = |source: &str| names_errors(&source.replace("console.error", ""));
    draft.request.assertions.iter().any(is_about_errors)
        || draft.scripts.test.iter().any(|script| script_reads_errors(&script.source))
}

fn has_graphql_errors(sent: &Sent) -> bool {
    let found =
        JsonPath::parse("$.errors[0]").and_then(|path| path.select(&sent.body, Window { skip: 0, memory: 10_000 }));
    found.is_ok_and(|found| !found.kept.is_empty())
}
