//! `protocolProfileBehavior`, which folders hand down and Echolot sets on each request.

use echolot_workspace::edit::TomlEntry;
use serde_json::Value;

use crate::Notes;

const MAX_REDIRECTS: i64 = 50;
const DEFAULT_REDIRECTS: i64 = 10;

#[derive(Clone, Copy, Default)]
pub(super) struct Behavior {
    /// Also with GET and the like.
    pub sends_any_body: bool,
    skips_redirects: bool,
    keeps_method_after_redirect: bool,
    skips_tls_checks: bool,
    skips_cookies: bool,
    max_redirects: Option<i64>,
    http_version: Option<&'static str>,
}

impl Behavior {
    pub fn with(mut self, json: &Value, place: &str, notes: &mut Notes) -> Self {
        for (key, value) in json.as_object().into_iter().flatten() {
            match key.as_str() {
                "disableBodyPruning" => self.sends_any_body = value == true,
                "followRedirects" => self.skips_redirects = value == false,
                "followOriginalHttpMethod" => self.keeps_method_after_redirect = value == true,
                "strictSSL" => self.skips_tls_checks = value == false,
                "disableCookies" => self.skips_cookies = value == true,
                "maxRedirects" => self.max_redirects = value.as_i64(),
                "protocolVersion" => self.http_version = ["http1", "http2"].into_iter().find(|it| value == *it),
                _ if is_set(value) => notes.add(place, format!("The setting `{key}` has no counterpart.")),
                _ => {}
            }
        }
        if json["maxRedirects"].as_i64().is_some_and(|most| most > MAX_REDIRECTS) {
            notes.add(place, format!("The number of redirects was lowered to the limit of {MAX_REDIRECTS}."));
        }
        self
    }

    pub fn settings(&self, method: &str) -> TomlEntry {
        let redirect_method = match method {
            "GET" | "HEAD" => None,
            _ if self.keeps_method_after_redirect => Some("keep"),
            // A POST becomes a GET without the setting too.
            "POST" => None,
            _ => Some("get"),
        };
        let most =
            self.max_redirects.map(|most| most.clamp(0, MAX_REDIRECTS)).filter(|most| *most != DEFAULT_REDIRECTS);
        let all: TomlEntry = vec![
            ("verify-tls", self.skips_tls_checks.then(|| false.into())),
            ("follow-redirects", self.skips_redirects.then(|| false.into())),
            ("max-redirects", most.map(Into::into)),
            ("redirect-method", redirect_method.map(Into::into)),
            ("cookies", self.skips_cookies.then(|| false.into())),
            ("http-version", self.http_version.map(Into::into)),
        ];
        all.into_iter().filter(|(_, value)| value.is_some()).collect()
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => members.values().any(is_set),
        _ => true,
    }
}
