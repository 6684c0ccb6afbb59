//! Answers from the routes in a mock's file.

use std::cmp::Reverse;

use echolot_openapi::PathPattern;
use echolot_proto::Result;
use echolot_proto::send::Pair;
use echolot_workspace::model::{Mock, MockResponse, Route, Rule};
use echolot_workspace::template::Syntax;

use crate::{MockReply, MockRequest, template};

/// A route whose path matches that of a request.
pub(crate) struct RouteMatch<'a> {
    pub route: &'a Route,
    /// The decoded values of the path's parameters.
    parameters: Vec<Pair>,
}

/// The routes that match one of the `paths`, best first. A literal segment beats a parameter, and then a named method
/// beats `any`.
pub(crate) fn matching<'a>(mock: &'a Mock, paths: &[&str]) -> Vec<RouteMatch<'a>> {
    let mut matches = Vec::new();
    for route in &mock.routes {
        let pattern = PathPattern::new(&route.path);
        if let Some(parameters) = paths.iter().find_map(|path| pattern.matches(path)) {
            matches.push(RouteMatch { route, parameters });
        }
    }
    matches.sort_by_cached_key(|found| {
        (Reverse(PathPattern::new(&found.route.path).rank()), found.route.method == Route::ANY)
    });
    matches
}

impl RouteMatch<'_> {
    pub fn takes(&self, method: &str) -> bool {
        self.route.method == method || self.route.method == Route::ANY
    }

    /// Answers with the response that `Prefer` asks for, or else the first whose rules hold, or else the default. If
    /// all responses have rules and those of none hold, the route gives no answer.
    pub fn answer(&self, request: &MockRequest) -> Option<MockReply> {
        let route = self.route;
        let code = request.preference("code");
        let name = request.preference("example");
        if code.is_some() || name.is_some() {
            return Some(match route.responses.iter().find(|response| is_preferred(response, code, name)) {
                Some(response) => self.reply_with(response, request),
                None => not_offered(route),
            });
        }
        if route.responses.is_empty() {
            return Some(MockReply::no_content(route.key()));
        }
        let mut with_rules = route.responses.iter().filter(|response| !response.rules.is_empty());
        let by_rules = with_rules.find(|response| response.rules.iter().all(|rule| self.rule_holds(rule, request)));
        let response = by_rules.or(route.default_response())?;
        Some(self.reply_with(response, request))
    }

    fn rule_holds(&self, rule: &Rule, request: &MockRequest) -> bool {
        let values = request.values(rule.source, &rule.name, &self.parameters);
        match rule.value.as_str() {
            "" => values.is_empty(),
            "*" => !values.is_empty(),
            wanted => values.iter().any(|value| value == wanted),
        }
    }

    fn reply_with(&self, response: &MockResponse, request: &MockRequest) -> MockReply {
        let note = match &response.name {
            Some(name) => format!("{}, {name}", self.route.key()),
            None => self.route.key(),
        };
        match render(response, &self.parameters, request) {
            Ok(reply) => MockReply { note, ..reply },
            Err(error) => MockReply::problem(500, format!("{note}: {error}")),
        }
    }
}

/// Fills in the templates of a response. `parameters` are those of the request's path.
pub(crate) fn render(response: &MockResponse, parameters: &[Pair], request: &MockRequest) -> Result<MockReply> {
    let mut headers = Vec::new();
    for header in &response.headers {
        let value = template::render(&header.value, Syntax::Text, request, parameters)?;
        headers.push(Pair::new(&header.name, value));
    }
    let content_type = match headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type")) {
        Some(header) => header.value.clone(),
        None => response.content_type.as_deref().unwrap_or(template::guess_content_type(&response.body)).to_owned(),
    };
    let body = template::render(&response.body, Syntax::of_content_type(&content_type), request, parameters)?;
    let reply = MockReply { status: response.status, headers, body, note: String::new() };
    Ok(if reply.body.is_empty() { reply } else { reply.with_header("Content-Type", content_type) })
}

/// Whether a response has the status code and the name that a request prefers, as far as the request gives them.
fn is_preferred(response: &MockResponse, code: Option<&str>, name: Option<&str>) -> bool {
    let has_code = code.is_none_or(|code| code == response.status.to_string());
    let has_name = name.is_none() || name == response.name.as_deref();
    has_code && has_name
}

fn not_offered(route: &Route) -> MockReply {
    let mut offered = Vec::new();
    for response in &route.responses {
        let label = format!("{} {}", response.status, response.name.as_deref().unwrap_or_default());
        offered.push(label.trim().to_owned());
    }
    MockReply::problem(
        400,
        format!("{} has no response that fits `Prefer`. It has: {}.", route.key(), offered.join(", ")),
    )
}
