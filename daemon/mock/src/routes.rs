//! Answers from the routes in a mock's file.

use std::cmp::Reverse;

use echolot_openapi::PathPattern;
use echolot_proto::Result;
use echolot_proto::send::Pair;
use echolot_workspace::model::{Mock, MockResponse, Route, Rule};
use echolot_workspace::template::Syntax;

use crate::{Incoming, Reply, template};

/// The routes that match one of the `paths`, best first, each with its parameters.
pub(crate) fn matching<'a>(mock: &'a Mock, paths: &[&str]) -> Vec<(&'a Route, Vec<Pair>)> {
    let with_parameters =
        |route: &'a Route| Some((route, paths.iter().find_map(|path| PathPattern::new(&route.path).matches(path))?));
    let mut found: Vec<_> = mock.routes.iter().filter_map(with_parameters).collect();
    found.sort_by_cached_key(|(route, _)| (Reverse(PathPattern::new(&route.path).rank()), route.method == Route::ANY));
    found
}

pub(crate) fn takes(route: &Route, method: &str) -> bool {
    route.method == method || route.method == Route::ANY
}

/// `None` if all its responses have rules, and those of none hold.
pub(crate) fn answer(route: &Route, parameters: &[Pair], request: &Incoming) -> Option<Reply> {
    let (code, name) = (request.preference("code"), request.preference("example"));
    let holds = |rule: &Rule| {
        let values = request.values(rule.source, &rule.name, parameters);
        match rule.value.as_str() {
            "" => values.is_empty(),
            "*" => !values.is_empty(),
            wanted => values.iter().any(|value| value == wanted),
        }
    };
    let mut responses = route.responses.iter();
    let chosen = if code.is_some() || name.is_some() {
        let is_asked_for = |it: &&MockResponse| {
            code.is_none_or(|code| code == it.status.to_string()) && name.is_none_or(|_| name == it.name.as_deref())
        };
        let Some(asked_for) = responses.find(is_asked_for) else { return Some(not_offered(route)) };
        Some(asked_for)
    } else {
        responses.find(|it| !it.rules.is_empty() && it.rules.iter().all(holds)).or(route.default_response())
    };
    let Some(response) = chosen else {
        return route.responses.is_empty().then(|| Reply { status: 204, note: route.key(), ..Reply::default() });
    };
    let note = [Some(route.key()), response.name.clone()].into_iter().flatten().collect::<Vec<_>>().join(", ");
    Some(match render(response, parameters, request) {
        Ok(reply) => Reply { note, ..reply },
        Err(error) => Reply::problem(500, format!("{note}: {error}")),
    })
}

pub(crate) fn render(response: &MockResponse, parameters: &[Pair], request: &Incoming) -> Result<Reply> {
    let fill = |text: &str, syntax| template::render(text, syntax, request, parameters);
    let header = |it: &Pair| Ok(Pair::new(&it.name, fill(&it.value, Syntax::Text)?));
    let headers = response.headers.iter().map(header).collect::<Result<Vec<_>>>()?;
    let in_headers = headers.iter().find(|it| it.name.eq_ignore_ascii_case("content-type")).map(|it| &*it.value);
    let content_type = in_headers.or(response.content_type.as_deref()).unwrap_or(template::usual_type(&response.body));
    let (body, content_type) = (fill(&response.body, Syntax::of_content_type(content_type))?, content_type.to_owned());
    let reply = Reply { status: response.status, headers, body, note: String::new() };
    Ok(if reply.body.is_empty() { reply } else { reply.with("Content-Type", content_type) })
}

fn not_offered(route: &Route) -> Reply {
    let name =
        |it: &MockResponse| format!("{} {}", it.status, it.name.as_deref().unwrap_or_default()).trim().to_owned();
    let offered: Vec<_> = route.responses.iter().map(name).collect();
    Reply::problem(400, format!("{} has no response that fits `Prefer`. It has: {}.", route.key(), offered.join(", ")))
}
