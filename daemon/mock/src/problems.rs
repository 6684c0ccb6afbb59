//! Finds what is wrong with a mock beyond the form of its file.

use echolot_openapi::{Spec, media};
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_workspace::model::{Mock, MockResponse, Scenario};
use echolot_workspace::template::{calls_take, variable_names};

use crate::reply::is_header_name;
use crate::spec::{ResponseChoice, choose_response};
use crate::{MockRequest, routes, template};

/// The first problem of each scenario, and then of each response of a route.
pub(crate) fn find(mock: &Mock, spec: Option<&Spec>) -> Vec<Diagnostic> {
    let of_scenarios = mock.scenarios.iter().map(|scenario| (scenario.line, check_scenario(scenario, spec)));
    let responses = mock.routes.iter().flat_map(|route| &route.responses);
    let of_responses = responses.map(|response| (response.line, check_response(response)));
    let mut diagnostics = Vec::new();
    for (line, result) in of_scenarios.chain(of_responses) {
        if let Err(MockProblem { severity, message, remedy }) = result {
            diagnostics.push(Diagnostic { severity, file: Mock::file_of(&mock.slug), line, message, remedy });
        }
    }
    diagnostics
}

/// A diagnostic without its file and line.
struct MockProblem {
    severity: Severity,
    message: String,
    remedy: String,
}

fn error(message: impl Into<String>, remedy: impl Into<String>) -> MockProblem {
    MockProblem { severity: Severity::Error, message: message.into(), remedy: remedy.into() }
}

fn warning(message: impl Into<String>, remedy: impl Into<String>) -> MockProblem {
    MockProblem { severity: Severity::Warning, message: message.into(), remedy: remedy.into() }
}

fn check_scenario(scenario: &Scenario, spec: Option<&Spec>) -> Result<(), MockProblem> {
    let spec = spec.ok_or_else(|| warning("A scenario has no effect without a spec.", "Add `spec`."))?;
    let operation = spec
        .named_operation(&scenario.operation)
        .map_err(|cause| warning(cause.message, cause.hint.unwrap_or_default()))?;
    choose_response(operation, ResponseChoice::of_scenario(scenario))
        .map_err(|message| warning(message, "Name one of those."))?;
    Ok(())
}

/// Fills a response in for a blank request, and looks at the result.
fn check_response(response: &MockResponse) -> Result<(), MockProblem> {
    if let Some(header) = response.headers.iter().find(|header| !is_header_name(&header.name)) {
        return Err(error(format!("`{}` is not a header's name.", header.name), "Correct it."));
    }
    let request = MockRequest::blank();
    let reply = match routes::render(response, &[], &request) {
        Ok(reply) => reply,
        // A call may take a part of the request, which is not there yet.
        Err(_) if calls_take(&response.body, |name| name.starts_with("request.")) => return Ok(()),
        Err(cause) => return Err(error(cause.message, cause.hint.unwrap_or_default())),
    };
    let names = variable_names(&response.body).unwrap_or_default();
    if let Some(name) = names.iter().find(|name| template::request_part(name, &request, &[]).is_none()) {
        let remedy =
            "A mock reads no variable. It has request.params, request.query, request.headers and request.body.";
        return Err(warning(format!("`{{{{{name}}}}}` stays as it is written."), remedy));
    }
    let is_json = reply.headers.iter().any(|header| header.name == "Content-Type" && media::is_json(&header.value));
    if is_json && let Err(cause) = serde_json::from_str::<serde_json::Value>(&reply.body) {
        return Err(warning(format!("This body is not JSON: {cause}."), "Correct it, or set `content-type`."));
    }
    Ok(())
}
