//! Asks a model which tool it would call.

use std::time::Duration;

use echolot_proto::inspect::models::{Provider, Trial};
use echolot_proto::text::shorten;
use echolot_proto::{Caller, Code, Error, Result};
use reqwest::header::HeaderValue;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use url::Url;

use crate::model_answer;
use crate::providers::{facts, tool_list};

const MAX_RESPONSE: usize = 8_000_000;
const ANTHROPIC_VERSION: &str = "2023-06-01";
const ANTHROPIC_MAX_TOKENS: u32 = 4_096;

/// A client for one model, at its provider's API or at a compatible server.
pub struct ModelClient {
    provider: Provider,
    model: String,
    pub url: Url,
    pub key: Option<String>,
}

impl ModelClient {
    /// Takes the key and the base URL from the vendor's usual variables. Only the vendor's own API must have a key.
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

    /// Gives the model `prompt` and `tools`, and returns the calls that it chose, unchecked. `mask` hides credentials
    /// in an error before that is cut.
    pub async fn ask(
        &self,
        client: &Client,
        prompt: &str,
        tools: &[Value],
        timeout: Duration,
        mask: impl Fn(&str) -> String,
    ) -> Result<Trial> {
        let request = client.post(self.url.clone()).timeout(timeout).header("content-type", "application/json");
        let request = self.with_provider_headers(request)?.body(self.body(prompt, tools).to_string());
        let mut response = request.send().await.map_err(|error| self.unanswered(&error))?;
        let mut body = Vec::new();
        while let Some(bytes) = response.chunk().await.map_err(|error| self.unanswered(&error))? {
            body.extend(bytes);
            if body.len() > MAX_RESPONSE {
                return Err(Error::new(Code::Limit, "The provider's answer is over 8 MB.").hint("Check --base-url."));
            }
        }
        let answer = serde_json::from_slice(&body).unwrap_or(Value::Null);
        if response.status().is_success()
            && let Some(trial) = model_answer::read_trial(self.provider, &answer)
        {
            return Ok(trial);
        }
        let said = model_answer::error_message(&answer).map_or_else(|| String::from_utf8_lossy(&body), Into::into);
        Err(self.refused(response.status(), &shorten(mask(&said).trim(), 600)))
    }

    fn with_provider_headers(&self, mut request: RequestBuilder) -> Result<RequestBuilder> {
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
        Ok(request)
    }

    fn body(&self, prompt: &str, tools: &[Value]) -> Value {
        let model = &self.model;
        let tools = tool_list(self.provider, tools);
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
        let origin = self.url.origin().ascii_serialization();
        Error::new(Code::Network, format!("No answer from {origin}: {}.", echolot_http::root_cause(error)))
            .hint("Check your network, and --base-url if you gave one.")
    }

    fn refused(&self, status: StatusCode, said: &str) -> Error {
        let check_key = format!("Check the key in {}.", facts(self.provider).key_variables.join(" or "));
        let hint = match status.as_u16() {
            401 | 403 => &check_key,
            // Gemini answers a wrong key with 400.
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

/// Returns the URL that a prompt is posted to, or `None` if `base` is no http or https address.
fn endpoint(provider: Provider, model: &str, base: &str) -> Option<Url> {
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/');
    let version = facts(provider).api_version;
    // As in the vendors' SDKs, OpenAI's base URL includes the version and the other two do not.
    let has_version = path.rsplit('/').next() == Some(version) || (provider == Provider::OpenAi && !path.is_empty());
    let action = format!("{}:generateContent", model.trim_start_matches("models/"));
    let mut segments = match provider {
        Provider::Anthropic => vec!["messages"],
        Provider::OpenAi => vec!["chat", "completions"],
        Provider::Gemini => vec!["models", &action],
    };
    if !has_version {
        segments.insert(0, version);
    }
    url.path_segments_mut().ok()?.pop_if_empty().extend(segments);
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_vendors_own_api_needs_a_key() {
        let consult = |base_url| ModelClient::new(Provider::OpenAi, "m", base_url, &Caller::default());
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
