//! Reads the cells that stand under or beside a credential's name, in CSV and in the tables of Markdown and HTML.

use super::reading::{
    byte_at, byte_before, is_line_end, is_name_byte, skip, skip_back, skip_space, text_of, trimmed, word_at,
};
use crate::Span;
use crate::layer::BOUNDARY;
use crate::names::NameKind;

const MAX_HEADER: usize = 4 << 10;
const MAX_HEADING: usize = 64;
const MAX_CELL: usize = 512;
const MAX_TAGS_BETWEEN: usize = 8;

/// A table whose header has been read.
#[derive(Clone)]
pub(crate) struct OpenTable {
    delimiter: u8,
    /// For each column, its heading and what that says, if it is a credential's name.
    columns: Vec<Option<(String, NameKind)>>,
}

/// A cell under a credential's name.
pub(super) struct Cell<'a> {
    pub value: Span,
    pub heading: &'a str,
    pub kind: NameKind,
}

impl OpenTable {
    /// Reads the line that has `name` as a table's header, and returns the table with the offset at which that ends.
    /// If the line is no header, the offset says up to where no other name can be in one.
    pub(super) fn with_heading(text: &[u8], name: &Span) -> (Option<Self>, usize) {
        let start = skip_back(text, name.start, MAX_HEADER, |byte| !is_line_end(byte));
        let end = skip(text, name.end, MAX_HEADER, |byte| !is_line_end(byte));
        let line = &text[start..end];
        let count = |delimiter: &u8| memchr::memchr_iter(*delimiter, line).count();
        let delimiter = b"|\t;,".iter().copied().max_by_key(count).filter(|delimiter| count(delimiter) > 0);
        let Some(delimiter) = delimiter.filter(|_| byte_at(text, end) != BOUNDARY) else { return (None, end) };

        let (cells, _) = row_at(&text[..end], start, delimiter);
        let is_heading_byte = |byte: &u8| is_name_byte(*byte) || !byte.is_ascii() || b" /#".contains(byte);
        let is_heading = |cell: &Span| cell.len() <= MAX_HEADING && text[cell.clone()].iter().all(is_heading_byte);
        // A list of arguments goes on after its last comma, and a union of types has a bar on one side.
        let is_complete = cells.last().zip(cells.first()).is_some_and(|(last, first)| {
            if delimiter == b'|' { last.is_empty() == first.is_empty() } else { !last.is_empty() }
        });
        if !is_complete || !cells.iter().all(is_heading) {
            return (None, end);
        }
        let column = |cell: &Span| {
            let heading = text_of(text, cell).into_owned();
            NameKind::of(&heading).map(|kind| (heading, kind))
        };
        (Some(Self { delimiter, columns: cells.iter().map(column).collect() }), end)
    }

    /// Reads the rows after the line that ends at `line_end`, and returns their cells and where the last one ends.
    pub(super) fn cells_after(&self, text: &[u8], mut line_end: usize) -> (Vec<Cell<'_>>, usize) {
        let mut found = Vec::new();
        while matches!(text.get(line_end), Some(b'\r' | b'\n')) {
            let start = skip(text, line_end, 8, |byte| matches!(byte, b'\r' | b'\n'));
            let (cells, end) = row_at(text, start, self.delimiter);
            if cells.len() != self.columns.len() && end < text.len() {
                break;
            }
            for (value, column) in cells.into_iter().zip(&self.columns) {
                found.extend(column.as_ref().map(|(heading, kind)| Cell { value, heading, kind: *kind }));
            }
            line_end = end;
        }
        (found, line_end)
    }
}

/// The cell after the one that holds `name`, where that is the first of its row.
pub(super) fn cell_beside(text: &[u8], name: &Span) -> Option<Span> {
    let after = skip(text, name.end, 4, |byte| b"\"`*: ".contains(&byte));
    let delimiter = byte_at(text, after);
    if delimiter == b'<' {
        return next_html_cell(text, after);
    }
    let is_in_label = |byte: u8| is_name_byte(byte) || b"\"`*| ".contains(&byte);
    let is_first = is_line_end(byte_before(text, skip_back(text, name.start, MAX_HEADING, is_in_label)));
    if !is_first || !b",;\t|".contains(&delimiter) {
        return None;
    }
    let end = skip(text, after + 1, MAX_CELL, |byte| byte != delimiter && !is_line_end(byte));
    Some(unquoted(text, after + 1..end))
}

/// The text of the cell or the box that follows the tags from `start` on, in the same row.
fn next_html_cell(text: &[u8], mut start: usize) -> Option<Span> {
    let mut is_in_cell = false;
    for _ in 0..MAX_TAGS_BETWEEN {
        if byte_at(text, start) != b'<' {
            let end = skip(text, start, MAX_CELL, |byte| byte != b'<' && !is_line_end(byte));
            return is_in_cell.then(|| trimmed(text, start..end));
        }
        match &text[word_at(text, start + 1)] {
            b"tr" => return None,
            b"td" | b"dd" | b"span" | b"div" | b"code" | b"pre" => is_in_cell = true,
            _ => {}
        }
        start = skip_space(text, skip(text, start, MAX_CELL, |byte| byte != b'>' && byte != BOUNDARY) + 1);
    }
    None
}

fn unquoted(text: &[u8], cell: Span) -> Span {
    let cell = trimmed(text, cell);
    let has_quotes = matches!(text[cell.clone()], [b'"', .., b'"'] | [b'`', .., b'`']);
    if has_quotes { cell.start + 1..cell.end - 1 } else { cell }
}

/// The cells of the row that begins at `start`, without their quotes, and the offset at which the row ends.
fn row_at(text: &[u8], start: usize, delimiter: u8) -> (Vec<Span>, usize) {
    let mut cells = Vec::new();
    let mut cell_start = start;
    let mut is_quoted = false;
    let mut offset = start;
    loop {
        let byte = byte_at(text, offset);
        let is_end = offset >= text.len() || byte == BOUNDARY || (!is_quoted && is_line_end(byte));
        if is_end || (byte == delimiter && !is_quoted) {
            cells.push(unquoted(text, cell_start..offset));
            cell_start = offset + 1;
        }
        if is_end {
            return (cells, offset);
        }
        is_quoted ^=
            byte == b'"' && (is_quoted || text[cell_start..offset].last().is_none_or(|last| b" \"".contains(last)));
        offset += 1;
    }
}
