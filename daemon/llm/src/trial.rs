//! Asks a model which tool it would call.

use std::time::Duration;

use echolot_proto::inspect::models::{ChosenCall, Provider, Trial};
use echolot_proto::text::shorten;
use echolot_proto::{Caller, Code, Error, Result};
use reqwest::header::HeaderValue;
use reqwest::{Client, StatusCode};
use serde_json::{Value, json};
use url::Url;

use crate::providers::{facts, tool_list};

const MAX_RESPONSE: usize = 8_000_000;
const ANTHROPIC_VERSION: &str = "2023-06-01";
const ANTHROPIC_MAX_TOKENS: u32 = 4_096;

/// One model at one address.
pub struct Consultation {
    provider: Provider,
    model: String,
    pub url: Url,
    pub key: Option<String>,
}

impl Consultation {
    /// The key and the base URL come from the vendor's usual variables. Only the vendor's own API must have a key.
    pub fn new(provider: Provider, model: &str, base_url: Option<&str>, caller: &Caller) -> Result<Self> {
        let facts = facts(provider);
        let key = facts.key_variables.iter().find_map(|name| caller.variable(name)).map(|key| key.trim().to_owned());
        let base = base_url.or(caller.variable(facts.base_url_variable));
        if key.is_none() && base.is_none() {
            return Err(Error::usage(format!("There is no API key for {}.", facts.vendor)).hint(format!(
                "Set {}, or name a server that needs none with --base-url.",
                facts.key_variables.join(" or ")
            )));
        }
        let url = endpoint(provider, model, base.unwrap_or(facts.base_url)).ok_or_else(|| {
            Error::usage("The base URL is no http or https address.").hint("Write it as in http://localhost:11434/v1.")
        })?;
        Ok(Self { provider, model: model.to_owned(), url, key })
    }

    /// `mask` hides credentials in an error before that is cut. The calls come back unchecked.
    pub async fn ask(
        &self,
        client: &Client,
        prompt: &str,
        tools: &[Value],
        timeout: Duration,
        mask: impl Fn(&str) -> String,
    ) -> Result<Trial> {
        let mut request = client.post(self.url.clone()).timeout(timeout).header("content-type", "application/json");
        let (key_header, prefix) = match self.provider {
            Provider::Anthropic => ("x-api-key", ""),
            Provider::OpenAi => ("authorization", "Bearer "),
            Provider::Gemini => ("x-goog-api-key", ""),
        };
        if let Some(key) = &self.key {
            let unusable = |_| Error::usage("The API key has characters that no key has.").hint("Copy it again.");
            request = request.header(key_header, HeaderValue::try_from(format!("{prefix}{key}")).map_err(unusable)?);
        }
        if self.provider == Provider::Anthropic {
            request = request.header("anthropic-version", ANTHROPIC_VERSION);
        }
        let mut response =
            request.body(self.body(prompt, tools).to_string()).send().await.map_err(|error| self.unanswered(&error))?;
        let mut body = Vec::new();
        while let Some(bytes) = response.chunk().await.map_err(|error| self.unanswered(&error))? {
            body.extend(bytes);
            if body.len() > MAX_RESPONSE {
                return Err(Error::new(Code::Limit, "The provider's answer is over 8 MB.").hint("Check --base-url."));
            }
        }
        let answer = serde_json::from_slice(&body).unwrap_or(Value::Null);
        let trial = response.status().is_success().then(|| read(self.provider, &answer)).flatten();
        trial.ok_or_else(|| {
            // All three vendors use `error.message`; compatible servers vary.
            let places =
                [&answer["error"]["message"], &answer[0]["error"]["message"], &answer["error"], &answer["message"]];
            let said =
                places.into_iter().find_map(Value::as_str).map_or_else(|| String::from_utf8_lossy(&body), Into::into);
            self.refused(response.status(), &shorten(mask(&said).trim(), 600))
        })
    }

    fn body(&self, prompt: &str, tools: &[Value]) -> Value {
        let (model, tools) = (&self.model, tool_list(self.provider, tools));
        let messages = json!([{"role": "user", "content": prompt}]);
        match self.provider {
            Provider::Anthropic => {
                json!({"model": model, "max_tokens": ANTHROPIC_MAX_TOKENS, "messages": messages, "tools": tools})
            }
            Provider::OpenAi => json!({"model": model, "messages": messages, "tools": tools}),
            Provider::Gemini => json!({"contents": [{"role": "user", "parts": [{"text": prompt}]}], "tools": tools}),
        }
    }

    fn unanswered(&self, error: &reqwest::Error) -> Error {
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
        let (origin, cause) = (self.url.origin().ascii_serialization(), causes.last().map(ToString::to_string));
        Error::new(Code::Network, format!("No answer from {origin}: {}.", cause.unwrap_or_default()))
            .hint("Check your network, and --base-url if you gave one.")
    }

    fn refused(&self, status: StatusCode, said: &str) -> Error {
        let check_key = format!("Check the key in {}.", facts(self.provider).key_variables.join(" or "));
        let hint = match status.as_u16() {
            401 | 403 => &check_key,
            // Gemini's answer to a wrong key.
            400 if said.contains("API key") => &check_key,
            400 | 413 | 422 => {
                "If it names a tool or a schema, `echolot mcp check --quality` shows what providers refuse."
            }
            404 => "Check --model, and --base-url if you gave one.",
            429 | 500.. => "The provider is busy or your quota is spent. Try again later.",
            _ => "That is not the provider's API. Check --provider and --base-url.",
        };
        Error::new(Code::Server, format!("{} answered HTTP {status}: {said}", self.url.origin().ascii_serialization()))
            .hint(hint)
    }
}

fn endpoint(provider: Provider, model: &str, base: &str) -> Option<Url> {
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let (path, version) = (url.path().trim_end_matches('/').to_owned(), facts(provider).api_version);
    // As in the vendors' SDKs, OpenAI's base URL includes the version and the other two do not.
    let has_version = path.rsplit('/').next() == Some(version) || (provider == Provider::OpenAi && !path.is_empty());
    let action = format!("{}:generateContent", model.trim_start_matches("models/"));
    let ending = match provider {
        Provider::Anthropic => vec!["messages"],
        Provider::OpenAi => vec!["chat", "completions"],
        Provider::Gemini => vec!["models", &action],
    };
    url.path_segments_mut().ok()?.pop_if_empty().extend((!has_version).then_some(version)).extend(ending);
    Some(url)
}

/// `None` when the answer does not have the provider's shape.
fn read(provider: Provider, answer: &Value) -> Option<Trial> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let (parts, stop_reason, input_tokens) = match provider {
        Provider::Anthropic => {
            (answer["content"].as_array()?.clone(), &answer["stop_reason"], &answer["usage"]["input_tokens"])
        }
        Provider::OpenAi => {
            let choice = answer["choices"].get(0)?;
            let said = ["content", "refusal"].map(|field| json!({"text": choice["message"][field]}));
            (
                [&said[..], &list(&choice["message"]["tool_calls"])].concat(),
                &choice["finish_reason"],
                &answer["usage"]["prompt_tokens"],
            )
        }
        Provider::Gemini => {
            let candidate = &answer["candidates"][0];
            let blocked = answer["promptFeedback"].get("blockReason");
            let reason = blocked.or(candidate.is_object().then(|| &candidate["finishReason"]))?;
            (list(&candidate["content"]["parts"]), reason, &answer["usageMetadata"]["promptTokenCount"])
        }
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

fn chosen_call(provider: Provider, part: &Value) -> Option<ChosenCall> {
    let (call, field) = match provider {
        Provider::Anthropic => (Some(part).filter(|part| part["type"] == "tool_use")?, "input"),
        Provider::OpenAi => (&part["function"], "arguments"),
        Provider::Gemini => (&part["functionCall"], "args"),
    };
    let mut problems = Vec::new();
    let arguments = match &call[field] {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_vendors_own_api_needs_a_key() {
        let consult = |base_url| Consultation::new(Provider::OpenAi, "m", base_url, &Caller::default());
        assert!(consult(None).err().unwrap().to_string().contains("OPENAI_API_KEY"));
        assert!(consult(Some("http://localhost:11434/v1")).is_ok());
    }

    #[test]
    fn a_base_url_may_or_may_not_name_the_version() {
        let cases = [
            (Provider::Anthropic, "http://h/proxy/", "/proxy/v1/messages"),
            (Provider::Anthropic, "http://h/v1", "/v1/messages"),
            (Provider::OpenAi, "http://h", "/v1/chat/completions"),
            (Provider::OpenAi, "http://h/v1beta/openai/", "/v1beta/openai/chat/completions"),
            (Provider::Gemini, "http://h", "/v1beta/models/a%2Fb%3F:generateContent"),
        ];
        for (provider, base, path) in cases {
            assert_eq!(endpoint(provider, "models/a/b?", base).unwrap().path(), path);
        }
    }
}
