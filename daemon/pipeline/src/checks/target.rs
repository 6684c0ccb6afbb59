//! Finds the part of a response that an assertion targets, and compares it.

use echolot_proto::{Code, Error, Result};
use echolot_query::{BodySource, JsonPath, MatchWindow, text};
use echolot_workspace::model::{Assertion, Comparison, Target, Word};
use serde_json::Value;

use super::compare::compare;
use super::finding::{CheckFinding, MAX_COMPARED_BODY};
use crate::response::{McpHead, ResponseView};

/// How much of a body a failed finding quotes. It is far more than is shown, since it is masked before it is cut.
const MAX_QUOTED_BODY: usize = 1 << 20;

/// Evaluates an assertion whose expected value is rendered. One against a spec is not evaluated here.
pub fn find(assertion: &Assertion, expected: &str, response: &ResponseView) -> Result<CheckFinding> {
    let actual = match (assertion.target, response.mcp()) {
        (Target::Status, _) => Some(response.status().into()),
        (Target::Time, _) => Some(response.time_ms.into()),
        (Target::Size, _) => Some(response.size.into()),
        (Target::Header, _) => response.header(assertion.name.as_deref().unwrap_or_default()).map(Value::from),
        (Target::Body, _) if assertion.check != Comparison::MatchesSchema => {
            return find_in_body(assertion.check, expected, response);
        }
        (Target::Json | Target::Schema | Target::Body, _) => json_at_path(assertion, response)?,
        (Target::GraphqlErrors, _) => graphql_errors(expected, response)?,
        (Target::McpError, Some(head)) => Some(mcp_error(expected, head).into()),
        (Target::McpOutputSchema, Some(head)) => return Ok(find_output_violations(head)),
        (Target::McpError | Target::McpOutputSchema, None) | (Target::Openapi, _) => {
            let message = format!("The target `{}` is not supported for this request.", assertion.target.word());
            return Err(Error::new(Code::Unsupported, message));
        }
    };
    compare(assertion.check, actual.as_ref(), expected)
}

/// The value at the assertion's JSONPath. One match is that value, and several are a list.
fn json_at_path(assertion: &Assertion, response: &ResponseView) -> Result<Option<Value>> {
    let needs_content = !matches!(assertion.check, Comparison::Exists | Comparison::NotExists | Comparison::IsType);
    let window = if needs_content { MatchWindow::ALL } else { MatchWindow { skip: 0, memory: 100_000 } };
    let path = JsonPath::parse(assertion.path.as_deref().unwrap_or("$"))?;
    let mut matches = path.select(&response.body, window)?;
    let is_incomplete = matches.last_is_partial || matches.count != Some(matches.kept.len());
    if needs_content && is_incomplete {
        return Err(
            Error::new(Code::Limit, "The value is too large to compare.").hint("Check a part of it, or its `.length`.")
        );
    }
    let has_several = matches.count.is_some_and(|count| count > 1);
    Ok(if has_several { Some(matches.kept.into()) } else { matches.kept.pop() })
}

/// The number of GraphQL errors if a number is expected, and otherwise their messages, one a line.
fn graphql_errors(expected: &str, response: &ResponseView) -> Result<Option<Value>> {
    let messages = JsonPath::parse("$.errors[*].message")?.select(&response.body, MatchWindow::ALL)?.kept;
    if expected.trim().parse::<u64>().is_ok() {
        return Ok(Some(messages.len().into()));
    }
    if messages.is_empty() {
        return Ok(None);
    }
    let lines: Vec<_> = messages.iter().filter_map(Value::as_str).collect();
    Ok(Some(lines.join("\n").into()))
}

/// The kind of a call's error, or `false` without one. Where `true` is expected, an error of any kind is `true`.
fn mcp_error(expected: &str, head: &McpHead) -> &'static str {
    match head.error {
        None => "false",
        Some(_) if expected.trim().eq_ignore_ascii_case("true") => "true",
        Some(kind) => kind.name(),
    }
}

fn find_output_violations(head: &McpHead) -> CheckFinding {
    match &head.output_violations {
        Some(violations) => CheckFinding::of_problems(violations),
        None => CheckFinding {
            passed: false,
            actual: "nothing to check: the call failed, or the tool has no usable outputSchema".to_owned(),
        },
    }
}

/// Compares the body as text. A search streams through it, so that works for a body of any size.
fn find_in_body(comparison: Comparison, expected: &str, response: &ResponseView) -> Result<CheckFinding> {
    let passed = match comparison {
        Comparison::Contains => body_matches(&regex::escape(expected), response)?,
        Comparison::NotContains => !body_matches(&regex::escape(expected), response)?,
        Comparison::Matches => body_matches(expected, response)?,
        Comparison::Exists => response.body.size() > 0,
        Comparison::NotExists => response.body.size() == 0,
        _ => {
            let body = text::page(&response.body, 0, MAX_COMPARED_BODY)?.text;
            compare(comparison, Some(&body.into()), expected)?.passed
        }
    };
    let actual = if passed { String::new() } else { text::page(&response.body, 0, MAX_QUOTED_BODY)?.text };
    Ok(CheckFinding { passed, actual })
}

fn body_matches(pattern: &str, response: &ResponseView) -> Result<bool> {
    let first_match = text::first_match(&response.body, &text::regex(pattern)?)?;
    Ok(first_match.is_some())
}
