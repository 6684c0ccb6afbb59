//! Redacts a result that consists of content blocks, such as a plugin's, and cuts it to size.

use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_proto::text::bytes;
use echolot_redact::Redactor;
use rmcp::model::ContentBlock;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::budget::{Budget, json_length};

const MAX_BLOCKS: usize = 100;
/// The most Base64 characters of all images and other binary content in a result. Model providers refuse more.
const MAX_BINARY: usize = 5_000_000;
/// The most bytes of a result's `_meta`, which is for the client and not for its model.
const MAX_META: usize = 1_000_000;

/// Redacts the blocks in the `content` of `result`, and keeps as much of them as fits. If some is left out, a last
/// block says so, and names the `handle` of `result`, under which the whole can be read.
pub(crate) fn redact_and_fit(mut result: Value, redactor: &Redactor, budget: Budget) -> Value {
    let blocks = take_blocks(&mut result);
    let mut was_cut = blocks.len() > MAX_BLOCKS;
    let mut text_room = budget.content;
    let mut binary_room = MAX_BINARY;
    let mut fitted = Vec::new();
    for block in blocks.into_iter().take(MAX_BLOCKS) {
        let block = match redact_block(block, &mut binary_room, redactor) {
            RedactedBlock::Textual(block) => block,
            RedactedBlock::Binary(block) => {
                fitted.push(block);
                continue;
            }
        };
        let length = match block["text"].as_str() {
            Some(text) => text.len(),
            None => json_length(&block),
        };
        if length <= text_room {
            fitted.push(block);
        } else {
            was_cut = true;
            if text_room > 0 {
                fitted.push(shortened_block(&block, text_room));
            }
        }
        text_room = text_room.saturating_sub(length);
    }
    if was_cut {
        let cut = "Too long, so it was cut. Read the rest with query_response and this handle, under $.content or $.structuredContent.";
        let note = json!({"cut": cut, "handle": result["handle"]});
        fitted.push(text_block(note.to_string()));
    }
    if let Some(restarted) = result.get("restarted") {
        fitted.push(text_block(json!({"restarted": restarted}).to_string()));
    }
    let mut meta = result["_meta"].take();
    redactor.json(&mut meta);
    let mut fitted = json!({"content": fitted});
    if meta.as_object().is_some_and(|members| !members.is_empty()) && json_length(&meta) <= MAX_META {
        fitted["_meta"] = meta;
    }
    fitted
}

/// The members of a `_meta` that are its sender's own, and not about the connection that it came on.
pub(crate) fn own_meta(meta: &Value) -> Map<String, Value> {
    let mut members = meta.as_object().cloned().unwrap_or_default();
    members.retain(|key, _| key != "progressToken" && !key.starts_with("io.modelcontextprotocol/"));
    members
}

/// Redacts the result of reading a plugin's resource or getting its prompt. A client reads it before any model does, so
/// it is not cut. This fails if binary data in it may not pass.
pub(crate) fn redact_whole(mut result: Value, redactor: &Redactor) -> Result<Value, String> {
    let mut binary_room = MAX_BINARY;
    let mut set_aside = Vec::new();
    for (list, place) in [("contents", "blob"), ("messages", "content/data"), ("messages", "content/resource/blob")] {
        for index in 0..result[list].as_array().map_or(0, Vec::len) {
            let pointer = format!("/{list}/{index}/{place}");
            if let Some(Value::String(data)) = result.pointer_mut(&pointer) {
                admit_binary(data, &mut binary_room, redactor)?;
                set_aside.push((pointer, std::mem::take(data)));
            }
        }
    }
    redactor.json(&mut result);
    for (pointer, data) in set_aside {
        if let Some(place) = result.pointer_mut(&pointer) {
            *place = data.into();
        }
    }
    Ok(result)
}

/// Takes the blocks out of a result's `content`.
pub(crate) fn take_blocks(result: &mut Value) -> Vec<Value> {
    match result.get_mut("content") {
        Some(Value::Array(blocks)) => std::mem::take(blocks),
        _ => Vec::new(),
    }
}

pub(crate) fn text_block(text: String) -> Value {
    json!({"type": "text", "text": text})
}

/// A redacted block, by the limit that it counts against.
enum RedactedBlock {
    Textual(Value),
    Binary(Value),
}

/// Redacts one block. A block that MCP does not define, or whose binary data may not pass, becomes a text block.
fn redact_block(mut block: Value, binary_room: &mut usize, redactor: &Redactor) -> RedactedBlock {
    // Masking would spoil Base64, so binary data is set aside, and passes whole or not at all.
    let pointer = binary_data_pointer(&block);
    let data = pointer.and_then(|pointer| block.pointer_mut(pointer)).map(|data| std::mem::replace(data, "".into()));
    redactor.json(&mut block);
    if ContentBlock::deserialize(&block).is_err() {
        return RedactedBlock::Textual(text_block(block.to_string()));
    }
    let Some(data) = data else { return RedactedBlock::Textual(block) };
    let Some(data_field) = pointer.and_then(|pointer| block.pointer_mut(pointer)) else {
        return RedactedBlock::Textual(block);
    };
    if let Err(reason) = admit_binary(data.as_str().unwrap_or_default(), binary_room, redactor) {
        return RedactedBlock::Textual(text_block(format!("Binary content was left out, since {reason}.")));
    }
    *data_field = data;
    RedactedBlock::Binary(block)
}

/// The JSON pointer to a block's Base64 data. A block with text counts as text, whatever else it has.
fn binary_data_pointer(block: &Value) -> Option<&'static str> {
    if text_of(block).is_some() {
        return None;
    }
    ["/data", "/resource/blob"].into_iter().find(|pointer| block.pointer(pointer).is_some_and(Value::is_string))
}

/// Takes the room that binary data needs, or says why the data may not pass.
fn admit_binary(base64: &str, room: &mut usize, redactor: &Redactor) -> Result<(), String> {
    if base64.len() > *room {
        return Err(format!("a result holds at most {} of it", bytes(MAX_BINARY as u64)));
    }
    let Ok(data) = BASE64_STANDARD.decode(base64) else {
        return Err("it is not Base64".to_owned());
    };
    let is_text_with_credential = str::from_utf8(&data).is_ok() && redactor.bytes(&data) != data;
    if is_text_with_credential || redactor.finds_secret(&data) {
        return Err("it holds a secret".to_owned());
    }
    *room -= base64.len();
    Ok(())
}

/// A text block with the start of `block`'s text, or of its JSON if it has no text.
fn shortened_block(block: &Value, room: usize) -> Value {
    let text = text_of(block).map_or_else(|| block.to_string(), str::to_owned);
    text_block(format!("{}…", &text[..text.floor_char_boundary(room.saturating_sub('…'.len_utf8()))]))
}

/// The text of a text block or of an embedded resource.
fn text_of(block: &Value) -> Option<&str> {
    block["text"].as_str().or(block["resource"]["text"].as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kind_of_content_passes_its_limit() {
        let image = |size| json!({"type": "image", "mimeType": "image/png", "data": "A".repeat(size)});
        let long = "word ".repeat(Budget::of(None).content);
        for (blocks, kept, last) in [
            (vec![text_block("a".into()); MAX_BLOCKS], MAX_BLOCKS, "a"),
            (vec![text_block("a".into()); MAX_BLOCKS + 1], MAX_BLOCKS + 1, "it was cut"),
            (vec![image(MAX_BINARY), image(4)], 2, "at most 5.0 MB"),
            (vec![json!({"type": "text", "text": long, "data": ""})], 2, "it was cut"),
            (vec![json!({"type": "resource", "resource": {"uri": "a:b", "text": long, "blob": ""}})], 2, "it was cut"),
        ] {
            let fitted = redact_and_fit(json!({"content": blocks}), &Redactor::default(), Budget::of(None));
            assert_eq!(fitted["content"].as_array().unwrap().len(), kept, "{last}");
            assert!(fitted["content"][kept - 1]["text"].as_str().unwrap().contains(last), "{last}");
        }
    }
}
