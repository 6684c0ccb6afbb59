use echolot_proto::send::Pair;
use serde_json::json;

/// What a mock answers.
#[derive(Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<Pair>,
    pub body: String,
    /// What answered, or why nothing did.
    pub note: String,
}

impl Reply {
    /// The mock's own word, as RFC 9457 has it, which is easy to tell from an answer of the API.
    pub(crate) fn problem(status: u16, detail: String) -> Self {
        let body = format!("{:#}\n", json!({"title": "Echolot mock", "status": status, "detail": detail}));
        Self { status, headers: Vec::new(), body, note: detail }.with("Content-Type", "application/problem+json")
    }

    /// Adds a header, unless it has one of that name.
    pub(crate) fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        if !self.headers.iter().any(|header| header.name.eq_ignore_ascii_case(name)) {
            self.headers.push(Pair::new(name, value));
        }
        self
    }
}
