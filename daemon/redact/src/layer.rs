//! Peels JSON, URL and HTML escapes off a text, one layer at a time, and remembers where each byte came from.

use std::borrow::Cow;

use crate::Span;

/// How many encodings inside one another are seen through.
const MAX_DEPTH: usize = 6;

pub(crate) struct Layer<'a> {
    pub text: Cow<'a, [u8]>,
    /// For each byte, where its spelling starts and ends in the source. Empty for the source itself.
    places: Vec<(usize, usize)>,
}

impl<'a> Layer<'a> {
    /// The source, then each layer below it for as long as something is left to peel.
    pub fn all(source: &'a [u8]) -> impl Iterator<Item = Self> {
        let top = Self { text: Cow::Borrowed(source), places: Vec::new() };
        std::iter::successors(Some(top), Self::peel).take(MAX_DEPTH + 1)
    }

    /// `span` must not be empty.
    pub fn source_span(&self, span: Span) -> Span {
        if self.places.is_empty() { span } else { self.places[span.start].0..self.places[span.end - 1].1 }
    }

    fn peel(&self) -> Option<Self> {
        let source: &[u8] = &self.text;
        let mut text = Vec::new();
        (0..source.len()).find(|at| unescape(&source[*at..], &mut text).is_some())?;
        text.clear();
        let mut places = Vec::with_capacity(source.len());
        let mut at = 0;
        while at < source.len() {
            let length = unescape(&source[at..], &mut text).unwrap_or_else(|| {
                text.push(source[at]);
                1
            });
            let place = self.source_span(at..at + length);
            places.resize(text.len(), (place.start, place.end));
            at += length;
        }
        Some(Self { text: Cow::Owned(text), places })
    }
}

/// If `text` starts with an escape, appends what it stands for and returns its length.
#[inline]
fn unescape(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    match text[0] {
        b'%' => {
            decoded.push(u8::try_from(hex_number(text.get(1..3)?)?).ok()?);
            Some(3)
        }
        b'\\' => {
            let (c, length) = backslash_escape(text)?;
            decoded.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            Some(length)
        }
        b'&' => entity(text, decoded),
        // Line breaks are how Base64 gets wrapped, and NUL is what UTF-16 puts between ASCII letters.
        b'\r' | b'\n' | 0 => Some(1),
        _ => None,
    }
}

fn backslash_escape(text: &[u8]) -> Option<(char, usize)> {
    let simple = match *text.get(1)? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'x' => return Some((char::from_u32(hex_number(text.get(2..4)?)?)?, 4)),
        b'u' => {
            let unit = |at: usize| u16::try_from(hex_number(text.get(at..at + 4)?)?).ok();
            let second = unit(8).filter(|_| &text[6..8] == b"\\u");
            let c = char::decode_utf16([unit(2)?].into_iter().chain(second)).next()?.ok()?;
            return Some((c, 6 * c.len_utf16()));
        }
        c if c.is_ascii_punctuation() => char::from(c),
        _ => return None,
    };
    Some((simple, 2))
}

fn entity(text: &[u8], decoded: &mut Vec<u8>) -> Option<usize> {
    let name = text[1..].iter().take(32).take_while(|c| c.is_ascii_alphanumeric() || **c == b'#').count();
    let entity = std::str::from_utf8(text.get(..name + 2)?).ok().filter(|entity| entity.ends_with(';'))?;
    let plain = html_escape::decode_html_entities(entity);
    (plain != entity).then(|| {
        decoded.extend_from_slice(plain.as_bytes());
        entity.len()
    })
}

fn hex_number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, digit| Some(number * 16 + char::from(*digit).to_digit(16)?))
}
