//! Says where in a text a placeholder stands, in a way that is the same in a response and in a later request.

use url::Url;

use crate::Span;
use crate::layer::Layer;
use crate::masks::replace_masks;
use crate::names::{split_scheme, words_of};

/// So many bytes before and after a placeholder are read, which a signed link must fit into.
const MAX_READ: usize = 2 << 10;
/// So many characters on each side tell one line from another.
const MAX_COMPARED: usize = 120;
/// Stands for another mask on the same line. What lies beyond that is not compared.
const OTHER_MASK: &str = "\0";

/// One way to say where a value stands.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Spot {
    /// As the whole value of a field, a header or a parameter with this name.
    Named(String),
    /// On a line, between these two texts.
    Line(String, String),
    /// A flow may take what it has received to any place at the same origin.
    Anywhere,
}

/// How a value is escaped by what stands directly around it, beside the escapes of the JSON string that it is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Escaping {
    None,
    Url,
    Backslash,
}

/// What stands around one placeholder.
pub(crate) struct Surroundings {
    /// The name of the JSON member or the header whose whole value it is, but for a scheme.
    pub field: Option<String>,
    /// Its line up to it and from it on, without escapes.
    before: String,
    after: String,
}

impl Surroundings {
    /// The surroundings of the placeholder at `span`. `is_json` says whether it is in a string of a JSON document.
    pub fn of(text: &[u8], span: &Span, is_json: bool) -> Self {
        let before = &text[span.start.saturating_sub(MAX_READ)..span.start];
        let after = &text[span.end..text.len().min(span.end + MAX_READ)];
        let string_start = (0..before.len()).rfind(|offset| is_json && is_own_quote(before, *offset));
        let string_end = (0..after.len()).find(|offset| is_json && is_own_quote(after, *offset));
        let (outside, before) = before.split_at(string_start.map_or(0, |quote| quote + 1));
        let before = String::from_utf8_lossy(before);
        let after = String::from_utf8_lossy(&after[..string_end.unwrap_or(after.len())]);
        let is_whole = string_start.is_some() && after.is_empty() && split_scheme(&before).1.is_empty();
        Self { field: is_whole.then(|| last_key(outside)), ..Self::of_line(&before, &after) }
    }

    /// The surroundings of the placeholder at `span` in the value of the header `name`.
    pub fn in_header(name: &str, value: &str, span: &Span) -> Self {
        let is_whole = span.end == value.len() && split_scheme(&value[..span.start]).1.is_empty();
        Self { field: is_whole.then(|| name.to_owned()), ..Self::of(value.as_bytes(), span, false) }
    }

    fn of_line(before: &str, after: &str) -> Self {
        let lines = |text: &str| -> Vec<String> {
            let text = text.replace("\\r", "").replace("\\n", "\n");
            let unescaped = |line: &str| String::from_utf8_lossy(&Layer::innermost(line.as_bytes())).into_owned();
            text.split('\n').map(|line| replace_masks(&unescaped(line), OTHER_MASK)).collect()
        };
        let mut lines_before = lines(before);
        let mut before = lines_before.pop().unwrap_or_default();
        // A value on a line of its own, as a private key is, is known by the line above.
        if !before.contains(char::is_alphanumeric) {
            before.insert_str(0, lines_before.last().map_or("", |line| line.trim_end()));
        }
        Self { field: None, before, after: lines(after).swap_remove(0) }
    }

    /// The line without a number or a sign that a tool has put before it.
    pub(super) fn line(&self) -> Spot {
        let before = match self.before.rfind(OTHER_MASK) {
            Some(offset) => &self.before[offset..],
            None => self.before.trim_start_matches(|character: char| !character.is_alphabetic()),
        };
        line_between(before, self.after.trim_end())
    }

    /// The name that stands right before the placeholder, as in `name=`, `"name": "` and `<name>`.
    pub(super) fn label(&self) -> Option<Spot> {
        let before = self.before.trim_end_matches([' ', '"', '\'']).strip_suffix(['=', ':', '>'])?;
        let before = before.trim_end_matches([' ', '"', '\'']);
        let is_name_character = |character: char| character.is_alphanumeric() || "_-.".contains(character);
        Some(Spot::named(&before[before.trim_end_matches(is_name_character).len()..]))
    }

    /// The origin of the link that the placeholder is in, and that link as a line of its own.
    pub(super) fn link(&self) -> Option<(String, Spot)> {
        let is_delimiter = |character: char| character.is_whitespace() || "\"'<>()".contains(character);
        let word = self.before.rsplit(is_delimiter).next()?;
        let start = word.find("http://").into_iter().chain(word.find("https://")).min()?;
        let link = &word[start..];
        // A value before the host's end would be a password, and the host would be unknown.
        let has_host = link.split_once("://")?.1.contains(['/', '?']);
        let origin = Url::parse(link).ok().filter(|_| has_host)?.origin().ascii_serialization();
        let from_mask = link.rfind(OTHER_MASK).unwrap_or(0);
        Some((origin, line_between(&link[from_mask..], self.after.split(is_delimiter).next()?)))
    }

    pub(super) fn escaping(&self) -> Escaping {
        let is_parameter =
            self.before.ends_with('=') && self.before.rsplit(' ').next().is_some_and(|word| word.contains(['?', '&']));
        if self.field.is_some() {
            Escaping::None
        } else if is_parameter || self.after.starts_with(['&', '@']) || self.link().is_some() {
            Escaping::Url
        } else if self.before.ends_with('"') {
            Escaping::Backslash
        } else {
            Escaping::None
        }
    }
}

impl Spot {
    /// Names are the same in any letter case and with any separators.
    pub fn named(name: &str) -> Self {
        Self::Named(words_of(name).concat())
    }
}

fn line_between(before: &str, after: &str) -> Spot {
    let skipped = before.chars().count().saturating_sub(MAX_COMPARED);
    let after = after.split_inclusive(OTHER_MASK).next().unwrap_or_default();
    Spot::Line(before.chars().skip(skipped).collect(), after.chars().take(MAX_COMPARED).collect())
}

/// Whether the byte at `offset` is a quote of JSON's own syntax.
fn is_own_quote(text: &[u8], offset: usize) -> bool {
    text[offset] == b'"' && text[..offset].iter().rev().take_while(|byte| **byte == b'\\').count().is_multiple_of(2)
}

/// The last key in a piece of JSON that ends with a string's opening quote.
fn last_key(json: &[u8]) -> String {
    let quotes: Vec<_> = (0..json.len()).filter(|offset| is_own_quote(json, *offset)).collect();
    let strings = quotes[..quotes.len().saturating_sub(1)].rchunks_exact(2);
    let mut keys = strings.filter(|string| json[string[1] + 1..].trim_ascii_start().starts_with(b":"));
    keys.next().map(|key| String::from_utf8_lossy(&json[key[0] + 1..key[1]]).into_owned()).unwrap_or_default()
}
