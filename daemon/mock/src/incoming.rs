use std::sync::OnceLock;

use echolot_openapi::{Message, media};
use echolot_proto::send::Pair;
use echolot_workspace::model::RuleSource;
use serde_json::{Map, Value};

/// A request to a mock.
pub struct Incoming {
    pub method: String,
    /// As it was sent.
    pub path: String,
    pub query: Vec<Pair>,
    pub headers: Vec<Pair>,
    pub body: Vec<u8>,
    fields: OnceLock<Value>,
}

impl Incoming {
    /// `target` is the path with its query.
    pub fn new(method: &str, target: &str, headers: Vec<Pair>, body: Vec<u8>) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| Pair::new(name, value)).collect();
        Self { method: method.into(), path: path.into(), query, headers, body, fields: OnceLock::new() }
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

    /// Takes `a.b`, `items.0` or `$.items[0]`. With no path, it is the whole body.
    fn in_body(&self, path: &str) -> Option<String> {
        let mut keys = path.trim_start_matches('$').split(['.', '[', ']']).filter(|key| !key.is_empty()).peekable();
        if keys.peek().is_none() {
            return (!self.body.is_empty()).then(|| String::from_utf8_lossy(&self.body).into_owned());
        }
        let fields = self.fields.get_or_init(|| self.read_fields());
        let inner =
            keys.try_fold(fields, |value, key| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?)));
        inner.or(fields.get(path)).map(plain)
    }

    fn read_fields(&self) -> Value {
        // `curl -d` calls JSON a form.
        serde_json::from_slice(&self.body).unwrap_or_else(|_| {
            let is_form = self.header("content-type").is_some_and(media::is_form);
            let fields = url::form_urlencoded::parse(if is_form { &self.body } else { &[] });
            fields.map(|(name, value)| (name.into_owned(), value.into())).collect::<Map<_, _>>().into()
        })
    }
}

pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
