//! Peels JSON, URL and HTML escapes off a text, one layer at a time, and remembers where each byte came from.

use std::borrow::Cow;

use crate::Span;

/// The search sees through this many encodings inside one another.
const MAX_DEPTH: usize = 6;
const MAX_ENTITY_NAME: usize = 32;

/// A text with some layers of escapes peeled off. The top layer is the source itself.
pub(crate) struct Layer<'a> {
    pub text: Cow<'a, [u8]>,
    /// For each byte of `text`, the span of its spelling in the source. The list is empty for the top layer.
    source_spans: Vec<Span>,
}

impl<'a> Layer<'a> {
    /// Yields the source, then each layer below it for as long as something is left to peel.
    pub fn all(source: &'a [u8]) -> impl Iterator<Item = Self> {
        let top = Self { text: Cow::Borrowed(source), source_spans: Vec::new() };
        std::iter::successors(Some(top), Self::peel).take(MAX_DEPTH + 1)
    }

    /// Returns the part of the source that spells `span` of this layer. `span` must not be empty.
    pub fn source_span(&self, span: Span) -> Span {
        if self.source_spans.is_empty() {
            return span;
        }
        self.source_spans[span.start].start..self.source_spans[span.end - 1].end
    }

    /// Returns the layer below this one, or `None` if this one has no escape.
    fn peel(&self) -> Option<Self> {
        let escaped: &[u8] = &self.text;
        let mut text = Vec::new();
        let has_escape = (0..escaped.len()).any(|offset| unescape(&escaped[offset..], &mut text).is_some());
        if !has_escape {
            return None;
        }
        text.clear();

        let mut source_spans = Vec::with_capacity(escaped.len());
        let mut offset = 0;
        while offset < escaped.len() {
            let length = match unescape(&escaped[offset..], &mut text) {
                Some(length) => length,
                None => {
                    text.push(escaped[offset]);
                    1
                }
            };
            source_spans.resize(text.len(), self.source_span(offset..offset + length));
            offset += length;
        }
        Some(Self { text: Cow::Owned(text), source_spans })
    }
}

/// If `text` starts with an escape, appends what it stands for and returns its length.
#[inline]
fn unescape(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    match text[0] {
        b'%' => {
            let number = hex_number(text.get(1..3)?)?;
            decoded.push(u8::try_from(number).ok()?);
            Some(3)
        }
        b'\\' => {
            let (character, length) = backslash_escape(text)?;
            decoded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            Some(length)
        }
        b'&' => unescape_entity(text, decoded),
        // Line breaks are how Base64 gets wrapped, and NUL is what UTF-16 puts between ASCII letters.
        b'\r' | b'\n' | 0 => Some(1),
        _ => None,
    }
}

/// Reads the backslash escape at the start of `text`, and returns its character and its length.
fn backslash_escape(text: &[u8]) -> Option<(char, usize)> {
    let character = match *text.get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'x' => {
            let number = hex_number(text.get(2..4)?)?;
            return Some((char::from_u32(number)?, 4));
        }
        b'u' => return unicode_escape(text),
        byte if byte.is_ascii_punctuation() => char::from(byte),
        _ => return None,
    };
    Some((character, 2))
}

/// Reads `\uXXXX`, or two of those that are a surrogate pair, and returns the character and the length.
fn unicode_escape(text: &[u8]) -> Option<(char, usize)> {
    const LENGTH: usize = 6;
    let first = utf16_unit(text)?;
    let second = utf16_unit(&text[LENGTH..]);
    let units = std::iter::once(first).chain(second);
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((character, LENGTH * character.len_utf16()))
}

fn utf16_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    u16::try_from(hex_number(digits)?).ok()
}

/// If `text` starts with an HTML entity, appends what it stands for and returns its length.
fn unescape_entity(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'#';
    let name_length = text[1..].iter().take(MAX_ENTITY_NAME).take_while(is_name_byte).count();
    let entity = std::str::from_utf8(text.get(..name_length + 2)?).ok()?;
    if !entity.ends_with(';') {
        return None;
    }
    let plain = html_escape::decode_html_entities(entity);
    if plain == entity {
        return None;
    }
    decoded.extend_from_slice(plain.as_bytes());
    Some(entity.len())
}

fn hex_number(digits: &[u8]) -> Option<u32> {
    let mut number = 0;
    for digit in digits {
        number = number * 16 + char::from(*digit).to_digit(16)?;
    }
    Some(number)
}
