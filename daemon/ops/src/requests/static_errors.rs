//! Finds what is wrong with a request without filling it in.

use echolot_pipeline::is_type;
use echolot_proto::Error;
use echolot_query::{JsonPath, text};
use echolot_request::origin_of;
use echolot_workspace::model::{CaptureSource, Comparison, Kind, Request};
use serde_json::Value;

/// What is wrong with a request whatever its variables hold, with the line if it is known.
pub fn static_errors(request: &Request) -> Vec<(Option<usize>, Error)> {
    let json_path = |path: &Option<String>| JsonPath::parse(path.as_deref()?).err();
    let pattern = |pattern: &Option<String>| text::regex(pattern.as_deref().filter(|it| !it.contains("{{"))?).err();
    let of_assertions = request.assertions.iter().map(|assertion| {
        let of_pattern = || pattern(&assertion.expected).filter(|_| assertion.check == Comparison::Matches);
        let named_type =
            assertion.expected.as_deref().filter(|it| assertion.check == Comparison::IsType && !it.contains("{{"));
        let of_type = || is_type(&Value::Null, named_type?).err();
        (assertion.line, json_path(&assertion.path).or_else(of_pattern).or_else(of_type))
    });
    let of_captures = request.captures.iter().map(|capture| match capture.from {
        CaptureSource::Json => (capture.line, json_path(&capture.path)),
        CaptureSource::Body => (capture.line, pattern(&capture.path)),
        _ => (capture.line, None),
    });
    let is_no_address = matches!(request.kind, Kind::Http | Kind::Graphql)
        && !request.url.is_empty()
        && !request.url.contains("{{")
        && origin_of(&request.url).is_none();
    let of_url = is_no_address
        .then(|| Error::usage("`url` is not an HTTP address.").hint("Start it with https://, http:// or a variable."));
    of_assertions.chain(of_captures).chain([(None, of_url)]).filter_map(|(line, error)| Some((line, error?))).collect()
}
