//! A run as JUnit XML: a suite for each request that was run, and a case for each of its checks.

use echolot_proto::run::{Outcome, RunStep, RunSummary};
use echolot_proto::send::Check;
use echolot_proto::text::visible;

/// The whole XML document.
pub fn report(steps: &[RunStep], summary: &RunSummary) -> String {
    let mut all_cases = Vec::new();
    let mut suites = String::new();
    for step in steps {
        let cases = cases_of_step(step);
        suites += &suite(step, &cases);
        all_cases.extend(cases);
    }
    let totals = count_attributes(&all_cases, summary.time_ms);
    let declaration = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
    format!("{declaration}\n<testsuites name=\"echolot\" {totals}>\n{suites}</testsuites>\n")
}

struct JunitCase {
    name: String,
    /// Why the case did not pass.
    problem: Option<JunitProblem>,
}

struct JunitProblem {
    element: ProblemElement,
    message: String,
}

/// The XML element that says how a case did not pass.
#[derive(Clone, Copy, PartialEq)]
enum ProblemElement {
    /// The server answered, and the answer was wrong.
    Failure,
    /// There was no answer.
    Error,
    Skipped,
}

impl ProblemElement {
    fn name(self) -> &'static str {
        match self {
            Self::Failure => "failure",
            Self::Error => "error",
            Self::Skipped => "skipped",
        }
    }
}

fn suite(step: &RunStep, cases: &[JunitCase]) -> String {
    let name = escape(&super::run::label(step));
    let time_ms = step.response.as_ref().map_or(0, |response| response.time_ms);
    // Tools add up the times of the cases, so each gets its share of the request's.
    let case_seconds = time_ms as f64 / 1_000.0 / cases.len() as f64;

    let mut xml = format!("  <testsuite name=\"{name}\" {}>\n", count_attributes(cases, time_ms));
    for case in cases {
        xml +=
            &format!("    <testcase classname=\"{name}\" name=\"{}\" time=\"{case_seconds:.3}\"", escape(&case.name));
        match &case.problem {
            Some(problem) => {
                let element = problem.element.name();
                let message = escape(&problem.message);
                xml += &format!("><{element} message=\"{message}\">{message}</{element}></testcase>\n");
            }
            None => xml += "/>\n",
        }
    }
    xml + "  </testsuite>\n"
}

/// A case for each of the step's checks. A step without checks is one case itself.
fn cases_of_step(step: &RunStep) -> Vec<JunitCase> {
    match &step.response {
        Some(response) if !response.checks.is_empty() => response.checks.iter().map(case_of_check).collect(),
        _ => vec![JunitCase { name: step.name.clone(), problem: problem_of_step(step) }],
    }
}

fn problem_of_step(step: &RunStep) -> Option<JunitProblem> {
    if step.outcome == Outcome::Passed {
        return None;
    }
    if let Some(response) = &step.response {
        let message = match response.mcp_error {
            Some(kind) => format!("The call ended with a {kind} error."),
            None => format!("The status is {}.", response.status),
        };
        return Some(JunitProblem { element: ProblemElement::Failure, message });
    }
    let element = if step.outcome == Outcome::Skipped { ProblemElement::Skipped } else { ProblemElement::Error };
    let message = step.error.as_ref().map_or("The run ended before it.".to_owned(), ToString::to_string);
    Some(JunitProblem { element, message })
}

fn case_of_check(check: &Check) -> JunitCase {
    let problem = if check.skipped {
        Some(JunitProblem { element: ProblemElement::Skipped, message: "Its script skips it.".to_owned() })
    } else if check.passed {
        None
    } else {
        Some(JunitProblem { element: ProblemElement::Failure, message: failure_message(check) })
    };
    JunitCase { name: check.name.clone(), problem }
}

fn failure_message(check: &Check) -> String {
    let mut lines = Vec::new();
    if let Some(message) = &check.message {
        lines.push(message.clone());
    }
    if let Some(expected) = &check.expected {
        lines.push(format!("expected: {expected}"));
    }
    if let Some(actual) = &check.actual {
        lines.push(format!("actual: {actual}"));
    }
    if let Some(position) = &check.at {
        lines.push(format!("at {position}"));
    }
    lines.join("\n")
}

/// The attributes with which a suite, or the whole document, sums up its cases.
fn count_attributes(cases: &[JunitCase], time_ms: u64) -> String {
    let count = |element| {
        let problems = cases.iter().filter_map(|case| case.problem.as_ref());
        problems.filter(|problem| problem.element == element).count()
    };
    let tests = cases.len();
    let failures = count(ProblemElement::Failure);
    let errors = count(ProblemElement::Error);
    let skipped = count(ProblemElement::Skipped);
    let seconds = time_ms as f64 / 1_000.0;
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}" time="{seconds:.3}""#)
}

/// Escapes text for an attribute.
///
/// XML cannot hold control characters and two others in any form, so they are spelled out.
fn escape(text: &str) -> String {
    let text = visible(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}");
    html_escape::encode_double_quoted_attribute(&text).replace('\n', "&#10;")
}
