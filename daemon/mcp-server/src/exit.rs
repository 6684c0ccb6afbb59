//! The one exit. Every result, error, prompt, resource and progress message is built here, and redacted on the way.

use echolot_pipeline::mask_definitions;
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, GetPromptResult, ProgressNotificationParam, ProgressToken, ReadResourceResult,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{budget, content};

/// What a tool answers.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub value: Value,
    pub is_error: bool,
    /// `value` has a plugin's `content` blocks, which the client gets as blocks.
    #[serde(default)]
    pub is_content: bool,
}

impl From<Value> for Reply {
    fn from(value: Value) -> Self {
        Self { value, is_error: false, is_content: false }
    }
}

impl Reply {
    /// For what is not JSON.
    pub fn text(text: String) -> Self {
        Self { is_content: true, ..json!({"content": [{"type": "text", "text": text}]}).into() }
    }
}

pub(crate) struct Exit(Redactor);

impl Exit {
    pub fn new(redactor: Redactor) -> Self {
        Self(redactor)
    }

    /// One text block of compact JSON. Some clients drop the text when there is `structuredContent` too.
    pub fn tool_result(&self, outcome: Result<Reply>) -> CallToolResult {
        let mut reply = self.reply(outcome);
        let blocks = reply.is_content.then(|| self.typed(reply.value["content"].take()).ok()).flatten();
        let content = blocks.unwrap_or_else(|| vec![ContentBlock::text(reply.value.to_string())]);
        if reply.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
    }

    pub fn reply(&self, outcome: Result<Reply>) -> Reply {
        let reply =
            outcome.unwrap_or_else(|error| Reply { value: json!({"error": error}), is_error: true, is_content: false });
        let value = if reply.is_content { content::fit(reply.value, &self.0) } else { self.json(reply.value) };
        Reply { value, ..reply }
    }

    pub fn prompt(&self, outcome: Result<String>) -> Result<GetPromptResult, ErrorData> {
        let text = self.text(&outcome.map_err(|error| self.error(&error))?);
        self.typed(json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}))
    }

    pub fn resource(&self, uri: &str, outcome: Result<Value>) -> Result<ReadResourceResult, ErrorData> {
        let text = self.json(outcome.map_err(|error| self.error(&error))?).to_string();
        self.typed(json!({"contents": [{"uri": uri, "mimeType": "application/json", "text": text}]}))
    }

    pub fn progress(
        &self,
        token: ProgressToken,
        done: f64,
        total: Option<f64>,
        message: Option<&str>,
    ) -> ProgressNotificationParam {
        let mut progress = ProgressNotificationParam::new(token, done);
        (progress.total, progress.message) = (total, message.map(|message| shorten(&self.text(message), 2_000)));
        progress
    }

    /// The parameters of a plugin's question. A form's field may well be called `password`.
    pub fn question(&self, mut params: Value) -> Value {
        mask_definitions([&mut params], &self.0);
        params
    }

    pub fn error(&self, error: &Error) -> ErrorData {
        let message = shorten(&self.text(&error.to_string()), 2_000);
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
        echolot_proto::wire::typed(&value).map_err(|cause| self.error(&Error::internal(cause)))
    }
}
