use std::sync::OnceLock;

use echolot_openapi::{Message, media};
use echolot_proto::send::Pair;
use echolot_workspace::model::RuleSource;
use serde_json::Value;

/// A request to a mock.
pub struct Incoming {
    pub method: String,
    /// As it was sent.
    pub path: String,
    pub query: Vec<Pair>,
    pub headers: Vec<Pair>,
    pub body: Vec<u8>,
    json: OnceLock<Option<Value>>,
}

impl Incoming {
    /// `target` is the path with its query.
    pub fn new(method: &str, target: &str, headers: Vec<Pair>, body: Vec<u8>) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| Pair::new(name, value)).collect();
        Self { method: method.into(), path: path.into(), query, headers, body, json: OnceLock::new() }
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.message().header(name)
    }

    pub(crate) fn message(&self) -> Message<'_> {
        Message { headers: &self.headers, body: &self.body }
    }

    /// As in `Prefer: code=404, example=missing`.
    pub(crate) fn preference(&self, name: &str) -> Option<&str> {
        let headers = self.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("prefer"));
        let mut all = headers.flat_map(|header| header.value.split([',', ';'])).filter_map(|it| it.split_once('='));
        all.find(|(key, _)| key.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().trim_matches('"'))
    }

    /// Each value that the request has for a name. `parameters` are those of its path.
    pub(crate) fn values(&self, source: RuleSource, name: &str, parameters: &[Pair]) -> Vec<String> {
        let pairs = match source {
            RuleSource::Path => parameters,
            RuleSource::Query => &self.query,
            RuleSource::Header => &self.headers,
            RuleSource::Body => return Vec::from_iter(self.in_body(name)),
        };
        let is_named =
            |it: &&Pair| it.name == name || (source == RuleSource::Header && it.name.eq_ignore_ascii_case(name));
        pairs.iter().filter(is_named).map(|pair| pair.value.clone()).collect()
    }

    /// Whether the body is JSON, with a string at `path`.
    pub(crate) fn has_string_at(&self, path: &str) -> bool {
        self.json().and_then(|json| at(json, path)).is_some_and(Value::is_string)
    }

    /// With no path, it is the whole body.
    fn in_body(&self, path: &str) -> Option<String> {
        if keys(path).next().is_none() {
            return (!self.body.is_empty()).then(|| String::from_utf8_lossy(&self.body).into_owned());
        }
        // `curl -d` calls JSON a form.
        if let Some(json) = self.json() {
            return at(json, path).map(plain);
        }
        let is_form = self.header("content-type").is_some_and(media::is_form);
        let fields = url::form_urlencoded::parse(if is_form { &self.body } else { &[] });
        let is_named = |name: &str| name == path || keys(path).eq([name]);
        fields.filter(|(name, _)| is_named(name)).last().map(|(_, value)| value.into_owned())
    }

    fn json(&self) -> Option<&Value> {
        self.json.get_or_init(|| serde_json::from_slice(&self.body).ok()).as_ref()
    }
}

/// Of `a.b`, `items.0` or `$.items[0]`.
fn keys(path: &str) -> impl Iterator<Item = &str> {
    path.trim_start_matches('$').split(['.', '[', ']']).filter(|key| !key.is_empty())
}

fn at<'a>(json: &'a Value, path: &str) -> Option<&'a Value> {
    let inner =
        keys(path).try_fold(json, |value, key| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?)));
    inner.or(json.get(path))
}

pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
