//! Masks a stream one window at a time, so that a response of any size takes bounded memory.

use std::io::{self, Cursor, Read};

use crate::detect::{Finding, OpenTable};
use crate::json_position::JsonPosition;
use crate::response::{Cause, MAX_BODY_FOR_PATHS};
use crate::window::{HiddenPart, Search, Window};

const WINDOW: usize = 256 << 10;
/// This many bytes are kept before a window, so that a value at its start is seen with what leads up to it.
const LOOK_BEHIND: usize = 512;
const MIN_LOOK_AHEAD: usize = 32 << 10;
/// A character can grow to this many bytes through hex and nested escapes.
const ESCAPED_GROWTH: usize = 32;
/// A window grows up to this size to find the end of one value.
const MAX_WINDOW: usize = 2 << 20;

/// Has what a [`MaskingReader`] looks for.
pub(crate) trait Searcher {
    fn search(&self) -> Search<'_>;
}

/// A reader that yields the bytes of another one with masks in place.
pub(crate) struct MaskingReader<S, R> {
    searcher: S,
    source: R,
    window: Vec<u8>,
    /// The number of bytes at the window's start that have been passed on already.
    passed_on: usize,
    /// The position at the window's start, which is unknown until the first window is read.
    position: Option<JsonPosition>,
    /// What the window before has found in this one, and the table that goes on here.
    carried: Vec<Finding>,
    table: Option<OpenTable>,
    /// The names of the JSON members that are masked whatever they hold.
    masked_members: Vec<String>,
    /// The masked bytes that wait to be read.
    ready: Cursor<Vec<u8>>,
    has_source_ended: bool,
}

impl<S: Searcher, R: Read> MaskingReader<S, R> {
    pub fn new(searcher: S, source: R) -> Self {
        let rules = searcher.search().response.map(|response| &response.rules);
        let masked_members = rules.map(|rules| [&rules.password_members[..], &rules.path_names].concat());
        Self {
            masked_members: masked_members.unwrap_or_default(),
            searcher,
            source,
            window: Vec::new(),
            passed_on: 0,
            position: None,
            carried: Vec::new(),
            table: None,
            ready: Cursor::default(),
            has_source_ended: false,
        }
    }

    /// Masks the whole body at once if the workspace has paths for it, and they can be followed. It says whether it did.
    fn mask_by_paths(&mut self) -> io::Result<bool> {
        let search = self.searcher.search();
        let Some(select) = search.response.and_then(|response| response.rules.paths.as_ref()) else { return Ok(false) };
        let length = self.source.by_ref().take(MAX_BODY_FOR_PATHS as u64 + 1).read_to_end(&mut self.window)?;
        let Some(paths) = (length <= MAX_BODY_FOR_PATHS).then(|| select(&self.window)).flatten() else {
            return Ok(false);
        };
        self.ready = Cursor::new(search.mask(Window { paths, ..Window::whole(&self.window, search) }));
        self.has_source_ended = true;
        Ok(true)
    }

    /// Reads more of the source, and masks the window into `ready` unless a value runs on beyond its end.
    fn advance(&mut self) -> io::Result<()> {
        if self.position.is_none() && self.window.is_empty() && self.mask_by_paths()? {
            return Ok(());
        }
        let search = self.searcher.search();
        let mut received = self.source.by_ref().take(WINDOW as u64).read_to_end(&mut self.window)?;
        let mut wanted = WINDOW;
        let mut look_ahead = 0;
        // A secret may begin in the last bytes of a window, so those are held back. Most bodies end before that.
        if received == wanted {
            let longest = search.known.iter().map(|known| known.longest()).max().unwrap_or(0);
            look_ahead = MIN_LOOK_AHEAD.max(longest * ESCAPED_GROWTH);
            received += self.source.by_ref().take(look_ahead as u64).read_to_end(&mut self.window)?;
            wanted += look_ahead;
        }
        self.has_source_ended = received < wanted;

        let mut window = Window {
            findings: self.carried.clone(),
            goes_on: !self.has_source_ended,
            ..Window::whole(&self.window, search)
        };
        window.position = *self.position.get_or_insert(window.position);
        window.hints.masked_members = &self.masked_members;
        let mut table = self.table.clone();
        let parts = search.hidden_parts(&mut window, &mut table);
        let length = self.window.len();
        let limit = if self.has_source_ended { length } else { length - look_ahead };
        let value_runs_on = parts.last().is_some_and(|part| part.span.start < limit && part.span.end == length);
        if value_runs_on && !self.has_source_ended && length < MAX_WINDOW {
            return Ok(());
        }

        let mut masked = Vec::with_capacity(limit);
        let mut position = window.position;
        position.advance(&self.window[..self.passed_on]);
        let (reached, placeholders) = search.write(&window, &mut position, self.passed_on..limit, &parts, &mut masked);
        search.note_places(&masked, &placeholders);
        self.ready = Cursor::new(masked);
        if !self.has_source_ended {
            self.table = table;
            self.move_on(reached, parts);
        }
        Ok(())
    }

    /// Drops the window up to `reached`, but for the bytes that lead up to that.
    fn move_on(&mut self, reached: usize, parts: Vec<HiddenPart>) {
        self.passed_on = reached.min(LOOK_BEHIND);
        let dropped = reached - self.passed_on;
        if let Some(position) = &mut self.position {
            position.advance(&self.window[..dropped]);
        }
        self.window.drain(..dropped);
        self.carried.clear();
        for HiddenPart { span, cause } in parts.into_iter().filter(|part| part.span.start >= reached) {
            if let Cause::Detected(rule) = cause {
                self.carried.push(Finding { value: span.start - dropped..span.end - dropped, rule });
            }
        }
    }
}

impl<S: Searcher, R: Read> Read for MaskingReader<S, R> {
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
