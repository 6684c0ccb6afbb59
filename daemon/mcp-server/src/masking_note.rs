//! The line that tells an agent that something in a result is masked, and how to pass it on.

use echolot_redact::{MASK, PLACEHOLDER_ADVICE, placeholders_in};
use serde_json::{Value, json};

use crate::content::text_block;

const MASK_ADVICE: &str = "[REDACTED] hides a secret, and cannot be sent. Write the workspace's own as {{name}}.";

/// Adds the line to a masked result, as its member `masked` or as a last content block. The plain mask gets one only in
/// the body of a response.
pub(crate) fn with_masking_note(mut result: Value, is_content: bool, is_response: bool) -> Value {
    let has_mask = |text: &str| is_response && text.contains(MASK);
    let advice = if any_text(&result, &|text| placeholders_in(text).next().is_some()) {
        PLACEHOLDER_ADVICE
    } else if any_text(&result["body"], &has_mask) || any_text(&result["content"], &has_mask) {
        MASK_ADVICE
    } else {
        return result;
    };
    if is_content && let Some(blocks) = result["content"].as_array_mut() {
        let note = text_block(json!({"masked": advice}).to_string());
        // The reply of a pending call passes the exit twice.
        if !blocks.contains(&note) {
            blocks.push(note);
        }
    } else if let Some(members) = result.as_object_mut() {
        members.insert("masked".to_owned(), advice.into());
    }
    result
}

fn any_text(value: &Value, is_match: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_match(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, is_match)),
        Value::Object(members) => members.values().any(|member| any_text(member, is_match)),
        _ => false,
    }
}
