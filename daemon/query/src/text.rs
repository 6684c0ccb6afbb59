//! Reads a body as text: a page of it, or what a regular expression finds in it.

use std::io::{self, Read};
use std::ops::ControlFlow;

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use regex::bytes::{Captures, Regex};
use serde_json::{Value, json};

use crate::{BodySource, MatchWindow, QueryMatches};

/// How many bytes a search reads at a time.
const CHUNK: usize = 1 << 20;
/// A match up to this long is found whole, wherever the chunks fall.
const OVERLAP: usize = 64 << 10;
/// How many bytes are shown on each side of a match.
const CONTEXT: usize = 40;
const MAX_SHOWN_MATCH: usize = 2_000;
/// The memory that a kept match costs beside its text.
const MATCH_COST: usize = 512;

/// A part of a body as text.
pub struct TextPage {
    pub text: String,
    /// The byte offset of the next page, if there is more.
    pub next: Option<u64>,
}

/// Reads about `length` bytes from `offset` on, without splitting a character at either end.
pub fn page(source: &dyn BodySource, offset: u64, length: usize) -> Result<TextPage> {
    let mut reader = source.open();
    io::copy(&mut reader.by_ref().take(offset), &mut io::sink()).map_err(unreadable)?;
    let mut bytes = Vec::new();
    reader.take(length as u64 + 4).read_to_end(&mut bytes).map_err(unreadable)?;
    let start = next_char_boundary(&bytes, 0);
    let end = next_char_boundary(&bytes, length.min(bytes.len()));
    let text = String::from_utf8_lossy(&bytes[start.min(end)..end]).into_owned();
    Ok(TextPage { text, next: (end < bytes.len()).then_some(offset + end as u64) })
}

/// Returns the first offset from `from` on that is not inside a UTF-8 character.
fn next_char_boundary(bytes: &[u8], from: usize) -> usize {
    let continuation_bytes = bytes[from..].iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80);
    from + continuation_bytes.count()
}

/// Whether a body is no text, judged by its start: it has a NUL, or much that is neither UTF-8 nor a Latin accent here
/// and there.
pub fn is_binary(source: &dyn BodySource) -> Result<bool> {
    let start = page(source, 0, 2_048)?.text;
    let odd = start.chars().filter(|c| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace()));
    Ok(start.contains('\0') || odd.count() * 5 > start.chars().count())
}

/// Compiles a regular expression that a user has typed.
pub fn regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::usage(format!("`{}` is not a regular expression: {cause}.", shorten(pattern, 100)))
            .hint("The syntax is that of Rust's regex crate, which has no look-around and no back-references.")
    })
}

/// Returns each match with its byte offset, and with its groups or else the text around it.
pub fn search(source: &dyn BodySource, regex: &Regex, window: MatchWindow) -> Result<QueryMatches> {
    let mut kept = Vec::new();
    let mut count = 0;
    let mut memory = 0;
    each_match(source, regex, |chunk, chunk_offset, found| {
        count += 1;
        if count > window.skip && memory < window.memory {
            let described = describe_match(chunk, chunk_offset, &found);
            memory += MATCH_COST + described.to_string().len();
            kept.push(described);
        }
        ControlFlow::Continue(())
    })?;
    Ok(QueryMatches { kept, count: Some(count), last_is_partial: false })
}

fn describe_match(chunk: &[u8], chunk_offset: u64, found: &Captures) -> Value {
    let whole = found.get_match();
    let mut described = json!({"offset": chunk_offset + whole.start() as u64, "match": shown_text(whole.as_bytes())});
    if found.len() > 1 {
        let groups = found.iter().skip(1);
        described["groups"] = groups.map(|group| group.map(|group| shown_text(group.as_bytes()))).collect();
    } else if whole.len() < MAX_SHOWN_MATCH {
        let start = whole.start().saturating_sub(CONTEXT);
        let end = chunk.len().min(whole.end() + CONTEXT);
        described["context"] = shown_text(&chunk[start..end]).trim_matches(char::REPLACEMENT_CHARACTER).into();
    }
    described
}

fn shown_text(bytes: &[u8]) -> String {
    shorten(&String::from_utf8_lossy(bytes), MAX_SHOWN_MATCH)
}

/// Returns the first match's first group, or the whole match if there is no group.
pub fn first_match(source: &dyn BodySource, regex: &Regex) -> Result<Option<String>> {
    let mut first = None;
    each_match(source, regex, |_, _, found| {
        let wanted = found.get(1).unwrap_or(found.get_match());
        first = Some(String::from_utf8_lossy(wanted.as_bytes()).into_owned());
        ControlFlow::Break(())
    })?;
    Ok(first)
}

/// Calls `visit` with a chunk, that chunk's offset and a match in it, for each match until `visit` breaks.
fn each_match(
    source: &dyn BodySource,
    regex: &Regex,
    mut visit: impl FnMut(&[u8], u64, Captures) -> ControlFlow<()>,
) -> Result<()> {
    let mut reader = source.open();
    let mut chunk = Vec::new();
    let mut chunk_offset = 0;
    let mut search_start = 0;
    loop {
        let bytes_read = reader.by_ref().take(CHUNK as u64).read_to_end(&mut chunk).map_err(unreadable)?;
        let is_last_chunk = bytes_read < CHUNK;
        // A match that starts in the overlap may go on in the next chunk, so it is left to that one.
        let limit = if is_last_chunk { chunk.len() + 1 } else { chunk.len() - OVERLAP };
        while search_start < limit {
            let Some(found) = regex.captures_at(&chunk, search_start) else { break };
            let span = found.get_match().range();
            if span.start >= limit {
                break;
            }
            search_start = span.end.max(span.start + 1);
            if visit(&chunk, chunk_offset, found).is_break() {
                return Ok(());
            }
        }
        if is_last_chunk {
            return Ok(());
        }
        // Some of what came before stays, so that `^` and `\b` see it.
        let dropped = limit - CONTEXT;
        search_start = search_start.max(limit) - dropped;
        chunk.drain(..dropped);
        chunk_offset += dropped as u64;
    }
}

fn unreadable(cause: io::Error) -> Error {
    Error::io("read the body", cause)
}
