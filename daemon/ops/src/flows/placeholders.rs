//! What stands for a secret in a flow's values: the mask and a random tag, which only this run's sends can open.
//!
//! A flow can pass a secret on, and yet its code, its journal and its output never hold one. Two seals of one secret
//! differ, so comparing them tells nothing.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use echolot_common::short_id;
use echolot_proto::text::literal_template;
use echolot_redact::MASK;
use regex::Regex;
use serde_json::Value;

/// Past these, a secret is only masked.
const MAX_SEALS: usize = 50_000;
const MAX_SEALED: usize = 64_000;

static SEAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"{}(?:\(([0-9a-f]{{8}})\))?", regex::escape(MASK))).expect("a constant pattern")
});

#[derive(Default)]
pub struct SecretPlaceholders(HashMap<String, HiddenSecret>);

pub struct HiddenSecret {
    /// The variable, field or header that it came from.
    pub name: String,
    pub text: String,
    /// The origin whose response held it.
    pub issuer: Option<String>,
    /// `name` is an expression that gives it again, so the gate can tell which secret it is.
    pub is_variable: bool,
}

pub enum Piece<'a> {
    Text(&'a str),
    /// With its tag.
    Secret(&'a str, &'a HiddenSecret),
}

impl SecretPlaceholders {
    pub fn seal(&mut self, secret: HiddenSecret) -> String {
        let tag = short_id();
        if self.0.len() >= MAX_SEALS || secret.text.len() > MAX_SEALED || self.0.contains_key(&tag) {
            return MASK.to_owned();
        }
        self.0.insert(tag.clone(), secret);
        format!("{MASK}({tag})")
    }

    /// Seals what redaction took out of `raw` to make `masked`, wherever that is one stretch of a value.
    pub fn seal_differences(&mut self, masked: &mut Value, raw: &Value, name: &str, issuer: Option<&str>) {
        match (masked, raw) {
            (Value::Object(members), Value::Object(raws)) => {
                for (name, member) in members {
                    raws.get(name).into_iter().for_each(|raw| self.seal_differences(member, raw, name, issuer));
                }
            }
            (Value::Array(items), Value::Array(raws)) => {
                items.iter_mut().zip(raws).for_each(|(item, raw)| self.seal_differences(item, raw, name, issuer));
            }
            (Value::String(text), Value::String(_) | Value::Number(_)) => {
                let Some((before, after)) = text.split_once(MASK) else { return };
                let raw = echolot_flow::text_of(raw);
                let hidden = raw.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
                if let Some(hidden) = hidden.filter(|hidden| *hidden != MASK) {
                    let (name, issuer) = (name.to_owned(), issuer.map(str::to_owned));
                    let seal = self.seal(HiddenSecret { name, text: hidden.to_owned(), issuer, is_variable: false });
                    *text = format!("{before}{seal}{after}");
                }
            }
            _ => {}
        }
    }

    /// `None` if it holds a mask that is no seal of this run.
    pub fn open<'a>(&'a self, text: &'a str) -> Option<Vec<Piece<'a>>> {
        let (mut pieces, mut at) = (Vec::new(), 0);
        for found in SEAL.captures_iter(text) {
            let (whole, tag) = (found.get(0)?, found.get(1)?.as_str());
            pieces.extend([Piece::Text(&text[at..whole.start()]), Piece::Secret(tag, self.0.get(tag)?)]);
            at = whole.end();
        }
        pieces.push(Piece::Text(&text[at..]));
        pieces.retain(|piece| !matches!(piece, Piece::Text("")));
        Some(pieces)
    }
}

/// A template of the pieces. `refer` gives the expression for a secret.
pub fn template(pieces: &[Piece], is_json: bool, mut refer: impl FnMut(&str, &HiddenSecret) -> String) -> String {
    let of_piece = |piece: &Piece| match piece {
        Piece::Text(text) => literal_template(text),
        Piece::Secret(tag, secret) if is_json => format!("{{{{$jsonEscape({})}}}}", refer(tag, secret)),
        Piece::Secret(tag, secret) => format!("{{{{{}}}}}", refer(tag, secret)),
    };
    pieces.iter().map(of_piece).collect()
}

/// Leaves the plain mask in each seal's place.
pub fn strip_tags(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(stripped) = SEAL.replace_all(text, MASK) {
                *text = stripped;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(strip_tags),
        Value::Object(members) => members.values_mut().for_each(strip_tags),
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
        let mut seals = SecretPlaceholders::default();
        assert_eq!(seals.seal(secret(MAX_SEALED + 1)), MASK);
        let first = seals.seal(secret(MAX_SEALED));
        while seals.0.len() < MAX_SEALS {
            seals.seal(secret(1));
        }
        assert_eq!(seals.seal(secret(1)), MASK);
        assert!(seals.open(&first).is_some() && seals.open(MASK).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_seal_hides_its_secret_and_opens_to_it(secret in "[a-z0-9]{12,30}", before in "[A-Z ]{0,9}", after in "( [A-Z]{1,9})?") {
            let raw = json!({"items": [{"note": format!("{before} {secret}{after}")}]});
            let (mut masked, mut seals) = (raw.clone(), SecretPlaceholders::default());
            Redactor::of([secret.as_str()]).json(&mut masked);
            let mut sealed = masked.clone();
            seals.seal_differences(&mut sealed, &raw, "body", None);
            prop_assert!(!sealed.to_string().contains(&secret));

            let note = sealed["items"][0]["note"].as_str().unwrap();
            let text_of = |piece| match piece {
                Piece::Text(text) => text,
                Piece::Secret(_, secret) => &secret.text,
            };
            let opened: String = seals.open(note).unwrap().into_iter().map(text_of).collect();
            prop_assert_eq!(&raw["items"][0]["note"], &opened);
            prop_assert!(SecretPlaceholders::default().open(note).is_none());
            strip_tags(&mut sealed);
            prop_assert_eq!(sealed, masked);
        }
    }
}
