//! Keeps a value a value: what is put into a query, a path or a JSON string cannot end it and start something else.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::model::Word;

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const COMPONENT_KEEPING_ESCAPES: &AsciiSet = &COMPONENT.remove(b'%');
/// OpenAPI's `allowReserved` leaves out `#`, `[` and `]`, which no query may hold, and `&` and `+`, which mean something.
const COMPONENT_KEEPING_RESERVED: &AsciiSet = &COMPONENT
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b';')
    .remove(b'=');
const PATH: &AsciiSet = &CONTROLS.add(b'?').add(b'#').add(b'\\').add(b' ');

/// What a template is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Text,
    Json,
    Xml,
    Html,
    Form,
    Url,
}

impl Word for Syntax {
    /// The syntaxes of a body.
    const WORDS: &[(&str, Self)] =
        &[("json", Self::Json), ("xml", Self::Xml), ("text", Self::Text), ("html", Self::Html), ("form", Self::Form)];
}

impl Syntax {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Xml => "application/xml",
            Self::Html => "text/html; charset=utf-8",
            Self::Form => "application/x-www-form-urlencoded",
            Self::Text | Self::Url => "text/plain; charset=utf-8",
        }
    }

    pub fn of_content_type(content_type: &str) -> Self {
        let marks = [("json", Self::Json), ("html", Self::Html), ("xml", Self::Xml), ("urlencoded", Self::Form)];
        marks.into_iter().find(|(mark, _)| content_type.to_lowercase().contains(mark)).map_or(Self::Text, |(_, it)| it)
    }

    pub(crate) fn file_ending(self) -> &'static str {
        if matches!(self, Self::Text | Self::Form | Self::Url) { "txt" } else { self.word() }
    }
}

pub fn encode_component(text: &str) -> String {
    utf8_percent_encode(text, COMPONENT).to_string()
}

/// Escapes that are in `text` already stay as they are, as in RFC 6570's reserved expansion.
pub(super) fn encode_keeping_reserved(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut encoded = utf8_percent_encode(pieces.next().unwrap_or_default(), COMPONENT_KEEPING_RESERVED).to_string();
    for piece in pieces {
        let is_escape = piece.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        encoded += if is_escape { "%" } else { "%25" };
        encoded.extend(utf8_percent_encode(piece, COMPONENT_KEEPING_RESERVED));
    }
    encoded
}

pub(super) fn json_escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// `text` if it is one JSON value, and else a string of it. Empty is null.
pub(super) fn json_value(text: String, is_string: bool) -> String {
    match serde_json::from_str::<serde_json::Value>(&text) {
        Ok(_) if !is_string => text,
        Err(_) if !is_string && text.is_empty() => "null".into(),
        _ => format!("\"{}\"", json_escape(&text)),
    }
}

/// Where in its syntax a text has got to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// Anything goes: plain text, JSON between strings, or a URL's start.
    Open,
    JsonString,
    JsonEscape,
    Markup,
    Path,
    ParameterName,
    ParameterValue,
}

/// The text rendered so far.
pub(super) struct Output {
    pub text: String,
    pub place: Place,
    syntax: Syntax,
    /// What stands between the fields, once one of them has been left out.
    pub gap: Option<&'static str>,
    /// The expressions that came out empty after a slash in a path, each with its offset in `text`.
    empty_in_path: Vec<(usize, String)>,
}

impl Output {
    pub fn new(syntax: Syntax) -> Self {
        let place = match syntax {
            Syntax::Xml | Syntax::Html => Place::Markup,
            Syntax::Form => Place::ParameterName,
            _ => Place::Open,
        };
        Self { text: String::new(), place, syntax, gap: None, empty_in_path: Vec::new() }
    }

    /// Without the separators of fields that were left out.
    pub fn finish(self) -> String {
        let Some(separator) = self.gap else { return self.text };
        let close = |fields: &str| {
            let present = fields.split(separator.trim()).map(str::trim).filter(|field| !field.is_empty());
            present.collect::<Vec<_>>().join(separator)
        };
        match self.text.split_once('?').filter(|_| self.syntax == Syntax::Url).map(|(path, query)| (path, close(query)))
        {
            Some((path, query)) if query.is_empty() => path.to_owned(),
            Some((path, query)) => format!("{path}?{query}"),
            None => close(&self.text),
        }
    }

    /// For the expression `source`, which began at `start` and has just been written.
    pub fn note_if_empty(&mut self, start: usize, source: &str) {
        if self.text.len() == start && self.place == Place::Path && self.text.ends_with('/') {
            self.empty_in_path.push((start, source.to_owned()));
        }
    }

    /// The first expression that has left a whole segment of the path empty.
    pub fn empty_segment(&self) -> Option<&str> {
        let ends_segment = |offset: usize| matches!(self.text.as_bytes().get(offset), None | Some(b'/' | b'?'));
        self.empty_in_path.iter().find(|(offset, _)| ends_segment(*offset)).map(|(_, source)| source.as_str())
    }

    pub fn is_between_json_strings(&self) -> bool {
        self.syntax == Syntax::Json && self.place == Place::Open
    }

    pub fn push(&mut self, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        if matches!(self.syntax, Syntax::Text | Syntax::Xml | Syntax::Html) {
            return;
        }
        let bytes = self.text.as_bytes();
        for at in start..bytes.len() {
            let in_scheme = || bytes[..at].ends_with(b":") || bytes[..at].ends_with(b":/");
            self.place = match (self.syntax, self.place, bytes[at]) {
                (Syntax::Json, Place::Open, b'"') | (_, Place::JsonEscape, _) => Place::JsonString,
                (_, Place::JsonString, b'"') => Place::Open,
                (_, Place::JsonString, b'\\') => Place::JsonEscape,
                (Syntax::Url, Place::Open, b'/') if !in_scheme() => Place::Path,
                (Syntax::Url, Place::Open | Place::Path, b'?') | (_, Place::ParameterValue, b'&') => {
                    Place::ParameterName
                }
                (_, Place::ParameterName, b'=') => Place::ParameterValue,
                (_, unchanged, _) => unchanged,
            };
        }
    }

    pub fn is_url(&self) -> bool {
        self.syntax == Syntax::Url
    }

    /// Whether a variable from a file may add structure here, as `baseUrl` does.
    pub fn takes_structure(&self) -> bool {
        !matches!(self.place, Place::JsonString | Place::JsonEscape | Place::ParameterValue)
    }

    /// A value, escaped for this place. `None` if it would climb out of a URL's path.
    pub fn escaped(&self, value: &str, may_be_encoded: bool) -> Option<String> {
        Some(match self.place {
            Place::Open | Place::ParameterName => value.to_owned(),
            Place::JsonString | Place::JsonEscape => json_escape(value),
            Place::Markup => [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")]
                .iter()
                .fold(value.to_owned(), |text, (plain, entity)| text.replace(plain, entity)),
            // People paste encoded values into files.
            Place::ParameterValue if may_be_encoded && percent_decode_str(value).count() < value.len() => {
                utf8_percent_encode(value, COMPONENT_KEEPING_ESCAPES).to_string()
            }
            Place::ParameterValue => encode_component(value),
            Place::Path => {
                let decoded = percent_decode_str(value).decode_utf8_lossy().replace(['\t', '\r', '\n'], "");
                if decoded.split(['/', '\\']).any(|segment| matches!(segment, "." | "..")) {
                    return None;
                }
                // `{{baseUrl}}{{next}}`, where `next` is a captured link with its own query.
                let is_link = value.starts_with('/') && !self.text.ends_with('/');
                if is_link { value.to_owned() } else { utf8_percent_encode(value, PATH).to_string() }
            }
        })
    }
}
