//! Puts masks in place, and keeps JSON valid while doing so.

use echolot_proto::encoding::bytes_without_bom;

use crate::{JSON_NUMBER_BYTES, MASK, Span};

/// Returns `text` with a mask in the place of each of `spans`, which are in order and do not overlap.
pub(crate) fn mask_whole(text: &[u8], spans: &[Span]) -> Vec<u8> {
    if spans.is_empty() {
        return text.to_vec();
    }
    let mut masked = Vec::with_capacity(text.len());
    JsonPosition::at_start_of(text).write(text, 0..text.len(), spans, &mut masked);
    masked
}

/// Where the masked output stands, as far as JSON's syntax goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JsonPosition {
    NotJson,
    BetweenStrings,
    InString,
    AfterBackslash,
}

impl JsonPosition {
    /// Tells from the first bytes of a text whether it is JSON.
    pub fn at_start_of(text: &[u8]) -> Self {
        match bytes_without_bom(text).trim_ascii_start().first() {
            Some(b'{' | b'[' | b'"') => Self::BetweenStrings,
            _ => Self::NotJson,
        }
    }

    /// Writes `part` of `text` with masks, and returns where it stopped: later than asked when a mask crosses the end.
    pub fn write(&mut self, text: &[u8], part: Span, spans: &[Span], masked: &mut Vec<u8>) -> usize {
        let mut written = part.start;
        for span in spans.iter().take_while(|span| span.start < part.end) {
            if span.end > written {
                written = self.write_mask(text, written, span, masked);
            }
        }
        if written < part.end {
            self.advance(&text[written..part.end]);
            masked.extend_from_slice(&text[written..part.end]);
        }
        written.max(part.end)
    }

    /// Writes the text from the offset `written` up to `span`, and then a mask. Returns the offset after what it
    /// masked.
    fn write_mask(&mut self, text: &[u8], written: usize, span: &Span, masked: &mut Vec<u8>) -> usize {
        let mut start = span.start.max(written);
        let mut end = span.end;
        self.advance(&text[written..start]);

        // A number is replaced as a whole, and by a string.
        let is_number = *self == Self::BetweenStrings && text[start..end].iter().all(is_number_byte);
        if is_number {
            start -= text[written..start].iter().rev().take_while(|byte| is_number_byte(byte)).count();
            end += text[end..].iter().take_while(|byte| is_number_byte(byte)).count();
        }
        // A backslash left before the mask would be an invalid escape.
        let kept_end = if *self == Self::AfterBackslash && start > written { start - 1 } else { start };
        masked.extend_from_slice(&text[written..kept_end]);
        let quote: &[u8] = if is_number { b"\"" } else { b"" };
        masked.extend([quote, MASK.as_bytes(), quote].concat());
        self.advance(&text[start..end]);

        // Nor may the mask swallow a backslash and leave the character that it escaped.
        if *self == Self::AfterBackslash && matches!(text.get(end), Some(b'"' | b'\\')) {
            *self = Self::InString;
            end += 1;
        }
        end
    }

    fn advance(&mut self, bytes: &[u8]) {
        if *self == Self::NotJson {
            return;
        }
        for byte in bytes {
            *self = match (*self, byte) {
                (Self::BetweenStrings, b'"') | (Self::AfterBackslash, _) => Self::InString,
                (Self::InString, b'"') => Self::BetweenStrings,
                (Self::InString, b'\\') => Self::AfterBackslash,
                (unchanged, _) => unchanged,
            };
        }
    }
}

fn is_number_byte(byte: &u8) -> bool {
    JSON_NUMBER_BYTES.contains(byte)
}
