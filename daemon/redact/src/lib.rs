//! Masks secrets and credentials in text, JSON and streams.
//!
//! Encoders differ in what they escape, and encodings nest. So instead of listing spellings, the search peels one
//! layer of escapes after another ([`layer`]) and looks in each for known values ([`secrets`]) and for fields with a
//! credential's name ([`fields`]).

mod fields;
mod layer;
pub mod names;
mod secrets;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use layer::Layer;
pub use secrets::{Secrets, enclosing_value, is_short};

/// What stands where a secret was.
pub const MASK: &str = "[REDACTED]";

type Span = Range<usize>;

/// Masks a fixed choice of secrets, and credential fields whatever they hold. Cheap to clone.
#[derive(Clone, Default)]
pub struct Redactor {
    sets: Vec<Arc<Secrets>>,
}

impl Redactor {
    pub fn new(sets: Vec<Arc<Secrets>>) -> Self {
        Self { sets }
    }

    pub fn of<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(vec![Arc::new(Secrets::new(secrets))])
    }

    /// JSON stays valid JSON.
    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        stream::mask_whole(self, bytes)
    }

    /// Masks while it reads, in bounded memory.
    pub fn reader<R: Read>(&self, source: R) -> impl Read + use<R> {
        stream::Masking::new(self.clone(), source)
    }

    /// Masks a header's value. A credential header keeps its scheme, and a cookie its name and attributes.
    pub fn header(&self, name: &str, value: &str) -> String {
        if !names::is_credential_header(name) || !names::holds_credential(name, value) {
            return self.text(value);
        }
        let mask_cookie = |cookie: &str| match cookie.split_once('=') {
            Some((_, own)) if names::is_reference(own) || (value.contains("{{") && is_short(own)) => cookie.to_owned(),
            Some((name, _)) => format!("{name}={MASK}"),
            None => MASK.to_owned(),
        };
        let masked = match name.to_ascii_lowercase().as_str() {
            "cookie" => value.split(';').map(mask_cookie).collect::<Vec<_>>().join(";"),
            "set-cookie" => match value.split_once(';') {
                Some((cookie, attributes)) => format!("{};{attributes}", mask_cookie(cookie)),
                None => mask_cookie(value),
            },
            _ => format!("{}{MASK}", names::split_scheme(value).0),
        };
        self.text(&masked)
    }

    /// Masks every string, number and key in place.
    pub fn json(&self, value: &mut Value) {
        self.json_field(value, None);
    }

    fn json_field(&self, value: &mut Value, credential: Option<&str>) {
        match value {
            Value::String(text) => match credential.filter(|name| names::holds_credential(name, text)) {
                Some(name) if names::is_credential_header(name) => *text = self.header(name, text),
                Some(_) => *text = MASK.to_owned(),
                None => *text = self.text(text),
            },
            Value::Number(number) => {
                let is_credential = credential.is_some_and(|name| names::holds_credential(name, number.as_str()));
                if is_credential || self.finds_secret(number.as_str().as_bytes()) {
                    *value = MASK.into();
                }
            }
            Value::Array(items) => {
                for item in items {
                    let is_sentence = item.as_str().is_some_and(names::is_sentence);
                    self.json_field(item, credential.filter(|_| !is_sentence));
                }
            }
            Value::Object(fields) => {
                for (name, mut field) in std::mem::take(fields) {
                    self.json_field(&mut field, names::is_credential_field(&name).then_some(&name));
                    // A key is no value, so a short secret does not match it.
                    fields.insert(if is_short(&name) { name } else { self.text(&name) }, field);
                }
            }
            _ => {}
        }
    }

    /// Whether a known secret is in there, in any form. Credential fields do not count.
    pub fn finds_secret(&self, bytes: &[u8]) -> bool {
        Layer::all(bytes).any(|layer| self.sets.iter().any(|set| set.find(&layer.text).next().is_some()))
    }

    /// How often the known secrets are in there, in the layer that shows the most.
    pub fn count_secrets(&self, bytes: &[u8]) -> usize {
        let in_layer = |layer: Layer| {
            self.sets.iter().flat_map(|set| set.find(&layer.text)).map(|span| span.start).collect::<HashSet<_>>().len()
        };
        Layer::all(bytes).map(in_layer).max().unwrap_or(0)
    }

    /// What to mask, in order and without overlaps.
    fn spans(&self, bytes: &[u8]) -> Vec<Span> {
        let mut spans = Vec::new();
        // A field is read in the first layer that shows it. Deeper ones have lost the escapes that delimit its value.
        let mut fields_read = HashSet::new();
        for (depth, layer) in Layer::all(bytes).enumerate() {
            spans.extend(self.sets.iter().flat_map(|set| set.find(&layer.text)).map(|span| layer.source_span(span)));
            for field in fields::find(&layer.text) {
                if fields_read.insert(layer.source_span(field.name).start) {
                    let values = field.values.into_iter().map(|span| layer.source_span(span));
                    spans.extend(
                        values.filter_map(|span| if depth == 0 { Some(span) } else { within_string(bytes, span) }),
                    );
                }
            }
        }
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        spans
    }
}

/// A field that shows only once escapes are peeled off lies inside a string, and its value ends with that string.
fn within_string(source: &[u8], span: Span) -> Option<Span> {
    let is_bare_quote =
        |at: usize| source[at] == b'"' && source[..at].iter().rev().take_while(|c| **c == b'\\').count() % 2 == 0;
    let end = (span.start.saturating_sub(1)..span.end).find(|at| is_bare_quote(*at)).unwrap_or(span.end);
    (end > span.start).then_some(span.start..end)
}
