//! Rules, and the answers that last.

use echolot_proto::rules::{ListedRule, RuleSource, RuleVerdict};
use echolot_proto::text::{count, visible_line};

use super::join_lines;
use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

/// Of the requests and tools that a rule matches, so many are named.
const MAX_NAMED_MATCHES: usize = 5;

pub fn list(rules: &[ListedRule]) -> String {
    if rules.is_empty() {
        return "This workspace has no rules, and nothing is allowed beyond the policy. `echolot rules add` makes one."
            .to_owned();
    }
    join_lines(rules.iter().map(rule))
}

/// One rule, with what it matches and its warnings below it.
pub fn rule(listed: &ListedRule) -> String {
    let mut lines = vec![line(listed)];
    if listed.rule.is_some() && !listed.matches.is_empty() {
        lines.push(format!("  {}", paint(FAINT, matches(&listed.matches))));
    }
    for warning in &listed.warnings {
        lines.push(format!("  {} {}", paint(CAUTION, "warning:"), visible_line(warning)));
    }
    lines.join("\n")
}

pub fn line(listed: &ListedRule) -> String {
    let style = match listed.verdict {
        RuleVerdict::Allow => GOOD,
        RuleVerdict::Ask => CAUTION,
        RuleVerdict::Refuse | RuleVerdict::Hide => BAD,
    };
    let source = match listed.source {
        RuleSource::Person => "yours".to_owned(),
        RuleSource::Workspace => "workspace.toml".to_owned(),
        RuleSource::Always => "answered for always".to_owned(),
        RuleSource::Connection => format!("answered for agent {}", listed.agent.as_deref().unwrap_or_default()),
    };
    let id = paint(STRONG, format_args!("{:<8}", listed.id.as_deref().unwrap_or("-")));
    let verdict = paint(style, format_args!("{:<6}", listed.verdict.name()));
    format!("{id}  {verdict}  {}  {}", visible_line(&listed.covers), paint(FAINT, format_args!("({source})")))
}

fn matches(names: &[String]) -> String {
    match names.split_at_checked(MAX_NAMED_MATCHES) {
        Some((named, others)) if !others.is_empty() => {
            format!("It matches {} and {}.", named.join(", "), count(others.len(), "other"))
        }
        _ => format!("It matches {}.", names.join(", ")),
    }
}
