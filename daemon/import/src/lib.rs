//! Turns what other tools have saved into a change to a workspace.
//!
//! A reader for each format yields a [`Plan`], and [`Plan::stage`] turns any plan into files and secrets. Nothing here
//! writes or sends.

mod curl;
#[cfg(test)]
mod fuzz;
mod mock;
mod notes;
pub mod openapi;
pub mod plan;
mod postman;
mod restrict;
mod write;

use echolot_proto::{Code, Error, Result};
use serde_json::Value;

pub use notes::Notes;
pub use plan::Plan;
pub use write::Staged;

/// The formats that are read, for messages.
pub const FORMATS: &str =
    "an OpenAPI document, a Postman collection (2.0 or 2.1), environment or globals, or cURL commands";

/// Tells the formats apart by content, all but [`openapi`]. `None` for a text that is in none of them.
pub fn read(text: &str) -> Result<Option<Plan>> {
    let text = text.trim_start_matches('\u{feff}');
    // Where line feeds end the lines, a lone carriage return is data.
    let mended = (text.contains('\r') && !text.trim_end().contains('\n')).then(|| text.trim_end().replace('\r', "\n"));
    let commands = mended.as_deref().unwrap_or(text);
    if curl::is_command(commands) {
        return curl::read(commands).map(Some);
    }
    if !text.trim_start().starts_with('{') {
        return Ok(None);
    }
    let json: Value = serde_json::from_str(text).map_err(|cause| {
        invalid(format!("This is not valid JSON: {cause}.")).hint("Correct that place, or export it again.")
    })?;
    postman::read(&json, text)
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidFile, message)
}
