//! Reads a model's answer, in the format of each provider.

use echolot_proto::inspect::models::{ChosenCall, Provider, Trial};
use serde_json::{Value, json};

/// Reads the calls and the text of a successful answer, or returns `None` if it does not have the provider's shape.
pub(crate) fn read_trial(provider: Provider, answer: &Value) -> Option<Trial> {
    let AnswerFields { parts, stop_reason, input_tokens } = match provider {
        Provider::Anthropic => anthropic_fields(answer)?,
        Provider::OpenAi => openai_fields(answer)?,
        Provider::Gemini => gemini_fields(answer)?,
    };
    let texts = parts.iter().filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str());
    Some(Trial {
        calls: parts.iter().filter_map(|part| chosen_call(provider, part)).collect(),
        text: texts.collect::<Vec<_>>().join("\n"),
        stop_reason: stop_reason.as_str().map(str::to_owned),
        input_tokens: input_tokens.as_u64(),
        ..Trial::default()
    })
}

/// Finds the message in an error's body. All three vendors use `error.message`, and compatible servers vary.
pub(crate) fn error_message(answer: &Value) -> Option<&str> {
    let places = [&answer["error"]["message"], &answer[0]["error"]["message"], &answer["error"], &answer["message"]];
    places.into_iter().find_map(Value::as_str)
}

/// What every provider's answer holds, each under other names.
struct AnswerFields<'a> {
    /// The texts and the tool calls, in their order.
    parts: Vec<Value>,
    stop_reason: &'a Value,
    input_tokens: &'a Value,
}

fn anthropic_fields(answer: &Value) -> Option<AnswerFields<'_>> {
    let parts = answer["content"].as_array()?.clone();
    Some(AnswerFields { parts, stop_reason: &answer["stop_reason"], input_tokens: &answer["usage"]["input_tokens"] })
}

fn openai_fields(answer: &Value) -> Option<AnswerFields<'_>> {
    let choice = answer["choices"].get(0)?;
    let message = &choice["message"];
    let mut parts = vec![json!({"text": message["content"]}), json!({"text": message["refusal"]})];
    if let Some(calls) = message["tool_calls"].as_array() {
        parts.extend_from_slice(calls);
    }
    Some(AnswerFields { parts, stop_reason: &choice["finish_reason"], input_tokens: &answer["usage"]["prompt_tokens"] })
}

fn gemini_fields(answer: &Value) -> Option<AnswerFields<'_>> {
    let candidate = &answer["candidates"][0];
    let stop_reason = match answer["promptFeedback"].get("blockReason") {
        Some(block_reason) => block_reason,
        None if candidate.is_object() => &candidate["finishReason"],
        None => return None,
    };
    let parts = candidate["content"]["parts"].as_array().cloned().unwrap_or_default();
    Some(AnswerFields { parts, stop_reason, input_tokens: &answer["usageMetadata"]["promptTokenCount"] })
}

/// Reads one part of an answer as a tool call, if it is one.
fn chosen_call(provider: Provider, part: &Value) -> Option<ChosenCall> {
    let (call, arguments_field) = match provider {
        Provider::Anthropic if part["type"] != "tool_use" => return None,
        Provider::Anthropic => (part, "input"),
        Provider::OpenAi => (&part["function"], "arguments"),
        Provider::Gemini => (&part["functionCall"], "args"),
    };
    let mut problems = Vec::new();
    let arguments = match &call[arguments_field] {
        Value::Null => json!({}),
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|error| {
            problems.push(format!("the arguments are not JSON: {error}"));
            text.as_str().into()
        }),
        arguments => arguments.clone(),
    };
    Some(ChosenCall { tool: call["name"].as_str()?.to_owned(), arguments, problems })
}
