//! A request's body, where that is text.

use echolot_proto::send::Pair;

use crate::template::{Syntax, sole_variable};

/// The template of a body, with the syntax that decides how values are escaped in it.
#[derive(Clone, Debug)]
pub struct Body {
    pub syntax: Syntax,
    pub text: String,
}

impl Body {
    /// Makes a body of a text that came without a syntax. It takes that of its `Content-Type`, else that of the body
    /// which it replaces, and else that of its look.
    pub fn infer(text: String, headers: &[Pair], replaced: Option<&Self>) -> Self {
        let content_type = headers.iter().find(|header| header.name.trim().eq_ignore_ascii_case("content-type"));
        let syntax = match (content_type, replaced) {
            (Some(header), _) => Syntax::of_content_type(&header.value),
            (None, Some(replaced)) => replaced.syntax,
            (None, None) => syntax_by_look(&text),
        };
        Self { syntax, text }
    }

    /// Returns the variable that is the whole body, or in JSON the whole of its one string.
    pub fn sole_variable(&self) -> Option<&str> {
        sole_variable(self.text.trim().trim_matches('"'))
    }
}

fn syntax_by_look(text: &str) -> Syntax {
    let text = text.trim_start();
    let is_form_field = |field: &str| field.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '<', '\n']));
    match text.as_bytes() {
        [b'{', b'{', ..] => Syntax::Text,
        [b'{' | b'[', ..] => Syntax::Json,
        _ if text.split('&').all(is_form_field) && !text.trim_end().contains('\n') => Syntax::Form,
        _ => Syntax::Text,
    }
}
