//! Reads the value that a name is given: in JSON, YAML, TOML, INI, `.env`, XML, headers, URLs, logs and command lines.

use super::randomness::is_random;
use super::reading::{
    byte_at, byte_before, is_blank, is_line_end, is_name_byte, is_quote, skip, skip_back, skip_blanks,
    skip_blanks_back, skip_space, starts_with, text_of, trimmed, word_at, word_before,
};
use super::values::Notation;
use crate::Span;
use crate::json_position::is_number_byte;
use crate::layer::BOUNDARY;
use crate::names::{is_one_of, words_of};

/// These words stand between `Authorization` and its credential.
const SCHEMES: &[&str] =
    &["apikey", "api-key", "basic", "bearer", "bot", "digest", "key", "negotiate", "ntlm", "ssws", "token"];
/// In HTML, these may stand between a label and its value.
const INLINE_TAGS: &[&str] = &["</", "<b>", "<strong>", "<code", "<span"];
const MAX_TAG: usize = 256;
const MAX_SENTENCE: usize = 120;

/// What a name is given.
#[derive(Debug, PartialEq)]
pub(super) enum Assigned {
    Value(Span, Notation),
    /// A list or an object, whose bracket is at this offset.
    Bracketed(usize),
    /// The lines below the name's, the first of which starts at this offset.
    Indented(usize),
}

/// Reads what the name at `name` is given. A value is followed for at most `limit` bytes.
pub(super) fn assigned_to(text: &[u8], name: &Span, limit: usize) -> Option<Assigned> {
    let reader = ValueReader { text, name, limit };
    if byte_at(text, name.end) == BOUNDARY {
        return reader.json_member();
    }
    if let Some(value) = element_text(text, name, limit) {
        return Some(Assigned::Value(value, Notation::Quoted));
    }
    // As in `"name"`, `user[name]`, `env["name"]` and `**name**`.
    let closed = skip(text, name.end, 3, |byte| b"\"'`]*".contains(&byte));
    // As in `Unseal Key 2:`.
    let numbered = skip(text, closed + 1, 2, |byte| byte.is_ascii_digit());
    let is_numbered = byte_at(text, closed) == b' ' && byte_at(text, numbered) == b':';
    let sign = if is_numbered { numbered } else { skip_blanks(text, closed) };
    let start = match &text[sign..] {
        [b'=', b'=' | b'~', ..] | [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => sign + 2,
        [b':', b'*', b'*', b' ', ..] => sign + 3,
        [b'=' | b':', ..] => sign + 1,
        _ if sign > closed && closed == name.end => return reader.after_space(sign),
        _ => return None,
    };
    if text[sign] == b'=' && sign == closed && matches!(byte_before(text, name.start), b'?' | b'&') {
        return Some(reader.parameter(start));
    }
    reader.after_sign(sign, start)
}

struct ValueReader<'a> {
    text: &'a [u8],
    name: &'a Span,
    limit: usize,
}

impl ValueReader<'_> {
    fn json_member(&self) -> Option<Assigned> {
        let text = self.text;
        let colon = skip_space(text, self.name.end + 1);
        if byte_at(text, colon) != b':' {
            return None;
        }
        let start = skip_space(text, colon + 1);
        match byte_at(text, start) {
            BOUNDARY => Some(Assigned::Value(quoted(text, start, self.limit)?, Notation::Member)),
            b'[' | b'{' => Some(Assigned::Bracketed(start)),
            _ => Some(Assigned::Value(
                start..skip(text, start, 64, |byte| is_number_byte(&byte) && byte != b'e'),
                Notation::Member,
            )),
        }
    }

    fn parameter(&self, start: usize) -> Assigned {
        let is_in_value = |byte: u8| !byte.is_ascii_whitespace() && !is_quote(byte) && !b"&#<>\\".contains(&byte);
        let end = skip(self.text, start, self.limit, is_in_value);
        Assigned::Value(without_closing_signs(self.text, start..end), Notation::Parameter)
    }

    /// Reads a value that only a space parts from its name: an option's, a line's of some settings, or one in a sentence.
    fn after_space(&self, mut start: usize) -> Option<Assigned> {
        let text = self.text;
        if starts_with(text, start, "is ") {
            start = skip_blanks(text, start + "is".len());
        }
        let is_option = text[self.name.start] == b'-' && byte_at(text, start) != b'-';
        let is_netrc =
            text[self.name.start.saturating_sub(80)..self.name.start].windows(6).any(|word| word == b"login ");
        let value = match byte_at(text, start) {
            b'"' | b'\'' | b'`' => quoted(text, start, self.limit)?,
            _ => self.word(start).0,
        };
        let is_last = is_line_end(byte_at(text, skip_blanks(text, value.end)));
        let is_setting = is_last && (is_netrc || text_of(text, self.name).eq_ignore_ascii_case("requirepass"));
        let is_sure = is_setting || (is_option && (is_last || starts_with(text, value.end, " -")));
        Some(Assigned::Value(value, if is_sure { Notation::Bare } else { Notation::Prose }))
    }

    /// Reads the value after the `=` or `:` at `sign`, which ends at `start`.
    fn after_sign(&self, sign: usize, start: usize) -> Option<Assigned> {
        let text = self.text;
        let start = self.after_type(sign, skip_blanks(text, start));
        let is_first = self.is_first_on_line();
        let has_literal_prefix =
            b"brf".contains(&byte_at(text, start)) && matches!(byte_at(text, start + 1), b'"' | b'\'');
        let open = start + usize::from(has_literal_prefix);
        let has_three_quotes = starts_with(text, open, r#"""""#) || starts_with(text, open, "'''");
        let open = if has_three_quotes { open + 2 } else { open };
        let after_indicator = skip(text, start, 2, |byte| b"|>-+".contains(&byte));
        match byte_at(text, open) {
            BOUNDARY => None,
            b'<' if INLINE_TAGS.iter().any(|tag| starts_with(text, open, tag)) => {
                Some(Assigned::Value(self.word(after_tags(text, open)).0, Notation::Prose))
            }
            b'{' if byte_before(text, self.name.start) == b';' && !starts_with(text, open, "{{") => {
                let is_inside = |byte: u8| byte != b'}' && !is_line_end(byte);
                Some(Assigned::Value(open + 1..skip(text, open + 1, self.limit, is_inside), Notation::Quoted))
            }
            b'"' | b'\'' | b'`' => Some(Assigned::Value(quoted(text, open, self.limit)?, Notation::Quoted)),
            b'[' | b'{' if !starts_with(text, open, "{{") => Some(Assigned::Bracketed(open)),
            _ if matches!(byte_at(text, after_indicator), b'\r' | b'\n') => {
                let next_line = skip(text, after_indicator, 2, |byte| matches!(byte, b'\r' | b'\n'));
                (is_first && text[sign] == b':').then_some(Assigned::Indented(next_line))
            }
            _ => Some(self.unquoted(sign, start, is_first)),
        }
    }

    /// Skips the type in `name: Type = "value"`.
    fn after_type(&self, sign: usize, start: usize) -> usize {
        let text = self.text;
        let type_end = skip(text, start, 32, |byte| is_name_byte(byte) || b"&[]<>| ".contains(&byte));
        let is_typed = text[sign] == b':' && byte_before(text, type_end) == b' ' && starts_with(text, type_end, "= ");
        if is_typed { skip_blanks(text, type_end + 1) } else { start }
    }

    fn unquoted(&self, sign: usize, start: usize, is_first: bool) -> Assigned {
        let text = self.text;
        let scheme_end = skip(text, start, 20, |byte| byte.is_ascii_alphabetic());
        let has_own_scheme = text_of(text, self.name).to_ascii_lowercase().ends_with("authorization")
            && byte_at(text, scheme_end) == b' '
            && is_random(&text_of(text, &word_at(text, scheme_end + 1)));
        let value_start = if has_own_scheme { scheme_end + 1 } else { after_scheme(text, start) };
        let (word, is_argument) = self.word(value_start);
        let next = skip_blanks(text, word.end);
        let follows_word = next > word.end && !is_line_end(byte_at(text, next));
        let is_commented = follows_word && matches!(text[next..], [b'#' | b';', ..] | [b'/', b'/', ..]);
        let is_logged_pair = follows_word && byte_at(text, word_at(text, next).end) == b'=';
        let notation = if value_start > start {
            Notation::Quoted
        } else if text[sign] == b':' && sign == self.name.end && start == sign + 1 {
            // As in the scope `secret:read`.
            Notation::Prose
        } else if is_argument {
            Notation::Argument
        } else if !follows_word || is_commented || is_logged_pair || (text[sign] == b'=' && sign == self.name.end) {
            if is_first || text[sign] == b'=' { Notation::Bare } else { Notation::Prose }
        } else if is_first && is_passphrase(&text[word.start..self.line_end(word.start)]) {
            return Assigned::Value(word.start..self.line_end(word.start), Notation::Bare);
        } else {
            Notation::Prose
        };
        Assigned::Value(word, notation)
    }

    /// The word at `start` without the signs of the syntax around it, and whether one of those ends an argument.
    fn word(&self, start: usize) -> (Span, bool) {
        let text = self.text;
        let whole = skip(text, start, self.limit, |byte| !byte.is_ascii_whitespace() && byte != BOUNDARY);
        let end = (start..whole).find(|offset| ends_value(text, *offset)).unwrap_or(whole);
        let word = without_closing_signs(text, start..end);
        let is_in_connection_string = byte_before(text, self.name.start) == b';' || starts_pair(text, word.end);
        let is_argument = b",;)}".contains(&byte_at(text, word.end)) && !is_in_connection_string;
        (word, is_argument)
    }

    fn line_end(&self, start: usize) -> usize {
        trimmed(self.text, start..skip(self.text, start, self.limit, |byte| !is_line_end(byte) && byte != b'#')).end
    }

    /// Whether the name opens its line, but for a list's dash, a quote, a comment's sign, a line's number or `export`.
    fn is_first_on_line(&self) -> bool {
        let text = self.text;
        let mut start = skip_blanks_back(text, self.name.start);
        let keyword = word_before(text, start);
        if is_one_of(&text_of(text, &keyword), &["export", "set", "env"]) {
            start = keyword.start;
        }
        let is_decoration = |byte: u8| !byte.is_ascii_alphabetic() && !is_line_end(byte) && !b"({[,=".contains(&byte);
        is_line_end(byte_before(text, skip_back(text, start, 256, is_decoration)))
    }
}

/// The last word of a line such as `A temporary password is generated for root: …`, in which `name` stands.
pub(super) fn announced_password(text: &[u8], name: &Span) -> Option<Span> {
    let before = skip_back(text, name.start, MAX_SENTENCE, |byte| !is_line_end(byte));
    let line = trimmed(text, before..skip(text, name.end, MAX_SENTENCE, |byte| !is_line_end(byte)));
    let last_word = skip_back(text, line.end, line.len(), |byte| !is_blank(byte))..line.end;
    if last_word.start <= name.end || !text[..last_word.start].ends_with(b": ") {
        return None;
    }
    let words = words_of(&text_of(text, &line));
    let is_announced =
        words.iter().any(|word| ["generated", "initial", "new", "temporary", "your"].contains(&word.as_str()));
    is_announced.then_some(last_word)
}

/// The offset of the text after the tags that stand at `start`, as in `<b>Password:</b> <code>…`.
fn after_tags(text: &[u8], mut start: usize) -> usize {
    for _ in 0..4 {
        if byte_at(text, start) == b'<' {
            start = skip_space(text, skip(text, start, MAX_TAG, |byte| byte != b'>' && byte != BOUNDARY) + 1);
        }
    }
    start
}

/// The offset after a scheme such as `Bearer` that stands at `start`, or else `start`.
pub(super) fn after_scheme(text: &[u8], start: usize) -> usize {
    let word = word_at(text, start);
    let is_scheme = byte_at(text, word.end) == b' ' && is_one_of(&text_of(text, &word), SCHEMES);
    if is_scheme { skip_blanks(text, word.end) } else { start }
}

/// What stands between the quote at `open` and its closing one. A value that is not closed on its line is none, unless
/// it runs on to the limit or the text's end.
pub(super) fn quoted(text: &[u8], open: usize, limit: usize) -> Option<Span> {
    let quote = text[open];
    let start = open + 1;
    let last = text.len().min(start.saturating_add(limit));
    if quote == BOUNDARY {
        return Some(start..memchr::memchr(BOUNDARY, &text[start..last]).map_or(last, |length| start + length));
    }
    let mut end = start;
    while end < last && text[end] != quote {
        if is_line_end(text[end]) {
            return None;
        }
        end += if text[end] == b'\\' && !is_line_end(byte_at(text, end + 1)) { 2 } else { 1 };
    }
    // In `"name=" + value + "`, the first quote closes a string.
    let is_between_strings = matches!(text[start..end.min(last)], [b' ' | b',' | b')' | b';' | b'+', ..]);
    (!is_between_strings).then_some(start..end.min(last))
}

/// The text of the XML element whose tag has `name`, if that is all that the element holds.
pub(super) fn element_text(text: &[u8], name: &Span, limit: usize) -> Option<Span> {
    let tag_start = skip_back(text, name.start, 32, |byte| is_name_byte(byte) || byte == b':');
    if byte_before(text, tag_start) != b'<' || !matches!(byte_at(text, name.end), b'>' | b' ') {
        return None;
    }
    let content = text_after_tag(text, name.end, limit)?;
    let closing_tag = skip(text, content.end, MAX_TAG, |byte| byte != b'<') + "</".len();
    let is_closed = text.get(closing_tag..).is_some_and(|rest| rest.starts_with(&text[tag_start..name.end]));
    (is_closed || content.len() >= limit).then_some(content)
}

/// The text between the end of the tag that `inside` is in and the next tag, without CDATA's brackets.
pub(super) fn text_after_tag(text: &[u8], inside: usize, limit: usize) -> Option<Span> {
    let tag_end = skip(text, inside, MAX_TAG, |byte| byte != b'>' && byte != BOUNDARY);
    if byte_at(text, tag_end) != b'>' || byte_before(text, tag_end) == b'/' {
        return None;
    }
    let start = skip_space(text, tag_end + 1);
    if !starts_with(text, start, "<![CDATA[") {
        return Some(trimmed(text, start..skip(text, start, limit, |byte| byte != b'<' && byte != BOUNDARY)));
    }
    let start = start + "<![CDATA[".len();
    let rest = &text[start..skip(text, start, limit, |byte| byte != BOUNDARY)];
    Some(start..start + memchr::memmem::find(rest, b"]]>").unwrap_or(rest.len()))
}

/// Whether the byte at `offset` belongs to the syntax around a value without quotes.
fn ends_value(text: &[u8], offset: usize) -> bool {
    let next = byte_at(text, offset + 1);
    match text[offset] {
        b'"' | b'\'' | b'`' => !next.is_ascii_alphanumeric(),
        b'\\' => matches!(next, b'n' | b'r' | b'"'),
        b'<' => next == b'/' || starts_with(text, offset, "<br"),
        _ => starts_pair(text, offset),
    }
}

/// Whether the sign at `offset` parts a value from the next `name=`, as in a form or a connection string.
fn starts_pair(text: &[u8], offset: usize) -> bool {
    if !b";&,".contains(&byte_at(text, offset)) {
        return false;
    }
    let is_in_name =
        |byte: u8| is_name_byte(byte) || b"[]%;".contains(&byte) || (is_blank(byte) && text[offset] == b';');
    let name_end = skip(text, offset + 1, 40, is_in_name);
    let is_assigned = byte_at(text, name_end) == b'=' || (text[offset] == b',' && byte_at(text, name_end) == b':');
    let is_padding = matches!(byte_at(text, name_end + 1), b'=' | b',' | b'\r' | b'\n' | BOUNDARY);
    name_end > offset + 1 && is_assigned && !(is_padding && name_end - offset > 20)
}

/// Takes off the signs at a word's end that close a sentence, a statement, or a bracket from before the word.
fn without_closing_signs(text: &[u8], mut word: Span) -> Span {
    let has = |sign: u8| text[word.clone()].contains(&sign);
    let unopened: Vec<_> = [b"()", b"[]", b"{}"].into_iter().filter(|pair| !has(pair[0])).map(|pair| pair[1]).collect();
    word.end = skip_back(text, word.end, word.len(), |byte| b".,;".contains(&byte) || unopened.contains(&byte));
    word
}

/// Whether a line's rest is three or more words in lower case, and nothing else.
fn is_passphrase(rest: &[u8]) -> bool {
    let is_keyword = |word: &[u8]| [&b"await"[..], b"new", b"if", b"else", b"as"].contains(&word);
    let words = || rest.split(|byte| *byte == b' ');
    words().count() >= 3 && words().all(|word| word.iter().all(u8::is_ascii_lowercase) && !is_keyword(word))
}
