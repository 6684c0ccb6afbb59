//! A request that a mock has received, and the parts of it that rules and templates ask for.

use std::sync::OnceLock;

use echolot_openapi::{CheckedMessage, media};
use echolot_proto::send::Pair;
use echolot_workspace::model::RuleSource;
use serde_json::Value;

use crate::json::{path_keys, unquoted, value_at};

/// A request to a mock.
pub struct MockRequest {
    pub method: String,
    /// The path as it was sent, without decoding.
    pub path: String,
    pub query: Vec<Pair>,
    pub headers: Vec<Pair>,
    pub body: Vec<u8>,
    /// The body if it is JSON, parsed on first use.
    json: OnceLock<Option<Value>>,
}

impl MockRequest {
    /// Makes a request to `target`, which is a path with its query.
    pub fn new(method: &str, target: &str, headers: Vec<Pair>, body: Vec<u8>) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| Pair::new(name, value)).collect();
        Self { method: method.into(), path: path.into(), query, headers, body, json: OnceLock::new() }
    }

    /// A `GET /` that has nothing else, for filling in a template where there is no real request.
    pub(crate) fn blank() -> Self {
        Self::new("GET", "/", Vec::new(), Vec::new())
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.message().header(name)
    }

    pub(crate) fn message(&self) -> CheckedMessage<'_> {
        CheckedMessage { headers: &self.headers, body: &self.body }
    }

    /// The value of one preference in a header such as `Prefer: code=404, example=missing`.
    pub(crate) fn preference(&self, name: &str) -> Option<&str> {
        let headers = self.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("prefer"));
        let preferences = headers.flat_map(|header| header.value.split([',', ';']));
        let mut pairs = preferences.filter_map(|preference| preference.split_once('='));
        let (_, value) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
        Some(value.trim().trim_matches('"'))
    }

    /// Each value that the request has for a name. `parameters` are those of its path.
    pub(crate) fn values(&self, source: RuleSource, name: &str, parameters: &[Pair]) -> Vec<String> {
        let pairs = match source {
            RuleSource::Path => parameters,
            RuleSource::Query => &self.query,
            RuleSource::Header => &self.headers,
            RuleSource::Body => return Vec::from_iter(self.body_value(name)),
        };
        let ignores_case = source == RuleSource::Header;
        let has_name = |pair: &&Pair| pair.name == name || (ignores_case && pair.name.eq_ignore_ascii_case(name));
        pairs.iter().filter(has_name).map(|pair| pair.value.clone()).collect()
    }

    /// Whether the body is JSON, with a string at `path`.
    pub(crate) fn has_string_at(&self, path: &str) -> bool {
        self.json().and_then(|json| value_at(json, path)).is_some_and(Value::is_string)
    }

    /// The value at a path in a JSON body or a form. An empty path gives the whole body.
    fn body_value(&self, path: &str) -> Option<String> {
        if path_keys(path).next().is_none() {
            return (!self.body.is_empty()).then(|| String::from_utf8_lossy(&self.body).into_owned());
        }
        // JSON is tried whatever the `Content-Type` says, since `curl -d` calls it a form.
        if let Some(json) = self.json() {
            return value_at(json, path).map(unquoted);
        }
        if !self.header("content-type").is_some_and(media::is_form) {
            return None;
        }
        let is_named = |name: &str| name == path || path_keys(path).eq([name]);
        let (_, value) = url::form_urlencoded::parse(&self.body).filter(|(name, _)| is_named(name)).last()?;
        Some(value.into_owned())
    }

    fn json(&self) -> Option<&Value> {
        self.json.get_or_init(|| serde_json::from_slice(&self.body).ok()).as_ref()
    }
}
