//! Masks a stream one window at a time, so that a response of any size takes bounded memory.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use crate::mask::JsonPosition;
use crate::search::spans_to_mask;
use crate::secrets::SecretSet;

const WINDOW: usize = 256 << 10;
/// This many bytes are kept before a window, so that a value at its start is seen with what leads up to it.
const LOOK_BEHIND: usize = 256;
const MIN_LOOK_AHEAD: usize = 16 << 10;
/// A character can grow to this many bytes through nested escapes.
const ESCAPED_GROWTH: usize = 16;
/// A window grows up to this size to find the end of one value.
const MAX_WINDOW: usize = 2 << 20;

/// A reader that yields the bytes of another one with masks in place.
pub(crate) struct MaskingReader<R> {
    sets: Vec<Arc<SecretSet>>,
    source: R,
    /// This many bytes at the window's end are held back, since a secret may begin in them.
    look_ahead: usize,
    window: Vec<u8>,
    /// The number of bytes at the window's start that have been passed on already.
    passed_on: usize,
    /// The position is unknown until the first window is written.
    position: Option<JsonPosition>,
    /// The masked bytes that wait to be read.
    ready: Cursor<Vec<u8>>,
    has_source_ended: bool,
}

impl<R: Read> MaskingReader<R> {
    pub fn new(sets: Vec<Arc<SecretSet>>, source: R) -> Self {
        let longest_form = sets.iter().map(|set| set.longest_form()).max().unwrap_or(0);
        Self {
            sets,
            source,
            look_ahead: MIN_LOOK_AHEAD.max(longest_form * ESCAPED_GROWTH),
            window: Vec::new(),
            passed_on: 0,
            position: None,
            ready: Cursor::default(),
            has_source_ended: false,
        }
    }

    /// Reads more of the source, and masks the window into `ready` unless a value runs on beyond its end.
    fn advance(&mut self) -> io::Result<()> {
        let wanted = WINDOW + self.look_ahead;
        let received = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.window)?;
        self.has_source_ended = received < wanted;

        let spans = spans_to_mask(&self.sets, &self.window);
        let limit = if self.has_source_ended { self.window.len() } else { self.window.len() - self.look_ahead };
        let value_runs_on = spans.last().is_some_and(|span| span.start < limit && span.end == self.window.len());
        if value_runs_on && !self.has_source_ended && self.window.len() < MAX_WINDOW {
            return Ok(());
        }

        let mut masked = Vec::with_capacity(limit);
        let position = self.position.get_or_insert_with(|| JsonPosition::at_start_of(&self.window));
        let reached = position.write(&self.window, self.passed_on..limit, &spans, &mut masked);
        self.passed_on = reached.min(LOOK_BEHIND);
        self.window.drain(..reached - self.passed_on);
        self.ready = Cursor::new(masked);
        Ok(())
    }
}

impl<R: Read> Read for MaskingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.ready.read(buffer)?;
            if length > 0 || self.has_source_ended || buffer.is_empty() {
                return Ok(length);
            }
            self.advance()?;
        }
    }
}
