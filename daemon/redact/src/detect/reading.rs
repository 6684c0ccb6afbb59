//! Small steps through a text, which the readers of each syntax share.

use std::borrow::Cow;

use crate::Span;
use crate::layer::BOUNDARY;

pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`' | BOUNDARY)
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n' | BOUNDARY)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// The offset of the first byte from `start` on for which `holds` fails. It is at most `limit` bytes further.
pub(super) fn skip(text: &[u8], start: usize, limit: usize, holds: impl Fn(u8) -> bool) -> usize {
    let start = start.min(text.len());
    start + text[start..].iter().take(limit).take_while(|byte| holds(**byte)).count()
}

/// Like [`skip`], but backwards from `end`.
pub(super) fn skip_back(text: &[u8], end: usize, limit: usize, holds: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take(limit).take_while(|byte| holds(**byte)).count()
}

/// Indentation and alignment are no wider than this.
const MAX_SPACE: usize = 256;

pub(super) fn skip_blanks(text: &[u8], start: usize) -> usize {
    skip(text, start, MAX_SPACE, is_blank)
}

pub(super) fn skip_blanks_back(text: &[u8], end: usize) -> usize {
    skip_back(text, end, MAX_SPACE, is_blank)
}

pub(super) fn skip_space(text: &[u8], start: usize) -> usize {
    skip(text, start, MAX_SPACE, |byte| byte.is_ascii_whitespace())
}

/// The word of name bytes that ends at `end`.
pub(super) fn word_before(text: &[u8], end: usize) -> Span {
    skip_back(text, end, 64, is_name_byte)..end
}

/// The word of name bytes that starts at `start`.
pub(super) fn word_at(text: &[u8], start: usize) -> Span {
    start.min(text.len())..skip(text, start, 64, is_name_byte)
}

pub(super) fn text_of<'a>(text: &'a [u8], span: &Span) -> Cow<'a, str> {
    String::from_utf8_lossy(&text[span.clone()])
}

/// The byte before `offset`, or a line break at the start of the text.
pub(super) fn byte_before(text: &[u8], offset: usize) -> u8 {
    text[..offset].last().copied().unwrap_or(b'\n')
}

/// The byte at `offset`, or a line break at the end of the text.
pub(super) fn byte_at(text: &[u8], offset: usize) -> u8 {
    text.get(offset).copied().unwrap_or(b'\n')
}

pub(super) fn starts_with(text: &[u8], offset: usize, start: &str) -> bool {
    text.get(offset..offset + start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start.as_bytes()))
}

/// Takes the spaces off both ends of a span.
pub(super) fn trimmed(text: &[u8], span: Span) -> Span {
    let start = span.end - text[span.clone()].trim_ascii_start().len();
    start..start + text[span].trim_ascii().len()
}
