//! A run as JUnit XML: a suite for each request that was run, and a case for each of its checks.

use echolot_proto::run::{Outcome, RunStep, RunSummary};
use echolot_proto::send::Check;
use echolot_proto::text::visible;

struct Case {
    name: String,
    /// The element that says why it did not pass, and its text.
    problem: Option<(&'static str, String)>,
}

pub fn report(steps: &[RunStep], summary: &RunSummary) -> String {
    let suites: Vec<_> = steps.iter().map(|step| (step, cases(step))).collect();
    let totals = counts(&suites.iter().flat_map(|(_, cases)| cases).collect::<Vec<_>>(), summary.time_ms);
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"echolot\" {totals}>\n");
    for (step, cases) in &suites {
        let (name, time_ms) = (escape(&super::run::label(step)), step.response.as_ref().map_or(0, |it| it.time_ms));
        xml += &format!("  <testsuite name=\"{name}\" {}>\n", counts(&cases.iter().collect::<Vec<_>>(), time_ms));
        for case in cases {
            // Tools add up the times of the cases.
            let time = time_ms as f64 / 1_000.0 / cases.len() as f64;
            xml += &format!("    <testcase classname=\"{name}\" name=\"{}\" time=\"{time:.3}\"", escape(&case.name));
            xml += &case.problem.as_ref().map_or("/>\n".to_owned(), |(kind, text)| {
                format!("><{kind} message=\"{0}\">{0}</{kind}></testcase>\n", escape(text))
            });
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn cases(step: &RunStep) -> Vec<Case> {
    let problem = match (&step.response, step.outcome) {
        (Some(response), _) if !response.checks.is_empty() => return response.checks.iter().map(of_check).collect(),
        (_, Outcome::Passed) => None,
        (Some(response), _) => Some((
            "failure",
            match response.mcp_error {
                Some(kind) => format!("The call ended with a {kind} error."),
                None => format!("The status is {}.", response.status),
            },
        )),
        (None, outcome) => {
            let cause = step.error.as_ref().map_or("The run ended before it.".to_owned(), ToString::to_string);
            Some((if outcome == Outcome::Skipped { "skipped" } else { "error" }, cause))
        }
    };
    vec![Case { name: step.name.clone(), problem }]
}

fn of_check(check: &Check) -> Case {
    let parts = [("expected:", &check.expected), ("actual:", &check.actual), ("at", &check.at)];
    let lines = parts.into_iter().filter_map(|(label, text)| Some(format!("{label} {}", text.as_ref()?)));
    let problem = match (check.skipped, check.passed) {
        (true, _) => Some(("skipped", "Its script skips it.".to_owned())),
        (_, true) => None,
        _ => Some(("failure", check.message.iter().cloned().chain(lines).collect::<Vec<_>>().join("\n"))),
    };
    Case { name: check.name.clone(), problem }
}

fn counts(cases: &[&Case], time_ms: u64) -> String {
    let with =
        |wanted| cases.iter().filter(|case| case.problem.as_ref().is_some_and(|(kind, _)| *kind == wanted)).count();
    let ([failures, errors, skipped], time) = (["failure", "error", "skipped"].map(with), time_ms as f64 / 1_000.0);
    format!(r#"tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}" time="{time:.3}""#, cases.len())
}

/// XML cannot hold control characters and two others in any form, so they are spelled out.
fn escape(text: &str) -> String {
    let text = visible(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}");
    html_escape::encode_double_quoted_attribute(&text).replace('\n', "&#10;")
}
