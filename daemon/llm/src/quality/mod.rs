//! Finds what a model or its provider would stumble over in a tool list.

mod rules;
mod schema;
mod wording;

use std::collections::HashMap;

use echolot_proto::inspect::models::{Assumption, Finding, Provider, Quality, Tokens, ToolCost};
use echolot_proto::text::shorten;
use serde_json::Value;

use self::rules::Rule;
use crate::providers::facts;
use crate::tokens::Counter;

const MAX_PER_RULE_AND_TOOL: usize = 20;
const MAX_PER_RULE: usize = 1_000;

/// `server` is the name under which a client would know the server. The first call loads the tokenizer.
pub fn judge(server: &str, tools: &[Value]) -> Quality {
    let counter = Counter::for_tools(tools.len());
    let (each, anthropic) = counter.costs(Provider::Anthropic, tools);
    let [openai, gemini] = [Provider::OpenAi, Provider::Gemini].map(|provider| counter.costs(provider, tools).1);
    let mut findings = Findings::default();
    for tool in tools {
        findings.turn_to(tool);
        wording::judge_tool(server, tool, &mut findings);
        schema::judge(&tool["inputSchema"], &counter, &mut findings);
    }
    wording::compare_tools(tools, &mut findings);
    findings.tool = None;
    match tools.len() {
        count @ 129.. => {
            findings.add(&rules::TOO_MANY_TOOLS, "$", format!("There are {count} tools; the limit is 128."))
        }
        count @ 41.. => {
            findings.add(&rules::MANY_TOOLS, "$", format!("There are {count} tools; above 40, models choose worse."))
        }
        _ => {}
    }
    if let tokens @ 20_001.. = anthropic.max(openai).max(gemini) {
        findings.add(&rules::COSTLY_LIST, "$", format!("The list costs about {tokens} tokens on every turn."));
    }
    findings.list.sort_by_key(|finding| finding.severity);

    let mut largest: Vec<_> =
        tools.iter().zip(each).map(|(tool, tokens)| ToolCost { tool: name(tool).to_owned(), tokens }).collect();
    largest.sort_by_key(|cost| std::cmp::Reverse(cost.tokens));
    largest.truncate(3);
    let assumption =
        |&provider| Assumption { provider, vendor: facts(provider).vendor.into(), model: facts(provider).model.into() };
    let assumes = Provider::ALL.iter().map(assumption).collect();
    Quality { tokens: Tokens { anthropic, openai, gemini }, assumes, largest, findings: findings.list }
}

fn name(tool: &Value) -> &str {
    tool["name"].as_str().unwrap_or_default()
}

#[derive(Default)]
struct Findings {
    list: Vec<Finding>,
    tool: Option<String>,
    /// By rule: how many findings the current tool has, and how many there are in all.
    counts: HashMap<&'static str, (usize, usize)>,
}

impl Findings {
    fn turn_to(&mut self, tool: &Value) {
        self.tool = Some(shorten(tool["name"].as_str().unwrap_or("(no name)"), 200));
        self.counts.values_mut().for_each(|(of_tool, _)| *of_tool = 0);
    }

    fn add(&mut self, rule: &Rule, path: &str, message: impl Into<String>) {
        let (of_tool, in_all) = self.counts.entry(rule.id).or_default();
        if *of_tool == MAX_PER_RULE_AND_TOOL || *in_all == MAX_PER_RULE {
            return;
        }
        (*of_tool, *in_all) = (*of_tool + 1, *in_all + 1);
        self.list.push(Finding {
            rule: rule.id.to_owned(),
            severity: rule.severity,
            tool: self.tool.clone(),
            path: shorten(path, 500),
            message: shorten(&message.into(), 500),
            affects: rule.affects.to_owned(),
            fix: rule.fix.to_owned(),
        });
    }
}

#[cfg(test)]
mod tests;
