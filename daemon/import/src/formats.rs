//! Tells the format of a text by its content, and hands it to that format's reader.

use echolot_proto::encoding::without_bom;
use echolot_proto::{Code, Error, Result};
use serde_json::Value;

use crate::{ImportPlan, curl, postman};

/// The formats that are read, in words for messages.
pub const FORMATS: &str =
    "an OpenAPI document, a Postman collection (2.0 or 2.1), environment or globals, or cURL commands";

/// Reads a text in any format but [OpenAPI](crate::openapi). A text that is in none of them gives `None`.
pub fn read(text: &str) -> Result<Option<ImportPlan>> {
    let text = without_bom(text);
    // Where line feeds end the lines, a lone carriage return is data.
    let ends_lines_with_returns = text.contains('\r') && !text.trim_end().contains('\n');
    let commands = if ends_lines_with_returns { &text.trim_end().replace('\r', "\n") } else { text };
    if curl::has_command(commands) {
        return curl::read(commands).map(Some);
    }
    if !text.trim_start().starts_with('{') {
        return Ok(None);
    }
    let json: Value = serde_json::from_str(text).map_err(|cause| {
        Error::new(Code::InvalidFile, format!("This is not valid JSON: {cause}."))
            .hint("Correct that place, or export it again.")
    })?;
    postman::read(&json, text)
}
