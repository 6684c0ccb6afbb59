//! Finds what a model or its provider would stumble over in a tool list.

mod findings;
mod rules;
mod schema;
mod wording;

use std::cmp::Reverse;

use echolot_proto::inspect::models::{Assumption, Provider, Quality, Tokens, ToolCost};
use serde_json::Value;

use self::findings::QualityFindings;
pub use self::wording::looks_like_attack;
use crate::providers::facts;
use crate::tokens::TokenCounter;

/// How many of the costliest tools are named.
const LARGEST_TOOLS: usize = 3;

/// Estimates the cost of `tools`, and applies every quality rule to them.
///
/// `server` is the name under which a client would know the server. The first call loads the tokenizer.
pub fn judge(server: &str, tools: &[Value]) -> Quality {
    let counter = TokenCounter::for_tools(tools.len());
    let anthropic_cost = counter.list_cost(Provider::Anthropic, tools);
    let tokens = Tokens {
        anthropic: anthropic_cost.total,
        openai: counter.list_cost(Provider::OpenAi, tools).total,
        gemini: counter.list_cost(Provider::Gemini, tools).total,
    };

    let mut findings = QualityFindings::default();
    for tool in tools {
        findings.start_tool(tool);
        wording::judge_tool(server, tool, &mut findings);
        schema::judge(&tool["inputSchema"], &counter, &mut findings);
    }
    wording::compare_tools(tools, &mut findings);
    findings.start_whole_list();
    judge_list_size(tools.len(), &tokens, &mut findings);

    Quality {
        tokens,
        assumes: Provider::ALL.iter().copied().map(assumption).collect(),
        largest: largest_tools(tools, anthropic_cost.per_tool),
        findings: findings.into_worst_first(),
    }
}

fn judge_list_size(count: usize, tokens: &Tokens, findings: &mut QualityFindings) {
    if count > 128 {
        findings.add(&rules::TOO_MANY_TOOLS, "$", format!("There are {count} tools; the limit is 128."));
    } else if count > 40 {
        findings.add(&rules::MANY_TOOLS, "$", format!("There are {count} tools; above 40, models choose worse."));
    }
    let highest = tokens.anthropic.max(tokens.openai).max(tokens.gemini);
    if highest > 20_000 {
        findings.add(&rules::COSTLY_LIST, "$", format!("The list costs about {highest} tokens on every turn."));
    }
}

fn largest_tools(tools: &[Value], tokens_per_tool: Vec<usize>) -> Vec<ToolCost> {
    let mut costs = Vec::new();
    for (tool, tokens) in tools.iter().zip(tokens_per_tool) {
        costs.push(ToolCost { tool: tool_name(tool).to_owned(), tokens });
    }
    costs.sort_by_key(|cost| Reverse(cost.tokens));
    costs.truncate(LARGEST_TOOLS);
    costs
}

/// Names the model that the estimate for `provider` is made for.
fn assumption(provider: Provider) -> Assumption {
    let facts = facts(provider);
    Assumption { provider, vendor: facts.vendor.into(), model: facts.model.into() }
}

fn tool_name(tool: &Value) -> &str {
    tool["name"].as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests;
