//! The one exit. Every result, error, prompt, resource and progress message is built here, and redacted on the way.

use echolot_engine::redact::Redactor;
use echolot_proto::{Code, Error, Result};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, GetPromptResult, ProgressNotificationParam, ProgressToken, ReadResourceResult,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::budget;

/// What a tool answers.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub value: Value,
    pub is_error: bool,
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        Self { value, is_error: false }
    }
}

pub(crate) struct Exit(Redactor);

impl Exit {
    pub fn new(redactor: Redactor) -> Self {
        Self(redactor)
    }

    /// One text block of compact JSON. Some clients drop the text when there is `structuredContent` too.
    pub fn tool_result(&self, outcome: Result<Reply>) -> CallToolResult {
        let reply = self.reply(outcome);
        let content = vec![ContentBlock::text(reply.value.to_string())];
        if reply.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
    }

    pub fn reply(&self, outcome: Result<Reply>) -> Reply {
        let reply = outcome.unwrap_or_else(|error| Reply { value: json!({"error": error}), is_error: true });
        Reply { value: self.json(reply.value), ..reply }
    }

    pub fn prompt(&self, outcome: Result<String>) -> Result<GetPromptResult, ErrorData> {
        let text = self.text(&outcome.map_err(|error| self.error(&error))?);
        self.typed(json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}))
    }

    pub fn resource(&self, uri: &str, outcome: Result<Value>) -> Result<ReadResourceResult, ErrorData> {
        let text = self.json(outcome.map_err(|error| self.error(&error))?).to_string();
        self.typed(json!({"contents": [{"uri": uri, "mimeType": "application/json", "text": text}]}))
    }

    pub fn progress(&self, token: ProgressToken, step: u32, message: &str) -> ProgressNotificationParam {
        ProgressNotificationParam::new(token, step.into()).with_message(self.text(message))
    }

    pub fn error(&self, error: &Error) -> ErrorData {
        let message = echolot_proto::text::shorten(&self.text(&error.to_string()), 2_000);
        match error.code {
            Code::Usage => ErrorData::invalid_params(message, None),
            Code::NotFound => ErrorData::resource_not_found(message, None),
            _ => ErrorData::internal_error(message, None),
        }
    }

    pub fn text(&self, text: &str) -> String {
        self.0.text(text)
    }

    /// Redacted before it is cut, so that no cut can leave half a secret.
    fn json(&self, mut value: Value) -> Value {
        self.0.json(&mut value);
        budget::fit_result(value)
    }

    pub fn typed<T: DeserializeOwned>(&self, value: Value) -> Result<T, ErrorData> {
        serde_json::from_value(value).map_err(|cause| self.error(&Error::internal(cause)))
    }
}
