//! The answer that a mock gives, before it goes on the wire.

use axum::http::HeaderName;
use echolot_proto::send::Pair;
use serde_json::json;

/// What a mock answers.
#[derive(Debug, Default)]
pub struct MockReply {
    pub status: u16,
    pub headers: Vec<Pair>,
    pub body: String,
    /// A line for the mock's log, which says what answered, or why nothing did.
    pub note: String,
}

impl MockReply {
    /// The mock's own word, as RFC 9457 has it, which is easy to tell from an answer of the API.
    pub(crate) fn problem(status: u16, detail: String) -> Self {
        let body = format!("{:#}\n", json!({"title": "Echolot mock", "status": status, "detail": detail}));
        Self { status, headers: Vec::new(), body, note: detail }.with_header("Content-Type", "application/problem+json")
    }

    pub(crate) fn no_content(note: String) -> Self {
        Self { status: 204, note, ..Self::default() }
    }

    /// Adds a header, unless the reply has one of that name.
    pub(crate) fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        if !self.headers.iter().any(|header| header.name.eq_ignore_ascii_case(name)) {
            self.headers.push(Pair::new(name, value));
        }
        self
    }
}

/// Whether HTTP allows a header of this name.
pub(crate) fn is_header_name(name: &str) -> bool {
    HeaderName::try_from(name).is_ok()
}
