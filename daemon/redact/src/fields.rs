//! Finds the values of fields with a credential's name, in JSON, forms, XML, header lines and URLs.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::{MASK, Span, names};

const URL_MARK: &str = "://";
const MAX_NAME: usize = 48;
const MAX_TAG: usize = 256;
const MAX_ASSIGNED: usize = 8 << 10;

static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let stems = names::STEMS.iter().chain([&URL_MARK]);
    AhoCorasick::builder().ascii_case_insensitive(true).build(stems).expect("a few short constants")
});

pub(crate) struct Field {
    pub name: Span,
    pub values: Vec<Span>,
}

pub(crate) fn find(text: &[u8]) -> impl Iterator<Item = Field> + '_ {
    // Skipping what was read already keeps a text like `token=token=token=…` linear.
    let mut read_to = 0;
    STEMS.find_iter(text).filter_map(move |stem| {
        if stem.start() < read_to {
            return None;
        }
        let mut field = if &text[stem.range()] == URL_MARK.as_bytes() {
            Field { name: stem.range(), values: vec![url_password(text, stem.end())?] }
        } else {
            let name = credential_name(text, stem.range())?;
            Field { values: values(text, &name)?, name }
        };
        read_to = field.values.last().map_or(0, |value| value.end);
        let name = String::from_utf8_lossy(&text[field.name.clone()]);
        field.values.retain_mut(|value| narrow_to_credential(&name, text, value));
        Some(field)
    })
}

fn credential_name(text: &[u8], stem: Span) -> Option<Span> {
    let is_part = |c: &&u8| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'-');
    let start = stem.start - text[..stem.start].iter().rev().take(MAX_NAME).take_while(is_part).count();
    let end = stem.end + text[stem.end..].iter().take(MAX_NAME).take_while(is_part).count();
    names::is_credential_field(std::str::from_utf8(&text[start..end]).ok()?).then_some(start..end)
}

/// Leaves out a scheme, and says whether anything is left to hide.
fn narrow_to_credential(name: &str, text: &[u8], value: &mut Span) -> bool {
    let Ok(content) = std::str::from_utf8(&text[value.clone()]) else { return true };
    let (scheme, credential) = names::split_scheme(content);
    value.start += scheme.len();
    names::holds_credential(name, content) && credential != MASK && !is_masked_cookie(credential)
}

fn is_masked_cookie(value: &str) -> bool {
    let is_masked = |cookie: &str| {
        cookie
            .split_once('=')
            .is_some_and(|(_, v)| v == MASK || v.starts_with("{{") || (value.contains("{{") && crate::is_short(v)))
    };
    value.split(';').all(is_masked)
}

fn values(text: &[u8], name: &Span) -> Option<Vec<Span>> {
    let (before, after) = (&text[..name.start], &text[name.end..]);
    let starts_line = before.iter().rev().take(MAX_NAME).find(|c| **c != b' ').is_none_or(|c| *c == b'\n');
    let value = match (before.last(), after) {
        (Some(quote @ (b'"' | b'\'')), [next, ..]) if next == quote => {
            let colon = skip_space(text, name.end + 1);
            return (text.get(colon) == Some(&b':')).then(|| json_values(text, skip_space(text, colon + 1)));
        }
        (Some(b'<' | b':'), [b'>' | b' ', ..]) => element_text(text, name)?,
        (_, [b'=', b'"' | b'\'', ..]) => assigned(text, name.end + 1)?,
        (_, [b' ', b'=', b' ', b'"' | b'\'', ..]) => assigned(text, name.end + 3)?,
        (_, [b'=', ..]) => form_value(text, name.end + 1),
        (Some(b'['), [b']', b'=', ..]) => form_value(text, name.end + 2),
        (_, [b':', ..]) if starts_line => line_value(text, name)?,
        _ => return None,
    };
    Some(vec![value])
}

/// A string, a number, or a list of strings. An object under such a name is a description of one, as in a schema.
fn json_values(text: &[u8], start: usize) -> Vec<Span> {
    let mut found = Vec::new();
    match text.get(start) {
        Some(b'"') => found.push(quoted(text, start)),
        Some(b'\'') => found.extend(assigned(text, start)),
        Some(b'0'..=b'9' | b'-') => found.push(start..end_at(text, start, |c| !b"0123456789.eE+-".contains(&c))),
        Some(b'[') => {
            let mut at = start;
            while matches!(text.get(at), Some(b'[' | b',')) && text.get(skip_space(text, at + 1)) == Some(&b'"') {
                let item = quoted(text, skip_space(text, at + 1));
                at = skip_space(text, (item.end + 1).min(text.len()));
                let is_sentence = std::str::from_utf8(&text[item.clone()]).is_ok_and(names::is_sentence);
                found.extend((!is_sentence).then_some(item));
            }
        }
        _ => {}
    }
    found
}

/// A quoted value outside of JSON's own syntax. Inside a JSON string, that string's end must not pass for its start
/// or be crossed, or the mask would hide the fields that follow.
fn assigned(text: &[u8], open: usize) -> Option<Span> {
    let line_end = end_at(&text[..text.len().min(open + MAX_ASSIGNED)], open, |c| c == b'\n');
    let value = quoted(&text[..line_end], open);
    let content = &text[value.clone()];
    let follows_string = text[open] == b'"' && content.trim_ascii_start().first().is_some_and(|c| b",:]}".contains(c));
    (value.end < line_end && !follows_string && !crosses_string(content)).then_some(value)
}

fn crosses_string(content: &[u8]) -> bool {
    content
        .split(|c| *c == b'"')
        .skip(1)
        .any(|after| after.trim_ascii_start().first().is_some_and(|c| b",:]}".contains(c)))
}

fn quoted(text: &[u8], open: usize) -> Span {
    let mut end = open + 1;
    while end < text.len() && text[end] != text[open] {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    open + 1..end.min(text.len())
}

fn form_value(text: &[u8], start: usize) -> Span {
    let mut end = start;
    loop {
        end = end_at(text, end, |c| c.is_ascii_whitespace() || b"&;\"'<#\\".contains(&c));
        // Inside a JSON string, an escape is part of the value unless it stands for a delimiter.
        match &text[end..] {
            [b'\\', b'/' | b'\\', ..] => end += 2,
            rest @ [b'\\', b'u', ..] if !rest.starts_with(b"\\u0026") => end += 2,
            _ => return start..end,
        }
    }
}

fn element_text(text: &[u8], name: &Span) -> Option<Span> {
    let tag_end = |start: usize| end_at(&text[..text.len().min(start + MAX_TAG)], start, |c| c == b'>');
    let start = tag_end(name.end) + 1;
    let (value, after) = match text.get(start..)?.strip_prefix(b"<![CDATA[") {
        Some(rest) => {
            let length = memchr::memmem::find(&rest[..rest.len().min(MAX_ASSIGNED)], b"]]>")?;
            (start + 9..start + 9 + length, start + 12 + length)
        }
        None => Some(end_at(text, start, |c| c == b'<')).map(|end| (start..end, end))?,
    };
    let closing = &text[after..tag_end(after)];
    let is_element = closing.starts_with(b"</") && closing.ends_with(&text[name.clone()]);
    (is_element && !crosses_string(&text[value.clone()])).then_some(value)
}

/// `Authorization: Bearer abc` or `password: abc`, but not a sentence that happens to start with such a word.
fn line_value(text: &[u8], name: &Span) -> Option<Span> {
    let start = end_at(text, name.end + 1, |c| c != b' ');
    let end = end_at(text, start, |c| b"\r\n\"".contains(&c));
    let line = std::str::from_utf8(&text[start..end]).ok()?;
    match text.get(start) {
        Some(b'"' | b'\'') => assigned(text, start),
        _ => (!names::is_sentence(line)).then_some(start..end),
    }
}

fn url_password(text: &[u8], start: usize) -> Option<Span> {
    let end = end_at(text, start, |c| c.is_ascii_whitespace() || b"/?#\"'<\\".contains(&c));
    let at_sign = memchr::memrchr(b'@', &text[start..end])?;
    let colon = memchr::memchr(b':', &text[start..start + at_sign])?;
    Some(start + colon + 1..start + at_sign)
}

fn skip_space(text: &[u8], start: usize) -> usize {
    end_at(text, start, |c| !c.is_ascii_whitespace())
}

fn end_at(text: &[u8], start: usize, ends: impl Fn(u8) -> bool) -> usize {
    text[start..].iter().position(|c| ends(*c)).map_or(text.len(), |length| start + length)
}
