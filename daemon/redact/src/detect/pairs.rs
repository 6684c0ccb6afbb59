//! Reads the values that stand apart from their name: beside it as `value`, or one level below it.

use super::assignment::{Assigned, assigned_to, element_text, quoted, text_after_tag};
use super::reading::{
    byte_at, byte_before, is_blank, is_line_end, is_name_byte, is_quote, skip, skip_back, skip_blanks,
    skip_blanks_back, skip_space, text_of, trimmed, word_at, word_before,
};
use super::values::Notation;
use crate::Span;
use crate::layer::BOUNDARY;
use crate::names::{is_one_of, words_of};

/// A pair's value stands no further than this from its name.
const MAX_DISTANCE: usize = 256;
/// The last word of a label under which a name stands.
const NAME_LABELS: &[&str] =
    &["class", "field", "header", "id", "key", "label", "name", "property", "type", "variable"];

/// Reads the value of a name that is itself written as a value, as in `{"name": "token", "value": "…"}`.
pub(super) fn value_beside(text: &[u8], name: &Span, limit: usize) -> Option<Assigned> {
    // A name may be the end of a path, as in `/prod/db/password`, `Payment:ApiKey` and `mail[password]`.
    let is_in_path = |byte: u8| is_name_byte(byte) || b"/:[]".contains(&byte);
    let name = &(skip_back(text, name.start, MAX_DISTANCE, is_in_path)..skip(text, name.end, 1, |byte| byte == b']'));
    let is_quoted = is_quote(byte_before(text, name.start)) && byte_at(text, name.end) == byte_before(text, name.start);
    let start = name.start - usize::from(is_quoted);
    let end = name.end + usize::from(is_quoted);
    let sign = skip_back(text, start, MAX_DISTANCE, |byte| byte.is_ascii_whitespace()).checked_sub(1)?;
    let label_end = skip_back(text, skip_blanks_back(text, sign), 1, is_quote);
    let label = text_of(text, &word_before(text, label_end));
    let is_labelled = words_of(&label).last().is_some_and(|word| NAME_LABELS.contains(&word.as_str()));
    match text[sign] {
        b'[' | b'(' if is_quoted => second_of_tuple(text, end, limit),
        b',' if is_quoted && text[name.start] == b'-' => second_of_tuple(text, end, limit),
        b'>' if is_labelled && !is_quoted => next_element(text, end, limit),
        b'=' if is_labelled && is_quoted && is_in_tag(text, sign) => attribute_beside(text, &(sign..end), limit),
        b':' | b'=' if is_labelled && (is_quoted || is_line_end(byte_at(text, end)) || byte_at(text, end) == b',') => {
            member_beside(text, &(sign..end), limit)
        }
        _ => None,
    }
}

/// As in `["Authorization", "…"]`. A list of names looks the same, so the value must show what it is.
fn second_of_tuple(text: &[u8], first_end: usize, limit: usize) -> Option<Assigned> {
    let open = skip_space(text, first_end + 1);
    let is_second = byte_at(text, first_end) == b',' && byte_at(text, open) == byte_before(text, first_end);
    Some(Assigned::Value(is_second.then(|| quoted(text, open, limit))??, Notation::Prose))
}

/// As in `<name>token</name><value>…</value>`.
fn next_element(text: &[u8], name_end: usize, limit: usize) -> Option<Assigned> {
    let closing_end = skip(text, name_end, 32, |byte| byte != b'>');
    let tag = word_at(text, skip_space(text, closing_end + 1) + 1);
    let is_value = is_value_label(text, &tag) || &text[tag.clone()] == b"string";
    Some(Assigned::Value(is_value.then(|| element_text(text, &tag, limit))??, Notation::Quoted))
}

fn is_in_tag(text: &[u8], offset: usize) -> bool {
    byte_before(text, skip_back(text, offset, MAX_DISTANCE, |byte| !b"<>".contains(&byte) && byte != BOUNDARY)) == b'<'
}

/// As in `<input name="token" value="…">` and `<entry key="token">…</entry>`.
fn attribute_beside(text: &[u8], attribute: &Span, limit: usize) -> Option<Assigned> {
    let is_inside = |byte: u8| !b"<>".contains(&byte) && byte != BOUNDARY;
    let tag =
        skip_back(text, attribute.start, MAX_DISTANCE, is_inside)..skip(text, attribute.end, MAX_DISTANCE, is_inside);
    let is_setting = is_one_of(
        &text_of(text, &word_at(text, tag.start)),
        &["entry", "item", "param", "property", "setting", "string"],
    );
    value_within(text, tag, limit).or_else(|| {
        let content = text_after_tag(text, attribute.end, limit)?;
        Some(Assigned::Value(content, if is_setting { Notation::Quoted } else { Notation::Prose }))
    })
}

/// As in `{"name": "token", "value": "…"}`, and the same in YAML, where a dash starts the next item.
fn member_beside(text: &[u8], member: &Span, limit: usize) -> Option<Assigned> {
    let is_inside = |byte: u8| !b"{}".contains(&byte);
    let mut after = member.end..skip(text, member.end, MAX_DISTANCE, is_inside);
    let starts_item = |offset: &usize| {
        text[*offset] == b'\n' && matches!(byte_at(text, skip_blanks(text, offset + 1)), b'-' | b'[' | b'\n')
    };
    after.end = after.clone().find(starts_item).unwrap_or(after.end);
    let before = skip_back(text, member.start, MAX_DISTANCE, is_inside)..member.start;
    let is_in_object = byte_before(text, before.start) == b'{';
    value_within(text, after, limit).or_else(|| value_within(text, before, limit).filter(|_| is_in_object))
}

/// What the first label such as `value` in `area` is given.
fn value_within(text: &[u8], area: Span, limit: usize) -> Option<Assigned> {
    let starts = area.filter(|offset| text[*offset].is_ascii_alphabetic() && !is_name_byte(byte_before(text, *offset)));
    let mut labels = starts.map(|start| word_at(text, start)).filter(|word| is_value_label(text, word));
    labels.find_map(|label| {
        assigned_to(text, &label, limit).filter(|assigned| !matches!(assigned, Assigned::Value(_, Notation::Prose)))
    })
}

fn is_value_label(text: &[u8], word: &Span) -> bool {
    let word = text_of(text, word).to_ascii_lowercase();
    word.ends_with("value") || word == "content" || word == "val"
}

/// A text one level below a name.
pub(super) struct Child {
    pub value: Span,
    /// Whether it is the item of a list or is called `value`, and so stands for the name itself.
    pub is_the_value: bool,
}

/// The texts in the list or object whose bracket is at `open`, up to the first one nested in it.
pub(super) fn bracketed_children(text: &[u8], open: usize) -> Vec<Child> {
    let mut children = Vec::new();
    let mut label = None;
    let mut offset = open + 1;
    loop {
        let next = skip(text, offset, MAX_DISTANCE, |byte| !is_quote(byte) && !b"[]{}()".contains(&byte));
        let may_open = is_quote(byte_at(text, next)) && (text[next] == BOUNDARY) == is_json(text, open);
        let Some(string) = may_open.then(|| quoted(text, next, usize::MAX)).flatten() else { return children };
        let sign = skip_blanks_back(text, next).saturating_sub(1);
        let bare_label = word_before(text, skip_blanks_back(text, sign));
        offset = (string.end + 1).min(text.len());
        if byte_at(text, skip_space(text, offset)) == b':' {
            label = Some(string);
            continue;
        }
        let label = label.take().unwrap_or(bare_label);
        if text[open] == b'[' || !is_reference_label(text, &label) {
            children.push(Child { is_the_value: text[open] == b'[' || is_value_label(text, &label), value: string });
        }
    }
}

/// Whether the bracket at `open` is part of a JSON document's own syntax, and not inside one of its strings.
fn is_json(text: &[u8], open: usize) -> bool {
    let colon = skip_back(text, open, MAX_DISTANCE, |byte| byte.is_ascii_whitespace() || byte == b':');
    byte_before(text, colon) == BOUNDARY
}

/// Whether a label says that its value only names or describes a credential.
fn is_reference_label(text: &[u8], label: &Span) -> bool {
    let words = words_of(&text_of(text, label));
    let labels = [
        "by",
        "fingerprint",
        "hash",
        "id",
        "kid",
        "name",
        "prefix",
        "ref",
        "sha",
        "uid",
        "user",
        "username",
        "uuid",
        "version",
    ];
    words.iter().any(|word| labels.contains(&word.as_str()) || word.starts_with("public"))
}

/// The texts in the YAML lines from `start` on that lie below the name at `name`: a block, a list's items, or a `value`.
pub(super) fn indented_children(text: &[u8], name: &Span, start: usize) -> Vec<Child> {
    let depth = name.start - skip_back(text, name.start, MAX_DISTANCE, |byte| !is_line_end(byte));
    let is_block = text[name.end..start].iter().any(|byte| b"|>".contains(byte));
    let mut children: Vec<Child> = Vec::new();
    let mut line_start = start;
    while line_start < text.len() {
        let content_start = skip(text, line_start, MAX_DISTANCE, is_blank);
        let line = trimmed(text, content_start..skip(text, content_start, usize::MAX, |byte| !is_line_end(byte)));
        let is_item = text[line.clone()].starts_with(b"- ");
        let label = word_at(text, line.start);
        if content_start - line_start + usize::from(is_item) <= depth || text[line.clone()].ends_with(b":") {
            break;
        }
        match children.last_mut() {
            Some(block) if is_block => block.value.end = line.end,
            _ if is_block => children.push(Child { value: line.clone(), is_the_value: true }),
            _ if is_item => {
                let item = quoted(text, line.start + 2, line.len()).filter(|_| is_quote(byte_at(text, line.start + 2)));
                children.push(Child { value: item.unwrap_or(line.start + 2..line.end), is_the_value: true });
            }
            _ => match assigned_to(text, &label, line.len()).filter(|_| is_value_label(text, &label)) {
                Some(Assigned::Value(value, _)) => children.push(Child { value, is_the_value: true }),
                _ => break,
            },
        }
        line_start = skip(text, line.end, MAX_DISTANCE, |byte| is_blank(byte) || byte == b'\r');
        if byte_at(text, line_start) != b'\n' {
            break;
        }
        line_start += 1;
    }
    children
}
