//! What stands for a secret in a flow's values: the mask and a random tag, which only this run's sends can resolve.
//!
//! A flow can pass a secret on, and yet its code, its journal and its output never hold one. Two placeholders of one
//! secret differ, so comparing them tells nothing.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use echolot_common::short_id;
use echolot_proto::text::literal_template;
use echolot_redact::MASK;
use echolot_workspace::template::Syntax;
use regex::Regex;
use serde_json::Value;

/// Past this number of placeholders in a run, a secret is only masked.
const MAX_PLACEHOLDERS: usize = 50_000;
/// A secret of more bytes than this is only masked.
const MAX_HIDDEN_LENGTH: usize = 64_000;

/// Matches the mask, and captures the tag if one follows.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"{}(?:\(([0-9a-f]{{8}})\))?", regex::escape(MASK))).expect("a constant pattern")
});

/// The secrets behind the placeholders of one run, by tag.
#[derive(Default)]
pub struct SecretPlaceholders(HashMap<String, HiddenSecret>);

/// A secret that a placeholder stands for.
pub struct HiddenSecret {
    /// The variable, field or header that it came from.
    pub name: String,
    pub text: String,
    /// The origin whose response held it.
    pub issuer: Option<String>,
    /// Whether `name` is an expression that gives the secret again, so that the gate can tell which one it is.
    pub is_variable: bool,
}

/// A stretch of a text that may hold placeholders.
pub enum TextPiece<'a> {
    Text(&'a str),
    /// A placeholder's tag, and the secret behind it.
    Secret(&'a str, &'a HiddenSecret),
}

impl SecretPlaceholders {
    /// Returns a new placeholder for a secret, or the plain mask past a limit.
    pub fn hide(&mut self, secret: HiddenSecret) -> String {
        let tag = short_id();
        if self.0.len() >= MAX_PLACEHOLDERS || secret.text.len() > MAX_HIDDEN_LENGTH || self.0.contains_key(&tag) {
            return MASK.to_owned();
        }
        self.0.insert(tag.clone(), secret);
        format!("{MASK}({tag})")
    }

    /// Puts a placeholder for what redaction took out of `raw` to make `masked`, wherever that is one stretch of a
    /// value.
    pub fn hide_differences(&mut self, masked: &mut Value, raw: &Value, name: &str, issuer: Option<&str>) {
        match (masked, raw) {
            (Value::Object(members), Value::Object(raw_members)) => {
                for (name, member) in members {
                    if let Some(raw_member) = raw_members.get(name) {
                        self.hide_differences(member, raw_member, name, issuer);
                    }
                }
            }
            (Value::Array(items), Value::Array(raw_items)) => {
                for (item, raw_item) in items.iter_mut().zip(raw_items) {
                    self.hide_differences(item, raw_item, name, issuer);
                }
            }
            (Value::String(text), Value::String(_) | Value::Number(_)) => {
                let Some((before, after)) = text.split_once(MASK) else { return };
                let raw = echolot_flow::text_of(raw);
                let secret = raw.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
                let Some(secret) = secret.filter(|secret| *secret != MASK) else { return };
                let placeholder = self.hide(HiddenSecret {
                    name: name.to_owned(),
                    text: secret.to_owned(),
                    issuer: issuer.map(str::to_owned),
                    is_variable: false,
                });
                *text = format!("{before}{placeholder}{after}");
            }
            _ => {}
        }
    }

    /// Splits a text at its placeholders. Returns `None` if it holds a mask that is no placeholder of this run.
    pub fn resolve<'a>(&'a self, text: &'a str) -> Option<Vec<TextPiece<'a>>> {
        let mut pieces = Vec::new();
        let mut position = 0;
        for groups in PLACEHOLDER.captures_iter(text) {
            let placeholder = groups.get(0)?;
            let tag = groups.get(1)?.as_str();
            pieces.push(TextPiece::Text(&text[position..placeholder.start()]));
            pieces.push(TextPiece::Secret(tag, self.0.get(tag)?));
            position = placeholder.end();
        }
        pieces.push(TextPiece::Text(&text[position..]));
        pieces.retain(|piece| !matches!(piece, TextPiece::Text("")));
        Some(pieces)
    }
}

/// Joins pieces to a template of text or of JSON. `refer` gives the expression for a secret and its tag.
pub fn template(pieces: &[TextPiece], syntax: Syntax, mut refer: impl FnMut(&str, &HiddenSecret) -> String) -> String {
    let of_piece = |piece: &TextPiece| match piece {
        TextPiece::Text(text) => literal_template(text),
        TextPiece::Secret(tag, secret) if syntax == Syntax::Json => {
            format!("{{{{$jsonEscape({})}}}}", refer(tag, secret))
        }
        TextPiece::Secret(tag, secret) => format!("{{{{{}}}}}", refer(tag, secret)),
    };
    pieces.iter().map(of_piece).collect()
}

/// Leaves the plain mask in each placeholder's place.
pub fn strip_tags(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(stripped) = PLACEHOLDER.replace_all(text, MASK) {
                *text = stripped;
            }
        }
        Value::Array(items) => {
            for item in items {
                strip_tags(item);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                strip_tags(member);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use echolot_redact::Redactor;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_past_a_limit_is_only_masked() {
        let secret =
            |size| HiddenSecret { name: "token".into(), text: "s".repeat(size), issuer: None, is_variable: false };
        let mut placeholders = SecretPlaceholders::default();
        assert_eq!(placeholders.hide(secret(MAX_HIDDEN_LENGTH + 1)), MASK);
        let first = placeholders.hide(secret(MAX_HIDDEN_LENGTH));
        while placeholders.0.len() < MAX_PLACEHOLDERS {
            placeholders.hide(secret(1));
        }
        assert_eq!(placeholders.hide(secret(1)), MASK);
        assert!(placeholders.resolve(&first).is_some() && placeholders.resolve(MASK).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_placeholder_hides_its_secret_and_resolves_to_it(
            secret in "[a-z0-9]{12,30}",
            before in "[A-Z ]{0,9}",
            after in "( [A-Z]{1,9})?",
        ) {
            let raw = json!({"items": [{"note": format!("{before} {secret}{after}")}]});
            let mut masked = raw.clone();
            let mut placeholders = SecretPlaceholders::default();
            Redactor::of([secret.as_str()]).json(&mut masked);
            let mut hidden = masked.clone();
            placeholders.hide_differences(&mut hidden, &raw, "body", None);
            prop_assert!(!hidden.to_string().contains(&secret));

            let note = hidden["items"][0]["note"].as_str().unwrap();
            let text_of = |piece| match piece {
                TextPiece::Text(text) => text,
                TextPiece::Secret(_, secret) => &secret.text,
            };
            let opened: String = placeholders.resolve(note).unwrap().into_iter().map(text_of).collect();
            prop_assert_eq!(&raw["items"][0]["note"], &opened);
            prop_assert!(SecretPlaceholders::default().resolve(note).is_none());
            strip_tags(&mut hidden);
            prop_assert_eq!(hidden, masked);
        }
    }
}
