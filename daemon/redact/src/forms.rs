//! The byte strings that a secret can appear as: plain, in hex or in Base64. Escapes are left to the layers.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Span;
use crate::json_position::json_escaped;
use crate::layer::Layer;
use crate::names::ends_with_scheme;
use crate::weak_secrets::{VALUE_CLOSERS, VALUE_OPENERS, is_common_word, is_short};

/// Where in a text a form counts as its secret.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fit {
    /// Anywhere, and in any letter case.
    Anywhere,
    WholeWord,
    WholeValue,
}

/// Lists the forms of a secret, each with where it counts.
pub(crate) fn forms_of(secret: &str) -> Vec<(Vec<u8>, Fit)> {
    let mut plain = escaped_forms(secret);
    if is_short(secret) {
        let encodings =
            [hex::encode(secret), hex::encode_upper(secret), STANDARD.encode(secret), URL_SAFE_NO_PAD.encode(secret)];
        plain.extend(encodings.map(String::into_bytes));
        return plain.into_iter().map(|form| (form, Fit::WholeValue)).collect();
    }
    let fit = if is_common_word(secret) { Fit::WholeWord } else { Fit::Anywhere };
    let encoded = encoded_forms(secret).into_iter().map(|form| (form, Fit::Anywhere));
    plain.into_iter().map(|form| (form, fit)).chain(encoded).collect()
}

/// The forms of a text in hex, and at any place in Base64.
pub(crate) fn encoded_forms(text: &str) -> BTreeSet<Vec<u8>> {
    let mut forms = BTreeSet::from([hex::encode(text).into_bytes()]);
    // No layer peels Base64 off, so the usual spellings inside it are listed.
    let spellings =
        [text.to_owned(), json_escaped(text), ascii_escaped(text), url_encoded(text), STANDARD.encode(text)];
    for spelling in BTreeSet::from(spellings) {
        add_base64_forms(&spelling, &mut forms);
    }
    forms
}

/// Adds the Base64 characters that depend on `text` alone, for each of the three places where it can start in a group.
fn add_base64_forms(text: &str, forms: &mut BTreeSet<Vec<u8>>) {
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

/// Returns a secret's plain spellings with all their layers. A secret may itself hold what looks like an escape, which
/// is then peeled along with the text.
fn escaped_forms(secret: &str) -> BTreeSet<Vec<u8>> {
    let read_as_latin1: String = secret.bytes().map(char::from).collect();
    let written_as_latin1: Option<Vec<u8>> = secret.chars().map(|character| u8::try_from(character).ok()).collect();
    let texts = [secret.to_owned(), secret.replace(' ', "+"), json_escaped(secret), read_as_latin1];
    let spellings: BTreeSet<_> = texts.iter().map(String::as_bytes).chain(written_as_latin1.as_deref()).collect();
    let mut forms = BTreeSet::new();
    for spelling in spellings {
        Layer::visit_all(spelling, |layer| {
            forms.insert(layer.text.to_vec());
        });
    }
    forms.retain(|form| !form.is_empty());
    forms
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

/// Escapes all that a URL may give a meaning to.
pub(crate) fn url_encoded(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Fit {
    /// Whether a form that stands at `span` of `text` counts there.
    pub fn holds(self, text: &[u8], span: &Span) -> bool {
        let before = &text[..span.start];
        let after = &text[span.end..];
        let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let is_key = || after.strip_prefix(b"\"").is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"));
        match self {
            Self::Anywhere => true,
            Self::WholeWord => {
                !before.last().is_some_and(is_word_byte) && !after.first().is_some_and(is_word_byte) && !is_key()
            }
            Self::WholeValue => is_whole_value(before, after) && !is_key(),
        }
    }
}

/// Whether what stands between two texts is a value from its start to its end, and not the first segment of a path.
fn is_whole_value(before: &[u8], after: &[u8]) -> bool {
    let opens = before.last().is_none_or(|byte| VALUE_OPENERS.contains(byte))
        || before.trim_ascii_end().last().is_none_or(|byte| b":,[".contains(byte))
        || ends_with_scheme(before);
    let closes = after.iter().find(|byte| **byte != b' ').is_none_or(|byte| VALUE_CLOSERS.contains(byte))
        || (before.ends_with(b"=") && after.starts_with(b" "));
    let starts_path = after.starts_with(b"/") && !before.ends_with(b"/");
    opens && closes && !starts_path
}
