//! Evaluates a request's assertions against its response, and words the results without a secret.

pub mod compare;
pub mod failure;
mod finding;
mod number;
mod openapi;
mod script_text;
mod target;

use echolot_proto::send::Check;
use echolot_proto::text::shorten;
use echolot_query::JsonPath;
use echolot_redact::names::is_credential_name;
use echolot_redact::{MASK, Redactor, holds_mask, is_mask, placeholders_in};
use echolot_request::remedy_for_variable;
use echolot_request::{Draft, Scope};
use echolot_workspace::model::{Assertion, Comparison, Target};
use echolot_workspace::template::{Renderer, Syntax};

use crate::pipeline::Pipeline;
use crate::response::ResponseView;
use finding::{CheckFinding, NOTHING};

/// The length to which a check's name and values are shortened.
const MAX_SHOWN: usize = 200;

/// A check for each of `draft`'s assertions.
///
/// For an agent, the caller gives the masked response, and each expected value is masked before it is compared.
pub fn evaluate(pipeline: &Pipeline, scope: &Scope, draft: &Draft, response: &ResponseView) -> Vec<Check> {
    let is_masked = !pipeline.actor.is_person();
    let variables = scope.variables(Some(draft));
    let remedy = |name: &str| remedy_for_variable(scope, name, &variables);
    let mut checks = Vec::new();
    for assertion in &draft.request.assertions {
        if assertion.target == Target::Openapi && !pipeline.enforces_spec {
            continue;
        }
        let mut renderer = Renderer::new(&variables, &remedy);
        let rendered = renderer.render(assertion.expected.as_deref().unwrap_or_default(), Syntax::Text);
        let (expected, redactor) = match scope.redactor(&renderer.secrets) {
            Ok(redactor) if is_masked => (rendered.map(|text| redactor.text(&text)), redactor),
            Ok(redactor) => (rendered, redactor),
            Err(error) => (Err(error), scope.known_redactor()),
        };

        let finding = match &expected {
            Ok(_) if assertion.target == Target::Openapi => openapi::find(scope, draft, response),
            Ok(expected) => target::find(assertion, expected, response),
            Err(error) => Err(error.clone()),
        };
        let mut finding = finding.unwrap_or_else(|error| CheckFinding { passed: false, actual: error.to_string() });
        let expected = expected.ok();
        let skipped = is_masked && expected.as_ref().is_some_and(|expected| is_hidden(assertion, expected, &finding));
        if skipped {
            finding.passed = false;
        }

        let check = describe(draft, assertion, expected.as_deref(), &finding, &redactor);
        checks.push(Check { skipped, ..check });
    }
    checks
}

/// Where the spec is not enforced, says in a few words that a response departs from it.
///
/// Real servers depart from their specs in harmless ways all the time, and whoever wants the data should get it.
pub fn spec_warning(pipeline: &Pipeline, scope: &Scope, draft: &Draft, response: &ResponseView) -> Option<String> {
    if pipeline.enforces_spec || draft.request.assertions.iter().all(|assertion| assertion.target != Target::Openapi) {
        return None;
    }
    let problems = match openapi::problems(scope, draft, response) {
        Ok(problems) => problems,
        Err(error) => return Some(format!("The response was not checked against its spec. {}", error.message)),
    };
    let first = shorten(&scope.known_redactor().text(problems.first()?), MAX_SHOWN);
    let more = if problems.len() > 1 { ", and in other places" } else { "" };
    Some(format!("The response departs from its spec: {}{more}.", first.trim_end_matches('.')))
}

/// Words a finding as a check. Only one that has not passed shows its values and its place in the file.
fn describe(
    draft: &Draft,
    assertion: &Assertion,
    expected: Option<&str>,
    finding: &CheckFinding,
    redactor: &Redactor,
) -> Check {
    let mut check = Check {
        name: shorten(&redactor.text(&assertion.to_string()), MAX_SHOWN),
        passed: finding.passed,
        skipped: false,
        message: None,
        expected: None,
        actual: None,
        at: None,
    };
    if finding.passed {
        return check;
    }

    // A check against the spec lists all that is wrong, and quotes no value.
    let max_length = if assertion.target == Target::Openapi { 5 * MAX_SHOWN } else { MAX_SHOWN };
    let is_credential = finding.actual != NOTHING && is_about_credential(assertion);
    let show = |text: &str| if is_credential { MASK.to_owned() } else { shorten(&redactor.text(text), max_length) };
    if assertion.expected.is_some() {
        check.expected = expected.map(show);
    }
    check.actual = Some(show(&finding.actual));
    let file = draft.file.as_deref().unwrap_or_default();
    check.at = Some(match assertion.line {
        Some(line) => format!("{file}:{line}"),
        None => file.to_owned(),
    });
    check
}

/// Whether the header or the field that `assertion` looks at has the name of a credential.
fn is_about_credential(assertion: &Assertion) -> bool {
    match assertion.target {
        Target::Header => assertion.name.as_deref().is_some_and(is_credential_name),
        Target::Json => {
            let path = assertion.path.as_deref().and_then(|path| JsonPath::parse(path).ok());
            path.is_some_and(|path| path.last_name().is_some_and(is_credential_name))
        }
        _ => false,
    }
}

/// Whether a finding on the masked response says nothing about the real one.
fn is_hidden(assertion: &Assertion, expected: &str, finding: &CheckFinding) -> bool {
    let is_wholly_masked = is_mask(&finding.actual) || (holds_mask(&finding.actual) && is_about_credential(assertion));
    match assertion.check {
        Comparison::Exists | Comparison::NotExists => false,
        Comparison::IsType => is_wholly_masked && !finding.passed,
        _ if is_wholly_masked => true,
        // A mask never matches a placeholder, and matches another mask whichever secrets they stand for.
        _ if holds_mask(expected) && placeholders_in(&finding.actual).next().is_some() => true,
        Comparison::NotEquals | Comparison::NotContains => holds_mask(expected) && !finding.passed,
        _ => holds_mask(expected) && finding.passed,
    }
}
