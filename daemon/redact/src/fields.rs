//! Finds the values of fields with a credential's name, in JSON, forms, XML, header lines and URLs.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::short_secrets::is_short;
use crate::{JSON_NUMBER_BYTES, MASK, Span, names};

/// A URL can hold a password, which has no name of its own. This mark stands in for one.
const URL_MARK: &str = "://";
const CDATA_OPEN: &[u8] = b"<![CDATA[";
const CDATA_CLOSE: &[u8] = b"]]>";

// These limits say in bytes how far the search looks for the end of something, which keeps it linear.
const MAX_NAME: usize = 48;
const MAX_TAG: usize = 256;
const MAX_ASSIGNED: usize = 8 << 10;

static STEMS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let stems = names::STEMS.iter().chain([&URL_MARK]);
    AhoCorasick::builder().ascii_case_insensitive(true).build(stems).expect("a few short constants")
});

/// A field with a credential's name, and those of its values that are to be masked.
pub(crate) struct CredentialField {
    pub name: Span,
    pub values: Vec<Span>,
}

/// Yields the credential fields of `text` in order.
pub(crate) fn find(text: &[u8]) -> impl Iterator<Item = CredentialField> + '_ {
    // Skipping what was read already keeps a text like `token=token=token=…` linear.
    let mut read_to = 0;
    STEMS.find_iter(text).filter_map(move |stem| {
        if stem.start() < read_to {
            return None;
        }
        let mut field = field_at(text, stem.range())?;
        read_to = field.values.last().map_or(0, |value| value.end);
        let name = String::from_utf8_lossy(&text[field.name.clone()]);
        field.values.retain_mut(|value| narrow_to_credential(&name, text, value));
        Some(field)
    })
}

/// Reads the field whose name holds `stem`, if the name is a credential's and a value follows.
fn field_at(text: &[u8], stem: Span) -> Option<CredentialField> {
    if &text[stem.clone()] == URL_MARK.as_bytes() {
        let password = url_password(text, stem.end)?;
        return Some(CredentialField { name: stem, values: vec![password] });
    }
    let name = credential_name(text, stem)?;
    let values = values_after(text, &name)?;
    Some(CredentialField { name, values })
}

/// Widens `stem` to the whole name around it, if that is a credential's.
fn credential_name(text: &[u8], stem: Span) -> Option<Span> {
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let start = stem.start - text[..stem.start].iter().rev().take(MAX_NAME).take_while(is_name_byte).count();
    let end = stem.end + text[stem.end..].iter().take(MAX_NAME).take_while(is_name_byte).count();
    let name = std::str::from_utf8(&text[start..end]).ok()?;
    names::is_credential_field(name).then_some(start..end)
}

/// Takes a scheme such as `Bearer` off the start of `value`, and says whether anything is left to mask.
fn narrow_to_credential(name: &str, text: &[u8], value: &mut Span) -> bool {
    let Ok(content) = std::str::from_utf8(&text[value.clone()]) else { return true };
    let (scheme, credential) = names::split_scheme(content);
    value.start += scheme.len();
    names::holds_credential(name, content) && credential != MASK && !are_masked_cookies(credential)
}

/// Whether `header` is a list of cookies that [`crate::Redactor::header`] has masked already, or would leave alone.
fn are_masked_cookies(header: &str) -> bool {
    header.split(';').all(|cookie| {
        let Some((_, value)) = cookie.split_once('=') else { return false };
        value == MASK || value.starts_with("{{") || (header.contains("{{") && is_short(value))
    })
}

/// Finds the values of the field `name`. The bytes around the name tell which syntax it is written in.
fn values_after(text: &[u8], name: &Span) -> Option<Vec<Span>> {
    let before = &text[..name.start];
    let after = &text[name.end..];
    let value = match (before.last(), after) {
        // "name": value
        (Some(quote @ (b'"' | b'\'')), [next, ..]) if next == quote => {
            let colon = skip_space(text, name.end + 1);
            if text.get(colon) != Some(&b':') {
                return None;
            }
            return Some(json_values(text, skip_space(text, colon + 1)));
        }
        // <name>value</name>
        (Some(b'<' | b':'), [b'>' | b' ', ..]) => element_text(text, name)?,
        // name="value" and name = "value"
        (_, [b'=', b'"' | b'\'', ..]) => assigned_value(text, name.end + 1)?,
        (_, [b' ', b'=', b' ', b'"' | b'\'', ..]) => assigned_value(text, name.end + 3)?,
        // name=value and user[name]=value
        (_, [b'=', ..]) => form_value(text, name.end + 1),
        (Some(b'['), [b']', b'=', ..]) => form_value(text, name.end + 2),
        // Name: value
        (_, [b':', ..]) if ends_at_line_start(before) => line_value(text, name)?,
        _ => return None,
    };
    Some(vec![value])
}

/// Whether nothing but indentation stands on the last line of `text`.
fn ends_at_line_start(text: &[u8]) -> bool {
    let last_visible = text.iter().rev().take(MAX_NAME).find(|byte| **byte != b' ');
    last_visible.is_none_or(|byte| *byte == b'\n')
}

/// Finds a string, a number, or a list of strings. An object under a credential's name only describes one, as in a
/// schema.
fn json_values(text: &[u8], start: usize) -> Vec<Span> {
    let value = match text.get(start) {
        Some(b'[') => return json_list_items(text, start),
        Some(b'"') => Some(quoted_value(text, start)),
        Some(b'\'') => assigned_value(text, start),
        Some(b'0'..=b'9' | b'-') => Some(start..find_end(text, start, |byte| !JSON_NUMBER_BYTES.contains(&byte))),
        _ => None,
    };
    Vec::from_iter(value)
}

/// Finds the strings at the start of a list, but for sentences, which are an API's complaints about the field.
fn json_list_items(text: &[u8], bracket: usize) -> Vec<Span> {
    let mut items = Vec::new();
    let mut separator = bracket;
    while matches!(text.get(separator), Some(b'[' | b',')) {
        let open = skip_space(text, separator + 1);
        if text.get(open) != Some(&b'"') {
            break;
        }
        let item = quoted_value(text, open);
        separator = skip_space(text, (item.end + 1).min(text.len()));
        let is_sentence = std::str::from_utf8(&text[item.clone()]).is_ok_and(names::is_sentence);
        if !is_sentence {
            items.push(item);
        }
    }
    items
}

/// Finds a quoted value outside of JSON's own syntax. Inside a JSON string, that string's end must not pass for the
/// value's start or be crossed, or the mask would hide the fields that follow.
fn assigned_value(text: &[u8], open: usize) -> Option<Span> {
    let line_end = find_end_within(text, open, MAX_ASSIGNED, b'\n');
    let value = quoted_value(&text[..line_end], open);
    let content = &text[value.clone()];
    let is_closed = value.end < line_end;
    let follows_string = text[open] == b'"' && can_follow_json_string(content);
    (is_closed && !follows_string && !crosses_json_string(content)).then_some(value)
}

/// Whether one of the quotes in `content` looks like the end of a JSON string.
fn crosses_json_string(content: &[u8]) -> bool {
    let mut after_quotes = content.split(|byte| *byte == b'"').skip(1);
    after_quotes.any(can_follow_json_string)
}

fn can_follow_json_string(text: &[u8]) -> bool {
    text.trim_ascii_start().first().is_some_and(|byte| b",:]}".contains(byte))
}

/// Finds what stands between the quote at `open` and its closing one, or else the end of the text.
fn quoted_value(text: &[u8], open: usize) -> Span {
    let mut end = open + 1;
    while end < text.len() && text[end] != text[open] {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    open + 1..end.min(text.len())
}

fn form_value(text: &[u8], start: usize) -> Span {
    let mut end = start;
    loop {
        end = find_end(text, end, |byte| byte.is_ascii_whitespace() || b"&;\"'<#\\".contains(&byte));
        // Inside a JSON string, an escape is part of the value unless it stands for a delimiter.
        match &text[end..] {
            [b'\\', b'/' | b'\\', ..] => end += 2,
            rest @ [b'\\', b'u', ..] if !rest.starts_with(b"\\u0026") => end += 2,
            _ => return start..end,
        }
    }
}

/// Finds the text of the XML element `name`, if its closing tag comes right after that text.
fn element_text(text: &[u8], name: &Span) -> Option<Span> {
    let content_start = find_end_within(text, name.end, MAX_TAG, b'>') + 1;
    let value;
    let content_end;
    if let Some(cdata) = text.get(content_start..)?.strip_prefix(CDATA_OPEN) {
        let length = memchr::memmem::find(&cdata[..cdata.len().min(MAX_ASSIGNED)], CDATA_CLOSE)?;
        let start = content_start + CDATA_OPEN.len();
        value = start..start + length;
        content_end = value.end + CDATA_CLOSE.len();
    } else {
        content_end = find_end(text, content_start, |byte| byte == b'<');
        value = content_start..content_end;
    }
    let closing_tag = &text[content_end..find_end_within(text, content_end, MAX_TAG, b'>')];
    let is_element = closing_tag.starts_with(b"</") && closing_tag.ends_with(&text[name.clone()]);
    (is_element && !crosses_json_string(&text[value.clone()])).then_some(value)
}

/// Finds the value of `Authorization: Bearer abc` or `password: abc`, but not the rest of a sentence that happens to
/// start with such a word.
fn line_value(text: &[u8], name: &Span) -> Option<Span> {
    let start = find_end(text, name.end + 1, |byte| byte != b' ');
    let end = find_end(text, start, |byte| b"\r\n\"".contains(&byte));
    let line = std::str::from_utf8(&text[start..end]).ok()?;
    match text.get(start) {
        Some(b'"' | b'\'') => assigned_value(text, start),
        _ => (!names::is_sentence(line)).then_some(start..end),
    }
}

/// Finds the password in the `user:password@host` that begins at `start`.
fn url_password(text: &[u8], start: usize) -> Option<Span> {
    let end = find_end(text, start, |byte| byte.is_ascii_whitespace() || b"/?#\"'<\\".contains(&byte));
    let at_sign = start + memchr::memrchr(b'@', &text[start..end])?;
    let colon = start + memchr::memchr(b':', &text[start..at_sign])?;
    Some(colon + 1..at_sign)
}

fn skip_space(text: &[u8], start: usize) -> usize {
    find_end(text, start, |byte| !byte.is_ascii_whitespace())
}

/// Returns the offset of the first `delimiter` from `start` on, but gives up after `max_length` bytes.
fn find_end_within(text: &[u8], start: usize, max_length: usize, delimiter: u8) -> usize {
    let limit = text.len().min(start + max_length);
    find_end(&text[..limit], start, |byte| byte == delimiter)
}

/// Returns the offset of the first byte from `start` on for which `is_end` holds, or else the length of the text.
fn find_end(text: &[u8], start: usize, is_end: impl Fn(u8) -> bool) -> usize {
    text[start..].iter().position(|byte| is_end(*byte)).map_or(text.len(), |length| start + length)
}
