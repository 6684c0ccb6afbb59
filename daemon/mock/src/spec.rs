//! Answers from an operation of a spec.

use echolot_openapi::{Direction, Media, Operation, Response, Target, media};
use echolot_proto::send::Pair;
use echolot_workspace::model::Mock;
use serde_json::Value;

use crate::incoming::plain;
use crate::server::is_header_name;
use crate::{Incoming, Reply};

/// Those that say how the body travels are the server's to set.
const OWN_HEADERS: [&str; 4] = ["content-length", "content-encoding", "transfer-encoding", "connection"];

pub(crate) fn answer(mock: &Mock, operation: Operation, parameters: &[Pair], request: &Incoming) -> Reply {
    let key = operation.key();
    if mock.validate_requests {
        let problems = operation.check_request(Target { path: parameters, query: &request.query }, request.message());
        if !problems.is_empty() {
            return Reply::problem(422, format!("The request does not fit {key}. {}.", problems.join(". ")));
        }
    }
    let asked = (request.preference("code").map(|code| code.parse().unwrap_or(0)), request.preference("example"));
    let scenario = mock.scenarios.iter().find(|scenario| operation.is_named(&scenario.operation));
    let (status, example) = match scenario {
        Some(scenario) if asked == (None, None) => (scenario.status, scenario.example.as_deref()),
        _ => asked,
    };
    match choose(operation, status, example) {
        Ok(Some((status, response))) => Reply { note: key, ..reply(operation, status, response, example, request) },
        Ok(None) => Reply { status: 204, note: key, ..Reply::default() },
        Err(problem) => Reply::problem(400, problem),
    }
}

/// The response with that status and that example. Left open, it is the first success. `None` if the operation describes
/// none.
pub(crate) fn choose<'a>(
    operation: Operation<'a>,
    status: Option<u16>,
    example: Option<&str>,
) -> Result<Option<(u16, Response<'a>)>, String> {
    let names = |response: &Response<'a>| {
        response.content().into_iter().flat_map(|media| media.examples).filter_map(|it| it.name).collect::<Vec<_>>()
    };
    let (all, key) = (operation.responses(), operation.key());
    if status.is_none() && example.is_none() && !operation.describes_success() {
        return Ok(None);
    }
    let is_free = |status: &u16| !all.iter().any(|it| it.status() == Some(*status));
    let mut candidates: Vec<_> = match status {
        Some(status) => Vec::from_iter(operation.response(status).map(|response| (status, response))),
        // The default is a success only if nothing else is.
        None => {
            let has_success = all.iter().any(|it| it.status().is_some_and(|status| (200..300).contains(&status)));
            let of_default = if has_success { (500..600).find(is_free).unwrap_or(500) } else { 200 };
            let with_status =
                |it: &Response<'a>| Some((it.status().or((it.key == "default").then_some(of_default))?, *it));
            all.iter().filter_map(with_status).collect()
        }
    };
    candidates.retain(|(status, _)| (200..600).contains(status));
    candidates.sort_by_key(|(status, _)| *status);
    let found = candidates.iter().find(|(_, it)| example.is_none_or(|name| names(it).contains(&name))).copied();
    match (found, example) {
        (Some(found), ..) => Ok(Some(found)),
        (None, Some(name)) if !candidates.is_empty() => {
            let mut known: Vec<_> = candidates.iter().flat_map(|(_, response)| names(response)).collect();
            known.dedup();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Err(format!("{key} has no example `{name}`. It has: {known}."))
        }
        _ => {
            let known: Vec<_> = all.iter().map(|response| response.key).collect();
            Err(format!("{key} has no such status that a mock can answer with. It has: {}.", known.join(", ")))
        }
    }
}

fn reply(operation: Operation, status: u16, response: Response, example: Option<&str>, request: &Incoming) -> Reply {
    let (spec, mut reply) = (operation.spec, Reply { status, ..Reply::default() });
    for header in response.headers() {
        let is_own = header.is_ignored() || OWN_HEADERS.iter().any(|own| header.name.eq_ignore_ascii_case(own));
        if !is_own && is_header_name(header.name) {
            let value = spec.fitting_example(header.schema, header.example, Direction::Response);
            reply = reply.with(header.name, header_text(&value, header.explode));
        }
    }
    let mut content = response.content();
    content.retain(|media| example.is_none() || media.examples.iter().any(|it| it.name == example));
    let Some(media) = negotiate(&content, request.header("accept")).filter(|_| !matches!(status, 204 | 205 | 304))
    else {
        return reply;
    };
    let given = media.given(spec, example);
    let value = match given.first() {
        // What was asked for by name is given as it is, and so is a body that is written out, such as XML.
        Some(named) if example.is_some() => named.clone(),
        Some(text) if text.is_string() && !media::is_json(media::concrete(media.name)) => text.clone(),
        None if media.schema.is_null() && media::is_json(media.name) => Value::Object(Default::default()),
        _ => spec.fitting_example(&media.schema, &given, Direction::Response),
    };
    Reply { body: media.write(spec, &value), ..reply }.with("Content-Type", media::concrete(media.name))
}

/// The first of those that `Accept` ranks highest, and else the first of all.
fn negotiate<'m, 'a>(content: &'m [Media<'a>], accept: Option<&str>) -> Option<&'m Media<'a>> {
    let offered = |range| content.iter().find(|it| media::covers(range, media::concrete(it.name)));
    let weight =
        |range: &str| range.split(';').find_map(|it| it.trim().strip_prefix("q=")?.parse::<f32>().ok()).unwrap_or(1.0);
    let mut ranges: Vec<_> = accept.unwrap_or_default().split(',').filter(|range| weight(range) > 0.0).collect();
    ranges.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    ranges.into_iter().find_map(offered).or(content.first())
}

fn header_text(value: &Value, explode: bool) -> String {
    let between = if explode { '=' } else { ',' };
    let members = match value {
        Value::Array(list) => list.iter().map(plain).collect(),
        Value::Object(object) => object.iter().map(|(key, value)| format!("{key}{between}{}", plain(value))).collect(),
        _ => vec![plain(value)],
    };
    members.join(",")
}
