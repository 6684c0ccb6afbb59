use std::time::Duration;

use echolot_proto::history::{Difference, OpenedExchange};
use echolot_proto::send::Pair;
use serde_json::Value;

/// It differs between any two responses.
const NOISE: &str = "date";

pub fn difference(first: &OpenedExchange, second: &OpenedExchange) -> Difference {
    let diff = |text: fn(&OpenedExchange) -> String| {
        let (old, new) = (text(first), text(second));
        let lines = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&old, &new);
        lines.unified_diff().header(&first.exchange.id, &second.exchange.id).to_string()
    };
    let (request, response) = (diff(request), diff(response));
    Difference { same: request.is_empty() && response.is_empty(), request, response }
}

fn request(it: &OpenedExchange) -> String {
    let start = format!("{} {}", it.exchange.method, it.exchange.url);
    message(start, &it.request_headers, it.request_body.as_deref().unwrap_or_default())
}

fn response(it: &OpenedExchange) -> String {
    let body = it.body.as_deref().unwrap_or_default();
    message(it.exchange.error.clone().unwrap_or_else(|| it.exchange.outcome()), &it.response_headers, body)
}

/// The order of headers and of an object's members means nothing.
fn message(start: String, headers: &[Pair], body: &str) -> String {
    let headers = headers.iter().filter(|header| !header.name.eq_ignore_ascii_case(NOISE));
    let mut headers: Vec<_> =
        headers.map(|Pair { name, value }| format!("{}: {value}\n", name.to_lowercase())).collect();
    headers.sort();
    let sorted = |mut json: Value| {
        json.sort_all_objects();
        format!("{json:#}")
    };
    format!("{start}\n{}\n{}\n", headers.concat(), serde_json::from_str(body).map_or_else(|_| body.to_owned(), sorted))
}
