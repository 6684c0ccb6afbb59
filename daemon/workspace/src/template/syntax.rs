//! The syntaxes that a template can be written in.

use crate::word::Word;

/// The language that a template is written in, which decides how the values in it are escaped.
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
    /// A file can name only the syntaxes of a body, so a URL's has no word.
    const WORDS: &[(&str, Self)] =
        &[("json", Self::Json), ("xml", Self::Xml), ("text", Self::Text), ("html", Self::Html), ("form", Self::Form)];
}

impl Syntax {
    /// Returns the `Content-Type` of a body in this syntax.
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Xml => "application/xml",
            Self::Html => "text/html; charset=utf-8",
            Self::Form => "application/x-www-form-urlencoded",
            Self::Text | Self::Url => "text/plain; charset=utf-8",
        }
    }

    /// Guesses a body's syntax from its `Content-Type`.
    pub fn of_content_type(content_type: &str) -> Self {
        let marks = [("json", Self::Json), ("html", Self::Html), ("xml", Self::Xml), ("urlencoded", Self::Form)];
        let content_type = content_type.to_lowercase();
        let found = marks.into_iter().find(|(mark, _)| content_type.contains(mark));
        found.map_or(Self::Text, |(_, syntax)| syntax)
    }

    /// Returns the ending of a body file in this syntax, without the dot.
    pub(crate) fn file_ending(self) -> &'static str {
        if matches!(self, Self::Text | Self::Form | Self::Url) { "txt" } else { self.word() }
    }
}
