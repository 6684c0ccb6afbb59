//! How models see a server's tools.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Connect, LogEntry};
use crate::policy::named;
use crate::wire::method;

named! {
    Provider {
        Anthropic = "anthropic",
        OpenAi = "openai",
        Gemini = "gemini",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quality {
    /// What the tool list costs on every turn. All are estimates.
    pub tokens: Tokens,
    /// The model that each estimate assumes.
    pub assumes: Vec<Assumption>,
    /// The costliest tools, as the first provider counts.
    pub largest: Vec<ToolCost>,
    /// Worst first.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tokens {
    pub anthropic: usize,
    pub openai: usize,
    pub gemini: usize,
}

impl Tokens {
    pub fn of(self, provider: Provider) -> usize {
        match provider {
            Provider::Anthropic => self.anthropic,
            Provider::OpenAi => self.openai,
            Provider::Gemini => self.gemini,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assumption {
    pub provider: Provider,
    pub vendor: String,
    pub model: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolCost {
    pub tool: String,
    pub tokens: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Stable across versions.
    pub rule: String,
    pub severity: Severity,
    /// Missing when the finding is about the list as a whole.
    pub tool: Option<String>,
    /// A JSON path within the tool.
    pub path: String,
    pub message: String,
    /// The providers or clients that stumble over it.
    pub affects: String,
    pub fix: String,
}

named! {
    /// Ordered worst first.
    Severity {
        Problem = "problem",
        Warning = "warning",
        Note = "note",
    }
}

/// Asks a model which of a server's tools it would call. No tool is called.
#[derive(Clone, Serialize, Deserialize)]
pub struct TryPrompt {
    pub connect: Connect,
    pub prompt: String,
    pub provider: Provider,
    pub model: String,
    pub base_url: Option<String>,
    pub model_timeout_ms: u64,
}
method!(TryPrompt, "mcp.try" -> Trial, LogEntry);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Trial {
    /// No call that the model chose has a problem.
    pub ok: bool,
    pub calls: Vec<ChosenCall>,
    /// What the model said besides.
    pub text: String,
    pub stop_reason: Option<String>,
    /// As the provider counted, prompt included.
    pub input_tokens: Option<u64>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChosenCall {
    pub tool: String,
    pub arguments: Value,
    /// Why the server would refuse this call.
    pub problems: Vec<String>,
}
