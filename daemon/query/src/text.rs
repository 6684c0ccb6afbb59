//! A body as text: a page of it, or what a regular expression finds in it.

use std::io::{self, Read};

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use regex::bytes::{Captures, Regex};
use serde_json::json;

use crate::{Matches, Source, Window};

const CHUNK: usize = 1 << 20;
/// A match up to this long is found whole, wherever the chunks fall.
const OVERLAP: usize = 64 << 10;
const CONTEXT: usize = 40;
const MAX_SHOWN_MATCH: usize = 2_000;

pub struct Page {
    pub text: String,
    /// The byte offset of the next page, if there is more.
    pub next: Option<u64>,
}

/// About `length` bytes from `offset` on, without splitting a character at either end.
pub fn page(source: &dyn Source, offset: u64, length: usize) -> Result<Page> {
    let mut reader = source.open();
    io::copy(&mut reader.by_ref().take(offset), &mut io::sink()).map_err(unreadable)?;
    let mut bytes = Vec::new();
    reader.take(length as u64 + 4).read_to_end(&mut bytes).map_err(unreadable)?;
    let boundary = |from: usize| from + bytes[from..].iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
    let (start, end) = (boundary(0), boundary(length.min(bytes.len())));
    let text = String::from_utf8_lossy(&bytes[start.min(end)..end]).into_owned();
    Ok(Page { text, next: (end < bytes.len()).then_some(offset + end as u64) })
}

/// Judged by its start: a NUL, or much that is neither UTF-8 nor a Latin accent here and there.
pub fn is_binary(source: &dyn Source) -> Result<bool> {
    let start = page(source, 0, 2_048)?.text;
    let odd = start.chars().filter(|c| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace()));
    Ok(start.contains('\0') || odd.count() * 5 > start.chars().count())
}

pub fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::usage(format!("`{}` is not a regular expression: {cause}.", shorten(pattern, 100)))
            .hint("The syntax is that of Rust's regex crate, which has no look-around and no back-references.")
    })
}

/// Each match with its byte offset, its groups and the text around it.
pub fn search(source: &dyn Source, regex: &Regex, window: Window) -> Result<Matches> {
    let (mut kept, mut count, mut memory) = (Vec::new(), 0, 0);
    each_match(source, regex, |chunk, chunk_offset, found| {
        count += 1;
        if count > window.skip && memory < window.memory {
            let span = found.get_match().range();
            let text = |bytes| shorten(&String::from_utf8_lossy(bytes), MAX_SHOWN_MATCH);
            let around = &chunk[span.start.saturating_sub(CONTEXT)..chunk.len().min(span.end + CONTEXT)];
            let mut entry = json!({"offset": chunk_offset + span.start as u64, "match": text(&chunk[span.clone()])});
            if found.len() > 1 {
                entry["groups"] = found.iter().skip(1).map(|group| group.map(|it| text(it.as_bytes()))).collect();
            } else if span.len() < MAX_SHOWN_MATCH {
                entry["context"] = text(around).trim_matches(char::REPLACEMENT_CHARACTER).into();
            }
            memory += 512 + entry.to_string().len();
            kept.push(entry);
        }
        true
    })?;
    Ok(Matches { kept, count: Some(count), last_is_partial: false })
}

/// The first match's first group, or the whole match if there is no group.
pub fn first_match(source: &dyn Source, regex: &Regex) -> Result<Option<String>> {
    let mut first = None;
    each_match(source, regex, |_, _, found| {
        first = Some(String::from_utf8_lossy(found.get(1).unwrap_or(found.get_match()).as_bytes()).into_owned());
        false
    })?;
    Ok(first)
}

/// Calls `visit` with a chunk, its offset and a match in it, for as long as `visit` says so.
fn each_match(source: &dyn Source, regex: &Regex, mut visit: impl FnMut(&[u8], u64, Captures) -> bool) -> Result<()> {
    let mut reader = source.open();
    let (mut chunk, mut chunk_offset, mut at) = (Vec::new(), 0, 0);
    loop {
        let ended = reader.by_ref().take(CHUNK as u64).read_to_end(&mut chunk).map_err(unreadable)? < CHUNK;
        let limit = if ended { chunk.len() + 1 } else { chunk.len() - OVERLAP };
        while let Some(found) = (at < limit).then(|| regex.captures_at(&chunk, at)).flatten() {
            let span = found.get_match().range();
            if span.start >= limit {
                break;
            }
            at = span.end.max(span.start + 1);
            if !visit(&chunk, chunk_offset, found) {
                return Ok(());
            }
        }
        if ended {
            return Ok(());
        }
        // Some of what came before stays, so that `^` and `\b` see it.
        let dropped = limit - CONTEXT;
        at = at.max(limit) - dropped;
        chunk.drain(..dropped);
        chunk_offset += dropped as u64;
    }
}

fn unreadable(cause: io::Error) -> Error {
    Error::io("read the body", cause)
}
