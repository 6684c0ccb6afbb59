//! Answers from an operation of a spec.

use echolot_openapi::{
    MediaBody, MessageDirection, PathMatch, Spec, SpecOperation, SpecResponse, UrlParameters, check_request,
    fitting_example, media,
};
use echolot_workspace::model::{Mock, Scenario};
use serde_json::{Value, json};

use crate::json::unquoted;
use crate::reply::is_header_name;
use crate::{MockReply, MockRequest};

/// The headers that say how the body travels, and so are the server's to set.
const TRANSPORT_HEADERS: [&str; 4] = ["content-length", "content-encoding", "transfer-encoding", "connection"];

/// Checks a request if the mock says so, and answers with the response that `Prefer` or else a scenario asks for.
pub(crate) fn answer(mock: &Mock, found: &PathMatch, request: &MockRequest) -> MockReply {
    let operation = found.operation;
    let key = operation.key();
    if mock.validate_requests {
        let url = UrlParameters { path: &found.parameters, query: &request.query };
        let problems = check_request(operation, url, request.message());
        if !problems.is_empty() {
            return MockReply::problem(422, format!("The request does not fit {key}. {}.", problems.join(". ")));
        }
    }
    let mut choice = ResponseChoice::of_request(request);
    if choice.is_open()
        && let Some(scenario) = mock.scenarios.iter().find(|scenario| operation.is_named(&scenario.operation))
    {
        choice = ResponseChoice::of_scenario(scenario);
    }
    match choose_response(operation, choice) {
        Ok(Some(chosen)) => MockReply { note: key, ..make_reply(operation.spec, chosen, choice.example, request) },
        Ok(None) => MockReply::no_content(key),
        Err(problem) => MockReply::problem(400, problem),
    }
}

/// Which of an operation's responses is asked for.
#[derive(Clone, Copy)]
pub(crate) struct ResponseChoice<'a> {
    status: Option<u16>,
    /// The name of one of the spec's examples.
    example: Option<&'a str>,
}

impl<'a> ResponseChoice<'a> {
    fn of_request(request: &'a MockRequest) -> Self {
        // A code that is no number becomes a status that no response has.
        let status = request.preference("code").map(|code| code.parse().unwrap_or(0));
        Self { status, example: request.preference("example") }
    }

    pub fn of_scenario(scenario: &'a Scenario) -> Self {
        Self { status: scenario.status, example: scenario.example.as_deref() }
    }

    fn is_open(self) -> bool {
        self.status.is_none() && self.example.is_none()
    }
}

/// A response of the spec, and the status to send it with. The spec may have a range or a default in its place.
#[derive(Clone, Copy)]
pub(crate) struct StatusResponse<'a> {
    status: u16,
    response: SpecResponse<'a>,
}

/// The response that fits a choice. If the choice is open, it is the first success, or `None` if the operation
/// describes none. Fails with a sentence that lists what the operation has.
pub(crate) fn choose_response<'a>(
    operation: SpecOperation<'a>,
    choice: ResponseChoice,
) -> Result<Option<StatusResponse<'a>>, String> {
    if choice.is_open() && !operation.describes_success() {
        return Ok(None);
    }
    let mut candidates = match choice.status {
        Some(status) => Vec::from_iter(operation.response(status).map(|response| StatusResponse { status, response })),
        None => all_with_status(operation),
    };
    candidates.retain(|candidate| (200..600).contains(&candidate.status));
    candidates.sort_by_key(|candidate| candidate.status);
    let key = operation.key();
    let Some(&first) = candidates.first() else {
        let listed: Vec<_> = operation.responses().iter().map(|response| response.key).collect();
        return Err(format!("{key} has no such status that a mock can answer with. It has: {}.", listed.join(", ")));
    };
    let Some(name) = choice.example else { return Ok(Some(first)) };
    if let Some(&candidate) = candidates.iter().find(|candidate| example_names(candidate.response).contains(&name)) {
        return Ok(Some(candidate));
    }
    let mut known: Vec<_> = candidates.iter().flat_map(|candidate| example_names(candidate.response)).collect();
    known.dedup();
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    Err(format!("{key} has no example `{name}`. It has: {known}."))
}

fn all_with_status(operation: SpecOperation<'_>) -> Vec<StatusResponse<'_>> {
    let responses = operation.responses();
    let mut all = Vec::new();
    for &response in &responses {
        let status = if response.is_default() { Some(status_of_default(&responses)) } else { response.status() };
        if let Some(status) = status {
            all.push(StatusResponse { status, response });
        }
    }
    all
}

/// The default response is a success only if no other is. Otherwise it gets the first server error that is not listed.
fn status_of_default(responses: &[SpecResponse]) -> u16 {
    let listed: Vec<_> = responses.iter().filter_map(SpecResponse::status).collect();
    if !listed.iter().any(|status| (200..300).contains(status)) {
        return 200;
    }
    (500..600).find(|status| !listed.contains(status)).unwrap_or(500)
}

fn example_names(response: SpecResponse<'_>) -> Vec<&str> {
    response.content().into_iter().flat_map(|body| body.examples).filter_map(|example| example.name).collect()
}

/// Makes up the headers and the body of a response. `example` names the one to take as the body.
fn make_reply(spec: &Spec, chosen: StatusResponse, example: Option<&str>, request: &MockRequest) -> MockReply {
    let StatusResponse { status, response } = chosen;
    let mut reply = MockReply { status, ..MockReply::default() };
    for header in response.headers() {
        let is_transport = TRANSPORT_HEADERS.iter().any(|name| header.name.eq_ignore_ascii_case(name));
        if !header.is_ignored() && !is_transport && is_header_name(header.name) {
            let value = fitting_example(spec, header.schema, header.example, MessageDirection::Response);
            let separator = if header.serialization.explode { '=' } else { ',' };
            reply = reply.with_header(header.name, header_text(&value, separator));
        }
    }
    if matches!(status, 204 | 205 | 304) {
        return reply;
    }
    let mut bodies = response.content();
    if example.is_some() {
        bodies.retain(|body| body.examples.iter().any(|given| given.name == example));
    }
    let Some(body) = negotiate(&bodies, request.header("accept").unwrap_or_default()) else { return reply };
    reply.body = body.serialize(spec, &body_value(spec, body, example));
    reply.with_header("Content-Type", media::concrete(body.media_type))
}

fn body_value(spec: &Spec, body: &MediaBody, example: Option<&str>) -> Value {
    let given = body.example_values(spec, example);
    match given.first() {
        // What was asked for by name is given as it is, and so is a body that is written out, such as XML.
        Some(named) if example.is_some() => named.clone(),
        Some(text) if text.is_string() && !body.is_json() => text.clone(),
        None if body.schema.is_null() && media::is_json(body.media_type) => json!({}),
        _ => fitting_example(spec, &body.schema, &given, MessageDirection::Response),
    }
}

/// The first of the bodies that `Accept` ranks highest, or else the first of all.
fn negotiate<'b, 'a>(bodies: &'b [MediaBody<'a>], accept: &str) -> Option<&'b MediaBody<'a>> {
    let mut ranges: Vec<_> = accept.split(',').filter(|range| quality(range) > 0.0).collect();
    ranges.sort_by(|left, right| quality(right).total_cmp(&quality(left)));
    let body_in = |range| bodies.iter().find(|body| media::covers(range, media::concrete(body.media_type)));
    ranges.into_iter().find_map(body_in).or(bodies.first())
}

/// The `q` of one range in an `Accept` header.
fn quality(range: &str) -> f32 {
    range.split(';').find_map(|parameter| parameter.trim().strip_prefix("q=")?.parse().ok()).unwrap_or(1.0)
}

/// A value in the simple style of headers. `separator` goes between each key of an object and its value.
fn header_text(value: &Value, separator: char) -> String {
    let members = match value {
        Value::Array(list) => list.iter().map(unquoted).collect(),
        Value::Object(object) => {
            object.iter().map(|(key, value)| format!("{key}{separator}{}", unquoted(value))).collect()
        }
        _ => vec![unquoted(value)],
    };
    members.join(",")
}
