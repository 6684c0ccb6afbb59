//! Resolves the placeholders in a flow's values.
//!
//! A flow can pass a secret on, and yet its code, its journal and its output never hold one.

use echolot_proto::text::literal_template;
use echolot_redact::{
    HiddenValue, MASK, Placeholder, Placeholders, holds_dead_mask, placeholders_in, replace_placeholders,
};
use echolot_workspace::template::Syntax;
use serde_json::Value;

/// A stretch of a text that may hold placeholders.
pub enum TextPiece<'a> {
    Text(&'a str),
    /// A placeholder's id, and the value behind it.
    Secret(&'a str, HiddenValue),
}

/// Splits a text at the placeholders of what flows have read or received. Any other one stays text, and is judged when
/// it is sent. Returns `None` if the text holds a mask that cannot become its value.
pub fn resolve<'a>(placeholders: &Placeholders, text: &'a str) -> Option<Vec<TextPiece<'a>>> {
    if holds_dead_mask(text) {
        return None;
    }
    let mut pieces = Vec::new();
    let mut position = 0;
    for Placeholder { span, id } in placeholders_in(text) {
        // One that the flow has escaped stands for an escaped value, which nobody has made.
        if !text[span.clone()].starts_with('[') {
            return None;
        }
        if let Some(value) = placeholders.get(id).filter(HiddenValue::is_from_flow) {
            pieces.push(TextPiece::Text(&text[position..span.start]));
            pieces.push(TextPiece::Secret(id, value));
            position = span.end;
        }
    }
    pieces.push(TextPiece::Text(&text[position..]));
    pieces.retain(|piece| !matches!(piece, TextPiece::Text("")));
    Some(pieces)
}

/// Joins pieces to a template of text or of JSON. `refer` gives the expression for a secret and its id.
pub fn template(pieces: &[TextPiece], syntax: Syntax, mut refer: impl FnMut(&str, &HiddenValue) -> String) -> String {
    let mut template = String::new();
    let mut drops_quote = false;
    for (index, piece) in pieces.iter().enumerate() {
        match piece {
            TextPiece::Text(text) => {
                template += &literal_template(&text[usize::from(std::mem::take(&mut drops_quote))..])
            }
            TextPiece::Secret(id, secret) if syntax == Syntax::Json => {
                // A number was masked as a string, and loses those quotes again.
                let is_before_quote =
                    matches!(pieces.get(index + 1), Some(TextPiece::Text(next)) if next.starts_with('"'));
                drops_quote =
                    secret.is_bare() && is_before_quote && template.ends_with('"') && !template.ends_with("\\\"");
                if drops_quote {
                    template.pop();
                    template += &format!("{{{{{}}}}}", refer(id, secret));
                } else {
                    template += &format!("{{{{$jsonEscape({})}}}}", refer(id, secret));
                }
            }
            TextPiece::Secret(id, secret) => template += &format!("{{{{{}}}}}", refer(id, secret)),
        }
    }
    template
}

/// Leaves the plain mask in the place of each placeholder, unless an agent with these `placeholders` can hand it back.
pub fn strip_ids(value: &mut Value, placeholders: Option<&Placeholders>) {
    match value {
        Value::String(text) if placeholders_in(text).next().is_some() => {
            *text = replace_placeholders(text, |Placeholder { id, .. }| {
                let hidden = placeholders.and_then(|placeholders| placeholders.get(id));
                if hidden.is_some_and(|hidden| hidden.is_for_agents()) {
                    Placeholder::text(id)
                } else {
                    MASK.to_owned()
                }
            });
        }
        Value::Array(items) => {
            for item in items {
                strip_ids(item, placeholders);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                strip_ids(member, placeholders);
            }
        }
        _ => {}
    }
}
