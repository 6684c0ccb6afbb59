//! All rules that count for an agent, and the strictest of them for one call.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_proto::lock;
use echolot_proto::rules::{Rule, RuleVerdict};
use echolot_request::SentValue;
use echolot_workspace::{HiddenTools, names_target};

use super::matching::{NamedTexts, ValueConditions};
use super::operation::SavedOperation;

/// What is known of so many names is kept, since an agent can make up any number of them.
const MAX_KEPT_NAMES: usize = 10_000;

/// The rules of a workspace and of its person, with the marks for what changes data.
#[derive(Default)]
pub struct Rulebook {
    rules: Vec<RuleInForce>,
    changing: Vec<String>,
    pub operations: Vec<SavedOperation>,
    pub hidden: HiddenTools,
    by_name: Mutex<HashMap<String, Arc<NameEntry>>>,
}

/// A rule that counts.
pub struct RuleInForce {
    pub rule: Rule,
    /// The id of a person's rule. One in the workspace has none.
    pub id: Option<String>,
    conditions: ValueConditions,
}

/// What the rulebook has for one name.
struct NameEntry {
    /// The positions of the rules that name it.
    rules: Vec<usize>,
    is_changing: bool,
    has_allowing_rule: bool,
}

/// A call as rules see it.
#[derive(Clone, Default)]
pub struct RuledCall {
    pub names: Vec<CallName>,
    /// The values but for those in a path, whose names depend on the request.
    pub values: Vec<SentValue>,
    /// The names of the values that the caller has added, and that its request or tool does not ask for.
    pub added: Vec<String>,
}

/// One request or tool that a call amounts to.
#[derive(Clone)]
pub struct CallName {
    pub name: String,
    pub path_values: Vec<SentValue>,
    /// Whether the call is this very request or tool, and no more, so that a rule may allow it under this name.
    pub may_be_allowed: bool,
}

impl RuleInForce {
    pub fn new(rule: Rule, id: Option<String>) -> Self {
        Self { conditions: ValueConditions::of(&rule), rule, id }
    }

    /// Whether a rule for many requests or tools would match only by a value that this one does not take. Its server would
    /// ignore that value. Whoever names a single one has chosen the values for it.
    fn leans_on_added(&self, call: &RuledCall, name: &CallName) -> bool {
        let is_added = |wanted: &str| {
            let outermost = wanted.split('.').next().unwrap_or(wanted);
            let is_in_path = name.path_values.iter().any(|value| value.name == wanted);
            !is_in_path && call.added.iter().any(|added| added == wanted || added == outermost)
        };
        self.rule.target.contains(['*', '?']) && self.rule.values.iter().any(|(wanted, _)| is_added(wanted))
    }

    /// The rule in words that can follow "by".
    pub fn title(&self) -> String {
        match &self.id {
            Some(id) => format!("the rule {id}, to {}", self.rule),
            None => format!("the workspace's rule to {}", self.rule),
        }
    }
}

impl Rulebook {
    pub fn new(rules: Vec<RuleInForce>, changing: Vec<String>, operations: Vec<SavedOperation>) -> Self {
        let hiding = rules.iter().filter(|found| found.rule.verdict == RuleVerdict::Hide);
        let hidden = HiddenTools::of(hiding.map(|found| found.rule.target.as_str()));
        Self { rules, changing, operations, hidden, by_name: Mutex::default() }
    }

    /// The strictest rule that matches a call under any of its names.
    pub fn strictest(&self, call: &RuledCall) -> Option<&RuleInForce> {
        let mut strictest: Option<&RuleInForce> = None;
        for name in &call.names {
            let mut values = NamedTexts::new(name.path_values.iter().chain(&call.values));
            for candidate in self.entry(&name.name).rules.iter().map(|position| &self.rules[*position]) {
                let verdict = candidate.rule.verdict;
                let counts =
                    verdict != RuleVerdict::Allow || (name.may_be_allowed && !candidate.leans_on_added(call, name));
                let is_stricter = strictest.is_none_or(|found| verdict > found.rule.verdict);
                if counts && is_stricter && candidate.conditions.hold_for(&mut values) {
                    strictest = Some(candidate);
                }
            }
        }
        strictest
    }

    /// Whether a rule names the request or the tool.
    pub fn has_rule_for(&self, name: &str) -> bool {
        !self.entry(name).rules.is_empty()
    }

    pub fn has_allowing_rule_for(&self, name: &str) -> bool {
        self.entry(name).has_allowing_rule
    }

    pub fn is_marked_as_changing(&self, name: &str) -> bool {
        self.entry(name).is_changing
    }

    fn entry(&self, name: &str) -> Arc<NameEntry> {
        let mut by_name = lock(&self.by_name);
        if let Some(entry) = by_name.get(name) {
            return entry.clone();
        }
        let rules: Vec<_> =
            (0..self.rules.len()).filter(|position| names_target(&self.rules[*position].rule.target, name)).collect();
        let entry = Arc::new(NameEntry {
            is_changing: self.changing.iter().any(|glob| names_target(glob, name)),
            has_allowing_rule: rules.iter().any(|position| self.rules[*position].rule.verdict == RuleVerdict::Allow),
            rules,
        });
        if by_name.len() < MAX_KEPT_NAMES {
            by_name.insert(name.to_owned(), entry.clone());
        }
        entry
    }
}
