//! What is wrong with a mock beyond the form of its file.

use echolot_openapi::media;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_workspace::model::{Mock, MockResponse, Scenario};
use echolot_workspace::template::{calls_take, variable_names};

use crate::server::is_header_name;
use crate::{Definition, Incoming, routes, spec, template};

/// A message and a remedy.
type Problem = (Severity, String, String);

impl Definition {
    pub fn problems(&self) -> Vec<Diagnostic> {
        let responses = self.mock.routes.iter().flat_map(|route| &route.responses);
        let of_responses = responses.map(|response| (response.line, of_response(response)));
        let of_scenarios = self.mock.scenarios.iter().map(|scenario| (scenario.line, self.of_scenario(scenario)));
        let diagnostic = |(line, problem): (_, Option<Problem>)| {
            let (severity, message, remedy) = problem?;
            Some(Diagnostic { severity, file: Mock::file_of(&self.mock.slug), line, message, remedy })
        };
        of_scenarios.chain(of_responses).filter_map(diagnostic).collect()
    }

    fn of_scenario(&self, scenario: &Scenario) -> Option<Problem> {
        let warning = |message, remedy: &str| Some((Severity::Warning, message, remedy.to_owned()));
        let Some(spec) = &self.spec else {
            return warning("A scenario has no effect without a spec.".into(), "Add `spec`.");
        };
        let operation = match spec.named_operation(&scenario.operation) {
            Ok(operation) => operation,
            Err(error) => return warning(error.message, &error.hint.unwrap_or_default()),
        };
        warning(spec::choose(operation, scenario.status, scenario.example.as_deref()).err()?, "Name one of those.")
    }
}

fn of_response(response: &MockResponse) -> Option<Problem> {
    let request = Incoming::new("GET", "/", Vec::new(), Vec::new());
    if let Some(header) = response.headers.iter().find(|header| !is_header_name(&header.name)) {
        return Some((Severity::Error, format!("`{}` is not a header's name.", header.name), "Correct it.".into()));
    }
    // A call may take a part of the request, which is not there yet.
    let takes_parts = calls_take(&response.body, |name| name.starts_with("request."));
    let reply = match routes::render(response, &[], &request) {
        Ok(reply) => reply,
        Err(_) if takes_parts => return None,
        Err(error) => return Some((Severity::Error, error.message, error.hint.unwrap_or_default())),
    };
    let names = variable_names(&response.body).unwrap_or_default();
    if let Some(name) = names.iter().find(|name| template::part(name, &request, &[]).is_none()) {
        let remedy =
            "A mock reads no variable. It has request.params, request.query, request.headers and request.body.";
        return Some((Severity::Warning, format!("`{{{{{name}}}}}` stays as it is written."), remedy.into()));
    }
    let is_json = reply.headers.iter().any(|it| it.name == "Content-Type" && media::is_json(&it.value));
    let cause = serde_json::from_str::<serde_json::Value>(&reply.body).err().filter(|_| is_json)?;
    Some((Severity::Warning, format!("This body is not JSON: {cause}."), "Correct it, or set `content-type`.".into()))
}
