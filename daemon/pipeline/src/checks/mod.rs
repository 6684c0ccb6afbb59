//! Evaluates a request's assertions against its answer.

pub(crate) mod compare;
pub(crate) mod failure;
mod number;
mod openapi;

use echolot_proto::send::Check;
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_query::{BodySource, JsonPath, MatchWindow, text};
use echolot_redact::MASK;
use echolot_request::{Draft, Scope};
use echolot_workspace::model::{Assertion, Comparison, Target, Word};
use echolot_workspace::template::{Renderer, Syntax};
use serde_json::Value;

use crate::pipeline::Pipeline;
use crate::response::ResponseView;

const MAX_SHOWN: usize = 200;
/// Beyond this, a body is only searched and never compared whole.
const MAX_COMPARED_BODY: usize = 16_000_000;

pub struct CheckFinding {
    passed: bool,
    /// The value that the check looked at, or what was wrong with it.
    actual: String,
}

/// For an agent, the answer is redacted, and so is each expected value before it is compared.
pub fn evaluate(pipeline: &Pipeline, scope: &Scope, draft: &Draft, answer: &ResponseView) -> Vec<Check> {
    let masked = !pipeline.actor.is_person();
    let variables = scope.variables(Some(draft));
    let remedy = |name: &str| scope.remedy(name, &variables);
    let check = |assertion: &Assertion| {
        let mut renderer = Renderer::new(&variables, &remedy);
        let expected = renderer.render(assertion.expected.as_deref().unwrap_or_default(), Syntax::Text);
        let (expected, redactor) = match scope.redactor(&renderer.secrets) {
            Ok(redactor) => (expected.map(|text| if masked { redactor.text(&text) } else { text }), redactor),
            Err(error) => (Err(error), scope.known_redactor()),
        };
        let finding = expected.clone().and_then(|expected| match assertion.target {
            Target::Openapi => openapi::find(scope, draft, answer),
            _ => find(assertion, &expected, answer),
        });
        // That one lists all that is wrong, and quotes no value.
        let room = if assertion.target == Target::Openapi { 5 * MAX_SHOWN } else { MAX_SHOWN };
        let mut finding = finding.unwrap_or_else(|error| CheckFinding { passed: false, actual: error.to_string() });
        let skipped = masked && expected.as_ref().is_ok_and(|expected| is_hidden(assertion, expected, &finding));
        finding.passed &= !skipped;
        let is_credential = !finding.passed && finding.actual != NOTHING && subject_is_credential(assertion);
        let show = |text: &str| if is_credential { MASK.to_owned() } else { shorten(&redactor.text(text), room) };
        let detail = |text: String| (!finding.passed).then_some(text);
        let file = draft.file.as_deref().unwrap_or_default();
        Check {
            name: shorten(&redactor.text(&assertion.to_string()), MAX_SHOWN),
            passed: finding.passed,
            skipped,
            message: None,
            expected: expected.ok().filter(|_| assertion.expected.is_some()).and_then(|text| detail(show(&text))),
            actual: detail(show(&finding.actual)),
            at: detail(assertion.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))),
        }
    };
    let counts = |assertion: &&Assertion| assertion.target != Target::Openapi || pipeline.enforces_spec;
    draft.request.assertions.iter().filter(counts).map(check).collect()
}

/// Where the spec is not enforced, says in a few words that an answer departs from it.
///
/// Real servers depart from their specs in harmless ways all the time, and whoever wants the data should get it.
pub fn spec_warning(pipeline: &Pipeline, scope: &Scope, draft: &Draft, answer: &ResponseView) -> Option<String> {
    if pipeline.enforces_spec || draft.request.assertions.iter().all(|assertion| assertion.target != Target::Openapi) {
        return None;
    }
    let problems = match openapi::problems(scope, draft, answer) {
        Ok(problems) => problems,
        Err(error) => return Some(format!("The response was not checked against its spec. {}", error.message)),
    };
    let first = shorten(&scope.known_redactor().text(problems.first()?), MAX_SHOWN);
    let more = if problems.len() > 1 { ", and in other places" } else { "" };
    Some(format!("The response departs from its spec: {}{more}.", first.trim_end_matches('.')))
}

const NOTHING: &str = "nothing";

fn subject_is_credential(assertion: &Assertion) -> bool {
    use echolot_redact::names::{is_credential_field, is_credential_header};
    let path = assertion.path.as_deref().and_then(|path| JsonPath::parse(path).ok());
    match assertion.target {
        Target::Header => assertion.name.as_deref().is_some_and(is_credential_header),
        Target::Json => path.is_some_and(|path| path.last_name().is_some_and(is_credential_field)),
        _ => false,
    }
}

/// Whether the outcome on the redacted answer says nothing about the real one.
fn is_hidden(assertion: &Assertion, expected: &str, finding: &CheckFinding) -> bool {
    let is_whole_value = finding.actual == MASK || (finding.actual.contains(MASK) && subject_is_credential(assertion));
    match assertion.check {
        Comparison::Exists | Comparison::NotExists => false,
        Comparison::IsType => is_whole_value && !finding.passed,
        _ if is_whole_value => true,
        // One mask matches another, whichever secrets they stand for.
        Comparison::NotEquals | Comparison::NotContains => expected.contains(MASK) && !finding.passed,
        _ => expected.contains(MASK) && finding.passed,
    }
}

fn find(assertion: &Assertion, expected: &str, answer: &ResponseView) -> Result<CheckFinding> {
    let actual = match assertion.target {
        Target::Status => Some(answer.status().into()),
        Target::Time => Some(answer.time_ms.into()),
        Target::Size => Some(answer.size.into()),
        Target::Header => answer.header(assertion.name.as_deref().unwrap_or_default()).map(Value::from),
        Target::Body if assertion.check != Comparison::MatchesSchema => {
            return find_in_body(assertion, expected, answer);
        }
        Target::Json | Target::Schema | Target::Body => json_at(assertion, answer)?,
        Target::GraphqlErrors => {
            let messages = JsonPath::parse("$.errors[*].message")?.select(&answer.body, MatchWindow::ALL)?.kept;
            let joined = messages.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
            match expected.trim().parse::<u64>() {
                Ok(_) => Some(messages.len().into()),
                Err(_) => (!messages.is_empty()).then(|| joined.into()),
            }
        }
        Target::McpError if answer.mcp().is_some() => {
            let is_any_kind = expected.trim().eq_ignore_ascii_case("true");
            let error = answer.mcp().and_then(|mcp| mcp.error);
            Some(error.map_or("false", |kind| if is_any_kind { "true" } else { kind.name() }).into())
        }
        Target::McpOutputSchema if answer.mcp().is_some() => {
            let unchecked = "nothing to check: the call failed, or the tool has no usable outputSchema";
            let violations =
                answer.mcp().and_then(|mcp| mcp.output_violations.clone()).unwrap_or_else(|| vec![unchecked.into()]);
            return Ok(CheckFinding { passed: violations.is_empty(), actual: violations.join("; ") });
        }
        Target::McpError | Target::McpOutputSchema | Target::Openapi => {
            let target = assertion.target.word();
            return Err(Error::new(
                Code::Unsupported,
                format!("The target `{target}` is not supported for this request."),
            ));
        }
    };
    compare::compare(assertion.check, actual.as_ref(), expected)
}

/// One match is that value, and several are a list.
fn json_at(assertion: &Assertion, answer: &ResponseView) -> Result<Option<Value>> {
    let needs_content = !matches!(assertion.check, Comparison::Exists | Comparison::NotExists | Comparison::IsType);
    let window = if needs_content { MatchWindow::ALL } else { MatchWindow { skip: 0, memory: 100_000 } };
    let mut found = JsonPath::parse(assertion.path.as_deref().unwrap_or("$"))?.select(&answer.body, window)?;
    if needs_content && (found.last_is_partial || found.count != Some(found.kept.len())) {
        return Err(
            Error::new(Code::Limit, "The value is too large to compare.").hint("Check a part of it, or its `.length`.")
        );
    }
    Ok(if found.count > Some(1) { Some(found.kept.into()) } else { found.kept.pop() })
}

fn find_in_body(assertion: &Assertion, expected: &str, answer: &ResponseView) -> Result<CheckFinding> {
    let holds = |pattern: &str| Ok::<_, Error>(text::first_match(&answer.body, &text::regex(pattern)?)?.is_some());
    let passed = match assertion.check {
        Comparison::Contains => holds(&regex::escape(expected))?,
        Comparison::NotContains => !holds(&regex::escape(expected))?,
        Comparison::Matches => holds(expected)?,
        Comparison::Exists => answer.body.size() > 0,
        Comparison::NotExists => answer.body.size() == 0,
        check => {
            let body = text::page(&answer.body, 0, MAX_COMPARED_BODY)?.text;
            compare::compare(check, Some(&body.into()), expected)?.passed
        }
    };
    // Far more than is shown, since it is redacted before it is cut.
    Ok(CheckFinding { passed, actual: if passed { String::new() } else { text::page(&answer.body, 0, 1 << 20)?.text } })
}
