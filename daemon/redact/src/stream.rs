//! Puts masks in place, a window at a time, and keeps JSON valid while doing so.

use std::io::{self, Cursor, Read};

use crate::{MASK, Redactor, Span};

const WINDOW: usize = 256 << 10;
/// Kept before a window, so that a value at its start is seen with what leads up to it.
const LOOK_BEHIND: usize = 256;
const MIN_LOOK_AHEAD: usize = 16 << 10;
/// A character can grow to this many bytes through nested escapes.
const ESCAPED_GROWTH: usize = 16;
/// How far a window grows to find the end of one value.
const MAX_WINDOW: usize = 2 << 20;

pub(crate) fn mask_whole(redactor: &Redactor, bytes: &[u8]) -> Vec<u8> {
    let spans = redactor.spans(bytes);
    if spans.is_empty() {
        return bytes.to_vec();
    }
    let mut masked = Vec::with_capacity(bytes.len());
    Position::at_start_of(bytes).write(bytes, 0..bytes.len(), &spans, &mut masked);
    masked
}

pub(crate) struct Masking<R> {
    redactor: Redactor,
    source: R,
    look_ahead: usize,
    window: Vec<u8>,
    /// How much of the window has been passed on.
    done: usize,
    position: Option<Position>,
    ready: Cursor<Vec<u8>>,
    ended: bool,
}

impl<R: Read> Masking<R> {
    pub fn new(redactor: Redactor, source: R) -> Self {
        let longest = redactor.sets.iter().map(|set| set.longest_form()).max().unwrap_or(0);
        let look_ahead = MIN_LOOK_AHEAD.max(longest * ESCAPED_GROWTH);
        let (window, ready) = Default::default();
        Self { redactor, source, look_ahead, window, done: 0, position: None, ready, ended: false }
    }

    fn advance(&mut self) -> io::Result<()> {
        let wanted = WINDOW + self.look_ahead;
        self.ended = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.window)? < wanted;
        let spans = self.redactor.spans(&self.window);
        let limit = if self.ended { self.window.len() } else { self.window.len() - self.look_ahead };
        let runs_on = spans.last().is_some_and(|span| span.start < limit && span.end == self.window.len());
        if runs_on && !self.ended && self.window.len() < MAX_WINDOW {
            return Ok(());
        }
        let mut masked = Vec::with_capacity(limit);
        let position = self.position.get_or_insert_with(|| Position::at_start_of(&self.window));
        let reached = position.write(&self.window, self.done..limit, &spans, &mut masked);
        self.done = reached.min(LOOK_BEHIND);
        self.window.drain(..reached - self.done);
        self.ready = Cursor::new(masked);
        Ok(())
    }
}

impl<R: Read> Read for Masking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.ready.read(buffer)?;
            if length > 0 || self.ended || buffer.is_empty() {
                return Ok(length);
            }
            self.advance()?;
        }
    }
}

/// Where the output stands, as far as JSON's syntax goes.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    NotJson,
    BetweenStrings,
    InString,
    AfterBackslash,
}

impl Position {
    fn at_start_of(text: &[u8]) -> Self {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        match text.trim_ascii_start().first() {
            Some(b'{' | b'[' | b'"') => Self::BetweenStrings,
            _ => Self::NotJson,
        }
    }

    /// Writes `part` of `text` with masks, and returns where it stopped: later than asked when a mask crosses the end.
    fn write(&mut self, text: &[u8], part: Span, spans: &[Span], masked: &mut Vec<u8>) -> usize {
        let mut at = part.start;
        for span in spans.iter().take_while(|span| span.start < part.end) {
            if span.end <= at {
                continue;
            }
            let (mut start, mut end) = (span.start.max(at), span.end);
            self.pass(&text[at..start]);
            let is_digit = |c: &&u8| b"0123456789.eE+-".contains(c);
            let is_number = *self == Self::BetweenStrings && text[start..end].iter().all(|c| is_digit(&c));
            if is_number {
                start -= text[at..start].iter().rev().take_while(is_digit).count();
                end += text[end..].iter().take_while(is_digit).count();
            }
            // A backslash left before the mask would be an invalid escape.
            let kept = if *self == Self::AfterBackslash && start > at { start - 1 } else { start };
            masked.extend_from_slice(&text[at..kept]);
            let quote: &[u8] = if is_number { b"\"" } else { b"" };
            masked.extend([quote, MASK.as_bytes(), quote].concat());
            self.pass(&text[start..end]);
            // Nor may the mask swallow a backslash and leave the character that it escaped.
            if *self == Self::AfterBackslash && matches!(text.get(end), Some(b'"' | b'\\')) {
                *self = Self::InString;
                end += 1;
            }
            at = end;
        }
        if at < part.end {
            self.pass(&text[at..part.end]);
            masked.extend_from_slice(&text[at..part.end]);
        }
        at.max(part.end)
    }

    fn pass(&mut self, bytes: &[u8]) {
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
