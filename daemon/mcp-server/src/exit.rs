//! The one exit. Every result, error, prompt, resource and progress message is built here, and redacted on the way.

use echolot_ops::plugins::PluginError;
use echolot_ops::{Agent, mask_definitions};
use echolot_proto::text::shorten;
use echolot_proto::{Code, Error, Result};
use echolot_redact::Redactor;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, ErrorCode, GetPromptResult, ProgressNotificationParam, ProgressToken,
    ReadResourceResult,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::budget::Budget;
use crate::masking_note::with_masking_note;
use crate::{budget, content};

/// The most characters in the message of an error or a progress notification.
const MAX_MESSAGE_LENGTH: usize = 2_000;

/// Builds what an agent reads, with the secrets masked that its redactor knows.
pub(crate) struct Exit {
    redactor: Redactor,
    budget: Budget,
}

impl Exit {
    /// The exit to an agent. A call can meet new secrets, so each answer takes a fresh one.
    pub fn to_agent(agent: &Agent) -> Self {
        Self { redactor: agent.redactor(), budget: Budget::of(Some(agent)) }
    }

    /// The exit to a flow that has called a tool.
    pub fn to_flow(redactor: Redactor) -> Self {
        Self { redactor, budget: Budget::of(None) }
    }

    /// The result of a tool call: the reply's content blocks, or else one text block of compact JSON.
    ///
    /// It never has `structuredContent`, since some clients then drop the text.
    pub fn tool_result(&self, outcome: Result<ToolReply>) -> CallToolResult {
        let mut reply = self.reply(outcome);
        let own_blocks = if reply.is_content { self.typed(reply.value["content"].take()).ok() } else { None };
        let blocks = own_blocks.unwrap_or_else(|| vec![ContentBlock::text(reply.value.to_string())]);
        let mut result = if reply.is_error { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) };
        if reply.is_content {
            result.meta = self.typed(reply.value["_meta"].take()).ok().flatten();
        }
        result
    }

    /// Redacts a tool's outcome and cuts it to size. An error becomes a reply too, so that the model reads it.
    pub fn reply(&self, outcome: Result<ToolReply>) -> ToolReply {
        let reply = match outcome {
            Ok(reply) => reply,
            Err(error) => ToolReply { value: json!({"error": error}), is_error: true, is_content: false },
        };
        let is_response = reply.value.get("handle").is_some();
        let value = if reply.is_content {
            content::redact_and_fit(reply.value, &self.redactor, self.budget)
        } else {
            self.json(reply.value)
        };
        let value = with_masking_note(value, reply.is_content, is_response);
        ToolReply { value, ..reply }
    }

    /// The result of `prompts/get`, with the prompt's text as one message of the user.
    pub fn prompt(&self, outcome: Result<String>) -> Result<GetPromptResult, ErrorData> {
        let text = outcome.map_err(|error| self.error(&error))?;
        let text = self.text(&text);
        self.typed(json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}))
    }

    /// The result of `resources/read`, with the resource as JSON text.
    pub fn resource(&self, uri: &str, outcome: Result<Value>) -> Result<ReadResourceResult, ErrorData> {
        let resource = outcome.map_err(|error| self.error(&error))?;
        let text = self.json(resource).to_string();
        self.typed(json!({"contents": [{"uri": uri, "mimeType": "application/json", "text": text}]}))
    }

    /// A plugin's answer to a request other than a tool's call.
    pub fn plugin_result<T: DeserializeOwned>(&self, result: Result<Value, PluginError>) -> Result<T, ErrorData> {
        let mut result = result.map_err(|PluginError { error, rpc_error }| {
            let mut answer = self.error(&error);
            if let Some(code) = rpc_error["code"].as_i64().and_then(|code| i32::try_from(code).ok()) {
                answer.code = ErrorCode(code);
            }
            answer.data = rpc_error.get("data").map(|data| self.json(data.clone()));
            answer
        })?;
        if let Some(members) = result.as_object_mut() {
            // These speak of the plugin's connection, and a masked result must not be shared.
            members.retain(|key, _| !["resultType", "ttlMs", "cacheScope"].contains(&key.as_str()));
            let meta = content::own_meta(&members.shift_remove("_meta").unwrap_or_default());
            if !meta.is_empty() {
                members.insert("_meta".to_owned(), meta.into());
            }
        }
        let refusal =
            |reason| self.error(&Error::new(Code::Refused, format!("Its binary content cannot pass, since {reason}.")));
        self.typed(content::redact_whole(result, &self.redactor).map_err(refusal)?)
    }

    /// The parameters of a progress notification.
    pub fn progress(
        &self,
        token: ProgressToken,
        done: f64,
        total: Option<f64>,
        message: Option<&str>,
    ) -> ProgressNotificationParam {
        let mut progress = ProgressNotificationParam::new(token, done);
        progress.total = total;
        progress.message = message.map(|message| self.short_text(message));
        progress
    }

    /// Redacts the parameters of a plugin's question. They are masked as definitions and not as data, since a form's
    /// field may well be called `password`.
    pub fn question_params(&self, mut params: Value) -> Value {
        mask_definitions([&mut params], &self.redactor);
        params
    }

    /// The JSON-RPC error for a request that has failed as a whole.
    pub fn error(&self, error: &Error) -> ErrorData {
        let message = self.short_text(&error.to_string());
        match error.code {
            Code::Usage => ErrorData::invalid_params(message, None),
            Code::NotFound => ErrorData::resource_not_found(message, None),
            _ => ErrorData::internal_error(message, None),
        }
    }

    pub fn method_not_found(&self, method: &str) -> ErrorData {
        let error = Error::usage(format!("There is no method `{method}`."));
        ErrorData { code: ErrorCode::METHOD_NOT_FOUND, ..self.error(&error) }
    }

    /// A whole JSON-RPC response with an error, for a line that never reaches rmcp.
    pub fn error_response(&self, id: Value, code: ErrorCode, message: &str) -> String {
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code.0, "message": self.text(message)}}).to_string()
    }

    /// Redacts a text.
    pub fn text(&self, text: &str) -> String {
        self.redactor.text(text)
    }

    /// Redacts a message and then cuts it, so that no cut can leave half a secret.
    fn short_text(&self, message: &str) -> String {
        shorten(&self.text(message), MAX_MESSAGE_LENGTH)
    }

    /// Redacts a result and then cuts it, so that no cut can leave half a secret.
    fn json(&self, mut value: Value) -> Value {
        self.redactor.json(&mut value);
        budget::fit_result(value, self.budget)
    }

    /// Converts JSON to one of rmcp's types. This redacts nothing, so `value` must be free of secrets already.
    pub fn typed<T: DeserializeOwned>(&self, value: Value) -> Result<T, ErrorData> {
        echolot_proto::wire::typed(&value).map_err(|cause| self.error(&Error::internal(cause)))
    }
}

/// What a tool answers. The snapshot stores the replies of pending calls, so the fields' names are a stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ToolReply {
    pub value: Value,
    pub is_error: bool,
    /// Whether `value` has `content` blocks, such as a plugin's, which the client gets as blocks.
    #[serde(default)]
    pub is_content: bool,
}

impl ToolReply {
    /// A reply that the client gets as plain text, and not as JSON.
    pub fn text(text: String) -> Self {
        let value = json!({"content": [content::text_block(text)]});
        Self { value, is_error: false, is_content: true }
    }
}

impl From<Value> for ToolReply {
    fn from(value: Value) -> Self {
        Self { value, is_error: false, is_content: false }
    }
}
