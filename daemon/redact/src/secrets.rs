//! Finds known secrets in a text, plain or in hex or Base64. Escapes are left to the layers.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::layer::Layer;
use crate::short_secrets::{VALUE_CLOSERS, VALUE_OPENERS, is_short};
use crate::{MASK, Span, names};

/// The longest form for which `aho_corasick` may choose its automaton. Its first choice searches fastest, but building
/// that is quadratic in the length of a form that repeats itself.
const MAX_DFA_FORM: usize = 512;

/// These values are too common to be masked, even if a secret has one of them.
const NEVER_MASKED: [&str; 5] = ["", "true", "false", "null", MASK];

/// A set of secrets, compiled for searching.
#[derive(Default)]
pub struct SecretSet {
    /// The forms of the long secrets, which match anywhere and in any letter case.
    anywhere: Option<AhoCorasick>,
    /// The forms of the short secrets, which match whole values only.
    whole_values: Option<AhoCorasick>,
}

/// The byte strings that a secret can appear as.
type SecretForms = BTreeSet<Vec<u8>>;

#[derive(PartialEq)]
enum LetterCase {
    Any,
    Exact,
}

impl SecretSet {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let mut anywhere = SecretForms::new();
        let mut whole_values = SecretForms::new();
        for secret in secrets {
            // Servers trim what they are sent, and a value read from a file often ends in a newline.
            let secret = secret.trim();
            if NEVER_MASKED.contains(&secret) {
                continue;
            }
            if is_short(secret) {
                add_short_forms(secret, &mut whole_values);
            } else {
                add_long_forms(secret, &mut anywhere);
            }
        }
        Self { anywhere: compile(anywhere, LetterCase::Any), whole_values: compile(whole_values, LetterCase::Exact) }
    }

    /// Yields each place where a secret is in `text`. The places may overlap, and are in no order.
    pub(crate) fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
        let long_hits = hits(self.anywhere.as_ref(), text);
        let short_hits = hits(self.whole_values.as_ref(), text).filter(|span| is_whole_value(text, span));
        long_hits.chain(short_hits)
    }

    /// Returns the length in bytes of the longest form that matches anywhere.
    pub(crate) fn longest_form(&self) -> usize {
        self.anywhere.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }
}

fn hits<'a>(automaton: Option<&'a AhoCorasick>, text: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
    let matches = automaton.map(|automaton| automaton.find_overlapping_iter(text));
    matches.into_iter().flatten().map(|hit| hit.range())
}

fn add_short_forms(secret: &str, forms: &mut SecretForms) {
    forms.extend(escaped_forms(secret));
    let encodings =
        [hex::encode(secret), hex::encode_upper(secret), STANDARD.encode(secret), URL_SAFE_NO_PAD.encode(secret)];
    forms.extend(encodings.map(String::into_bytes));
}

fn add_long_forms(secret: &str, forms: &mut SecretForms) {
    forms.extend(escaped_forms(secret));
    forms.insert(hex::encode(secret).into_bytes());
    // No layer peels Base64 off, so the usual spellings inside it are listed.
    let spellings =
        [secret.to_owned(), json_escaped(secret), ascii_escaped(secret), url_encoded(secret), STANDARD.encode(secret)];
    for spelling in spellings {
        add_base64_forms(&spelling, forms);
    }
}

/// Adds the Base64 characters that depend on `text` alone, for each of the three places where it can start in a group.
fn add_base64_forms(text: &str, forms: &mut SecretForms) {
    for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
        for shift in 0..3_usize {
            let shifted = [&[0; 2][..shift], text.as_bytes()].concat();
            let encoded = alphabet.encode(shifted);
            let start = (shift * 4).div_ceil(3);
            let end = (shift + text.len()) * 4 / 3;
            forms.insert(encoded.as_bytes()[start..end].to_vec());
        }
    }
}

fn compile(forms: SecretForms, case: LetterCase) -> Option<AhoCorasick> {
    if forms.is_empty() {
        return None;
    }
    let has_long_form = forms.iter().any(|form| form.len() > MAX_DFA_FORM);
    let kind = has_long_form.then_some(AhoCorasickKind::ContiguousNFA);
    let built = AhoCorasick::builder().kind(kind).ascii_case_insensitive(case == LetterCase::Any).build(forms);
    // Going on without the search would leak, so this one failure is a panic, which fails only its call.
    Some(built.expect("the secrets together are far smaller than the automaton's limit of 2 GiB"))
}

/// Returns a secret's plain spellings with all their layers. A secret may itself hold what looks like an escape, which
/// is then peeled along with the text.
fn escaped_forms(secret: &str) -> Vec<Vec<u8>> {
    let read_as_latin1: String = secret.bytes().map(char::from).collect();
    let written_as_latin1: Option<Vec<u8>> = secret.chars().map(|character| u8::try_from(character).ok()).collect();
    let texts = [secret.to_owned(), secret.replace(' ', "+"), json_escaped(secret), read_as_latin1];
    let spellings = texts.iter().map(String::as_bytes).chain(written_as_latin1.as_deref());
    let layers = spellings.flat_map(Layer::all);
    layers.map(|layer| layer.text.to_vec()).filter(|form| !form.is_empty()).collect()
}

fn json_escaped(secret: &str) -> String {
    let quoted = serde_json::Value::from(secret).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Escapes a secret for JSON as Python and PHP do, with `\u` for all that is not ASCII.
fn ascii_escaped(secret: &str) -> String {
    let mut escaped = String::new();
    for unit in json_escaped(secret).encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => escaped.push(char::from(byte)),
            _ => escaped.push_str(&format!("\\u{unit:04x}")),
        }
    }
    escaped
}

fn url_encoded(secret: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(secret, RESERVED).to_string()
}

/// Whether `span` is a value from its start to its end, and neither a JSON key nor the first segment of a path.
fn is_whole_value(text: &[u8], span: &Span) -> bool {
    let before = &text[..span.start];
    let after = &text[span.end..];
    let opens = before.last().is_none_or(|byte| VALUE_OPENERS.contains(byte))
        || before.trim_ascii_end().last().is_none_or(|byte| b":,[".contains(byte))
        || names::ends_with_scheme(before);
    let closes = after.iter().find(|byte| **byte != b' ').is_none_or(|byte| VALUE_CLOSERS.contains(byte))
        || (before.ends_with(b"=") && after.starts_with(b" "));
    let is_key = after.strip_prefix(b"\"").is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"));
    let starts_path = after.starts_with(b"/") && !before.ends_with(b"/");
    opens && closes && !is_key && !starts_path
}
