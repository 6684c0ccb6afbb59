//! Finds known values, plain or in hex or Base64. Escapes are the layers' job.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::layer::Layer;
use crate::{MASK, Span, names};

const VALUE_OPENERS: &[u8] = b"\"'=>/\n";
const VALUE_CLOSERS: &[u8] = b"\"'&;<#?/\\,]}\r\n";
/// The crate's first choice searches fastest, but building it is quadratic in the length of a form that repeats itself.
const MAX_DFA_FORM: usize = 512;

/// A short secret matches whole values only, or `1234` would be masked in every longer number.
pub fn is_short(secret: &str) -> bool {
    secret.chars().nth(7).is_none()
}

/// The whole value around `span`. When a short secret is sent inside a longer value, that value is a secret too.
pub fn enclosing_value(text: &str, span: Span) -> &str {
    let is_in = |set: &'static [u8]| move |c: char| u8::try_from(c).is_ok_and(|c| set.contains(&c));
    let start = text[..span.start].rfind(is_in(VALUE_OPENERS)).map_or(0, |at| at + 1);
    let end = text[span.end..].find(is_in(VALUE_CLOSERS)).map_or(text.len(), |at| span.end + at);
    &text[start..end]
}

/// A set of secrets, compiled for searching.
#[derive(Default)]
pub struct Secrets {
    anywhere: Option<AhoCorasick>,
    whole_values: Option<AhoCorasick>,
}

impl Secrets {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut anywhere, mut whole_values) = (BTreeSet::new(), BTreeSet::new());
        // Servers trim what they are sent, and a value read from a file often ends in a newline.
        for value in
            values.into_iter().map(str::trim).filter(|value| !["", "true", "false", "null", MASK].contains(value))
        {
            if is_short(value) {
                whole_values.extend(escaped_forms(value));
                let encoded = [hex::encode(value), hex::encode_upper(value), STANDARD.encode(value)];
                whole_values.extend(encoded.into_iter().chain([URL_SAFE_NO_PAD.encode(value)]).map(String::into_bytes));
            } else {
                anywhere.extend(escaped_forms(value));
                anywhere.insert(hex::encode(value).into_bytes());
                let inner = [
                    value.to_owned(),
                    json_escaped(value),
                    ascii_escaped(value),
                    url_encoded(value),
                    STANDARD.encode(value),
                ];
                anywhere.extend(inner.iter().flat_map(|text| base64_forms(text)));
            }
        }
        Self { anywhere: compile(anywhere, true), whole_values: compile(whole_values, false) }
    }

    pub(crate) fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Span> + 'a {
        let hits = |set: &'a Option<AhoCorasick>| {
            set.iter().flat_map(move |set| set.find_overlapping_iter(text)).map(|hit| hit.range())
        };
        hits(&self.anywhere).chain(hits(&self.whole_values).filter(|span| is_whole_value(text, span)))
    }

    pub(crate) fn longest_form(&self) -> usize {
        self.anywhere.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }
}

fn compile(forms: BTreeSet<Vec<u8>>, any_case: bool) -> Option<AhoCorasick> {
    (!forms.is_empty()).then(|| {
        let is_long = forms.iter().any(|form| form.len() > MAX_DFA_FORM);
        let kind = is_long.then_some(AhoCorasickKind::ContiguousNFA);
        // Going on without the search would leak, so this one failure is a panic, which fails only its call.
        let built = AhoCorasick::builder().kind(kind).ascii_case_insensitive(any_case).build(forms);
        built.expect("the secrets together are far smaller than the automaton's limit of 2 GiB")
    })
}

/// A secret may itself hold what looks like an escape. It is peeled along with the text, so its layers are forms too.
fn escaped_forms(value: &str) -> Vec<Vec<u8>> {
    let read_as_latin1: String = value.bytes().map(char::from).collect();
    let latin1 = value.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<_>>>();
    let spellings = [value.to_owned(), value.replace(' ', "+"), json_escaped(value), read_as_latin1];
    let layers = spellings.iter().map(String::as_bytes).chain(latin1.as_deref()).flat_map(Layer::all);
    layers.map(|layer| layer.text.to_vec()).filter(|form| !form.is_empty()).collect()
}

fn json_escaped(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// JSON as Python and PHP write it.
fn ascii_escaped(value: &str) -> String {
    let unit = |unit: u16| {
        u8::try_from(unit).ok().filter(u8::is_ascii).map_or(format!("\\u{unit:04x}"), |c| char::from(c).into())
    };
    json_escaped(value).encode_utf16().map(unit).collect()
}

fn url_encoded(value: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(value, RESERVED).to_string()
}

/// The characters that depend on the value alone, for each of the three places where it can start in a group.
fn base64_forms(value: &str) -> impl Iterator<Item = Vec<u8>> {
    [STANDARD_NO_PAD, URL_SAFE_NO_PAD].into_iter().flat_map(move |alphabet| {
        (0..3).map(move |shift: usize| {
            let encoded = alphabet.encode([&[0; 2][..shift], value.as_bytes()].concat());
            encoded.as_bytes()[(shift * 4).div_ceil(3)..(shift + value.len()) * 4 / 3].to_vec()
        })
    })
}

fn is_whole_value(text: &[u8], span: &Span) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let opens = before.last().is_none_or(|c| VALUE_OPENERS.contains(c))
        || before.trim_ascii_end().last().is_none_or(|c| b":,[".contains(c))
        || names::ends_with_scheme(before);
    let closes = after.iter().find(|c| **c != b' ').is_none_or(|c| VALUE_CLOSERS.contains(c))
        || (before.ends_with(b"=") && after.starts_with(b" "));
    let is_key = after.strip_prefix(b"\"").is_some_and(|rest| rest.trim_ascii_start().starts_with(b":"));
    let starts_path = after.starts_with(b"/") && !before.ends_with(b"/");
    opens && closes && !is_key && !starts_path
}
