//! A plugin's content blocks, masked and cut to size like any result.

use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_proto::text::{bytes, shorten};
use echolot_redact::Redactor;
use rmcp::model::ContentBlock;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget::{CONTENT, length};

const MAX_BLOCKS: usize = 100;
/// Of all images and other binary content in a result, as Base64. Model providers refuse more.
const MAX_BINARY: usize = 5_000_000;

/// `result` has the `content` and its `handle`.
pub(crate) fn fit(mut result: Value, redactor: &Redactor) -> Value {
    let all = result["content"].as_array_mut().map(std::mem::take).unwrap_or_default();
    let (mut room, mut binary_room, mut was_cut) = (CONTENT, MAX_BINARY, all.len() > MAX_BLOCKS);
    let mut blocks = Vec::new();
    for mut block in all.into_iter().take(MAX_BLOCKS) {
        // A block with text is cut as text, whatever else it has.
        let has_text = block["text"].is_string() || block["resource"]["text"].is_string();
        let place = ["/data", "/resource/blob"]
            .into_iter()
            .find(|place| !has_text && block.pointer(place).is_some_and(Value::is_string));
        let binary = place.and_then(|place| block.pointer_mut(place)).map(|data| std::mem::replace(data, "".into()));
        redactor.json(&mut block);
        if ContentBlock::deserialize(&block).is_err() {
            block = text(block.to_string());
        } else if let Some((data, binary)) = place.and_then(|place| block.pointer_mut(place)).zip(binary) {
            match objection(binary.as_str().unwrap_or_default(), &mut binary_room, redactor) {
                Some(why) => block = text(format!("Binary content was left out, since {why}.")),
                None => {
                    *data = binary;
                    blocks.push(block);
                    continue;
                }
            }
        }
        let size = block["text"].as_str().map_or_else(|| length(&block), |text| text.chars().count());
        if size > room {
            let whole = block["text"].as_str().or(block["resource"]["text"].as_str());
            blocks.extend(
                (room > 0).then(|| text(shorten(&whole.map_or_else(|| block.to_string(), str::to_owned), room))),
            );
            was_cut = true;
        } else {
            blocks.push(block);
        }
        room = room.saturating_sub(size);
    }
    if was_cut {
        let cut = "Too long, so it was cut. Read the rest with query_response and this handle, under $.content.";
        blocks.push(text(json!({"cut": cut, "handle": result["handle"]}).to_string()));
    }
    json!({"content": blocks})
}

fn text(text: String) -> Value {
    json!({"type": "text", "text": text})
}

fn objection(base64: &str, room: &mut usize, redactor: &Redactor) -> Option<String> {
    let Some(left) = room.checked_sub(base64.len()) else {
        return Some(format!("a result holds at most {} of it", bytes(MAX_BINARY as u64)));
    };
    match BASE64_STANDARD.decode(base64) {
        Err(_) => Some("it is not Base64".to_owned()),
        Ok(data) if redactor.finds_secret(&data) => Some("it holds a secret".to_owned()),
        Ok(_) => {
            *room = left;
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kind_of_content_passes_its_limit() {
        let image = |size| json!({"type": "image", "mimeType": "image/png", "data": "A".repeat(size)});
        let long = "word ".repeat(CONTENT);
        for (blocks, kept, last) in [
            (vec![text("a".into()); MAX_BLOCKS], MAX_BLOCKS, "a"),
            (vec![text("a".into()); MAX_BLOCKS + 1], MAX_BLOCKS + 1, "it was cut"),
            (vec![image(MAX_BINARY), image(4)], 2, "at most 5.0 MB"),
            (vec![json!({"type": "text", "text": long, "data": ""})], 2, "it was cut"),
            (vec![json!({"type": "resource", "resource": {"uri": "a:b", "text": long, "blob": ""}})], 2, "it was cut"),
        ] {
            let fitted = fit(json!({"content": blocks}), &Redactor::default());
            assert_eq!(fitted["content"].as_array().unwrap().len(), kept, "{last}");
            assert!(fitted["content"][kept - 1]["text"].as_str().unwrap().contains(last), "{last}");
        }
    }
}
