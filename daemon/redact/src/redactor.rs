//! The redactor, with a method for each form in which a secret can leave: text, a header, JSON and a stream.

use std::collections::HashSet;
use std::io::Read;
use std::sync::Arc;

use serde_json::Value;

use crate::layer::Layer;
use crate::mask::mask_whole;
use crate::search::spans_to_mask;
use crate::secrets::SecretSet;
use crate::short_secrets::is_short;
use crate::stream::MaskingReader;
use crate::{MASK, names};

/// Masks a fixed choice of secrets, and credential fields whatever they hold. A redactor is cheap to clone.
#[derive(Clone, Default)]
pub struct Redactor {
    sets: Vec<Arc<SecretSet>>,
}

impl Redactor {
    pub fn new(sets: Vec<Arc<SecretSet>>) -> Self {
        Self { sets }
    }

    /// Makes a redactor for secrets that are not compiled yet.
    pub fn of<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(vec![Arc::new(SecretSet::new(secrets))])
    }

    /// Masks a text. If the text is JSON, the result is valid JSON too.
    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    /// Masks bytes that need not be UTF-8.
    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        mask_whole(bytes, &spans_to_mask(&self.sets, bytes))
    }

    /// Wraps `source` in a reader that masks while it reads, in bounded memory.
    pub fn reader<R: Read>(&self, source: R) -> impl Read + use<R> {
        MaskingReader::new(self.sets.clone(), source)
    }

    /// Masks a header's value. A credential header keeps its scheme, and a cookie its name and attributes.
    pub fn header(&self, name: &str, value: &str) -> String {
        if !names::is_credential_header(name) || !names::holds_credential(name, value) {
            return self.text(value);
        }
        let masked = match name.to_ascii_lowercase().as_str() {
            "cookie" => {
                let cookies: Vec<_> = value.split(';').map(|cookie| mask_cookie(cookie, value)).collect();
                cookies.join(";")
            }
            "set-cookie" => match value.split_once(';') {
                Some((cookie, attributes)) => format!("{};{attributes}", mask_cookie(cookie, value)),
                None => mask_cookie(value, value),
            },
            _ => {
                let (scheme, _) = names::split_scheme(value);
                format!("{scheme}{MASK}")
            }
        };
        self.text(&masked)
    }

    /// Masks every string, number and key of a JSON value in place.
    pub fn json(&self, value: &mut Value) {
        self.json_field(value, None);
    }

    /// Masks one JSON value. `credential_name` is the name of the field that holds it, if that is a credential's name.
    fn json_field(&self, value: &mut Value, credential_name: Option<&str>) {
        match value {
            Value::String(text) => match credential_name.filter(|name| names::holds_credential(name, text)) {
                Some(name) if names::is_credential_header(name) => *text = self.header(name, text),
                Some(_) => *text = MASK.to_owned(),
                None => *text = self.text(text),
            },
            Value::Number(number) => {
                let digits = number.as_str();
                let is_credential = credential_name.is_some_and(|name| names::holds_credential(name, digits));
                if is_credential || self.finds_secret(digits.as_bytes()) {
                    *value = MASK.into();
                }
            }
            Value::Array(items) => {
                for item in items {
                    // An API lists its complaints about a password under that field's name.
                    let is_sentence = item.as_str().is_some_and(names::is_sentence);
                    self.json_field(item, if is_sentence { None } else { credential_name });
                }
            }
            Value::Object(fields) => {
                for (name, mut field) in std::mem::take(fields) {
                    self.json_field(&mut field, names::is_credential_field(&name).then_some(&name));
                    // A key is no value, so a short secret does not match it.
                    let masked_name = if is_short(&name) { name } else { self.text(&name) };
                    fields.insert(masked_name, field);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Whether `bytes` hold a known secret in any form. Credential fields do not count.
    pub fn finds_secret(&self, bytes: &[u8]) -> bool {
        Layer::all(bytes).any(|layer| self.sets.iter().any(|set| set.find(&layer.text).next().is_some()))
    }

    /// Counts the known secrets in `bytes`, in the layer of escapes that shows the most.
    pub fn count_secrets(&self, bytes: &[u8]) -> usize {
        Layer::all(bytes).map(|layer| self.count_in_layer(&layer)).max().unwrap_or(0)
    }

    fn count_in_layer(&self, layer: &Layer) -> usize {
        let hits = self.sets.iter().flat_map(|set| set.find(&layer.text));
        let starts: HashSet<_> = hits.map(|span| span.start).collect();
        starts.len()
    }
}

/// Masks the value of one `name=value` out of the header's value `header`.
fn mask_cookie(cookie: &str, header: &str) -> String {
    let Some((name, value)) = cookie.split_once('=') else { return MASK.to_owned() };
    // In a template, a short cookie beside a variable is a setting.
    let is_harmless = names::is_reference(value) || (header.contains("{{") && is_short(value));
    if is_harmless { cookie.to_owned() } else { format!("{name}={MASK}") }
}
