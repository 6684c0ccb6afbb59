//! Keeps a value a value: what is put into a query, a path or a JSON string cannot end it and start something else.

use super::escape::{
    encode_component, encode_component_once, encode_in_path, has_dot_segment, json_escape, markup_escape,
};
use super::syntax::Syntax;

/// The text that is rendered so far, and where in its syntax that has got to.
pub(super) struct RenderedText {
    pub text: String,
    pub position: SyntaxPosition,
    syntax: Syntax,
    /// The separator between fields, once one of them has been left out and has left a separator too many.
    pub stray_separator: Option<&'static str>,
    empty_in_path: Vec<EmptyExpression>,
}

/// The kind of place where the next character of a text would stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SyntaxPosition {
    /// Anything goes here: in plain text, between the strings of JSON, or at a URL's start.
    Open,
    JsonString,
    JsonEscape,
    Markup,
    Path,
    ParameterName,
    ParameterValue,
}

/// Says whether a value may have been percent-encoded by whoever gave it.
#[derive(Clone, Copy)]
pub(super) enum ValueEncoding {
    Plain,
    MaybeEncoded,
}

/// An expression that came out empty after a slash in a path.
struct EmptyExpression {
    /// The offset in the rendered text.
    offset: usize,
    /// The expression as it is written.
    source: String,
}

impl RenderedText {
    pub fn new(syntax: Syntax) -> Self {
        let position = match syntax {
            Syntax::Xml | Syntax::Html => SyntaxPosition::Markup,
            Syntax::Form => SyntaxPosition::ParameterName,
            Syntax::Text | Syntax::Json | Syntax::Url => SyntaxPosition::Open,
        };
        Self { text: String::new(), position, syntax, stray_separator: None, empty_in_path: Vec::new() }
    }

    /// Appends a text as it is, and follows the syntax through it.
    pub fn push(&mut self, text: &str) {
        use SyntaxPosition::{JsonEscape, JsonString, Open, ParameterName, ParameterValue, Path};

        let start = self.text.len();
        self.text.push_str(text);
        if matches!(self.syntax, Syntax::Text | Syntax::Xml | Syntax::Html) {
            return;
        }
        let bytes = self.text.as_bytes();
        for offset in start..bytes.len() {
            let follows_scheme = || bytes[..offset].ends_with(b":") || bytes[..offset].ends_with(b":/");
            self.position = match (self.syntax, self.position, bytes[offset]) {
                (Syntax::Json, Open, b'"') | (_, JsonEscape, _) => JsonString,
                (_, JsonString, b'"') => Open,
                (_, JsonString, b'\\') => JsonEscape,
                (Syntax::Url, Open, b'/') if !follows_scheme() => Path,
                (Syntax::Url, Open | Path, b'?') | (_, ParameterValue, b'&') => ParameterName,
                (_, ParameterName, b'=') => ParameterValue,
                (_, unchanged, _) => unchanged,
            };
        }
    }

    /// Escapes a value for the current position. Returns `None` if it would climb out of a URL's path.
    pub fn escaped(&self, value: &str, encoding: ValueEncoding) -> Option<String> {
        let escaped = match self.position {
            SyntaxPosition::Open | SyntaxPosition::ParameterName => value.to_owned(),
            SyntaxPosition::JsonString | SyntaxPosition::JsonEscape => json_escape(value),
            SyntaxPosition::Markup => markup_escape(value),
            SyntaxPosition::ParameterValue => match encoding {
                ValueEncoding::Plain => encode_component(value),
                ValueEncoding::MaybeEncoded => encode_component_once(value),
            },
            SyntaxPosition::Path => {
                if has_dot_segment(value) {
                    return None;
                }
                // In `{{baseUrl}}{{next}}`, `next` may be a captured link with its own query.
                let is_link = value.starts_with('/') && !self.text.ends_with('/');
                if is_link { value.to_owned() } else { encode_in_path(value) }
            }
        };
        Some(escaped)
    }

    /// Whether a variable from a file may add structure here, as `baseUrl` does.
    pub fn takes_structure(&self) -> bool {
        !matches!(
            self.position,
            SyntaxPosition::JsonString | SyntaxPosition::JsonEscape | SyntaxPosition::ParameterValue
        )
    }

    pub fn is_between_json_strings(&self) -> bool {
        self.syntax == Syntax::Json && self.position == SyntaxPosition::Open
    }

    pub fn is_url(&self) -> bool {
        self.syntax == Syntax::Url
    }

    /// Notes the expression `source`, which began at `start` and has just been written, if it added nothing to a path.
    pub fn note_if_empty(&mut self, start: usize, source: &str) {
        if self.text.len() == start && self.position == SyntaxPosition::Path && self.text.ends_with('/') {
            self.empty_in_path.push(EmptyExpression { offset: start, source: source.to_owned() });
        }
    }

    /// Returns the first expression that has left a whole segment of the path empty.
    pub fn empty_segment(&self) -> Option<&str> {
        let ends_segment = |offset: usize| matches!(self.text.as_bytes().get(offset), None | Some(b'/' | b'?'));
        let first = self.empty_in_path.iter().find(|expression| ends_segment(expression.offset))?;
        Some(&first.source)
    }

    /// Returns the text, without the separators of fields that were left out.
    pub fn finish(self) -> String {
        let Some(separator) = self.stray_separator else { return self.text };
        if self.is_url()
            && let Some((path, query)) = self.text.split_once('?')
        {
            let query = without_empty_fields(query, separator);
            return if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") };
        }
        without_empty_fields(&self.text, separator)
    }
}

fn without_empty_fields(text: &str, separator: &str) -> String {
    let fields: Vec<_> = text.split(separator.trim()).map(str::trim).filter(|field| !field.is_empty()).collect();
    fields.join(separator)
}
