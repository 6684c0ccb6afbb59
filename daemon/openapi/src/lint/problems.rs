//! Collects the problems that the rules find.

use std::collections::{HashMap, HashSet};

use echolot_proto::text::shorten;
use serde_json::Value;

use super::rules::LintRule;

/// The most problems that one rule reports. A generated spec makes the same mistake everywhere.
const MAX_PER_RULE: usize = 1_000;

/// The problems of one spec, each once.
#[derive(Default)]
pub(super) struct LintProblems<'a> {
    pub list: Vec<LintProblem<'a>>,
    /// The value and the message of each problem, so that a part that several operations share is reported once.
    seen: HashSet<(*const Value, String)>,
    count_by_rule: HashMap<&'static str, usize>,
}

/// A finding whose position is yet to be looked up.
pub(super) struct LintProblem<'a> {
    pub rule: LintRule,
    /// The value within the spec that the problem is about.
    pub at: &'a Value,
    pub message: String,
    pub remedy: String,
}

impl<'a> LintProblems<'a> {
    /// Adds a problem about the value `at`, which must lie within the spec, since its address tells its position.
    pub fn report(&mut self, rule: LintRule, at: &'a Value, message: impl AsRef<str>, remedy: impl Into<String>) {
        let count = self.count_by_rule.entry(rule.name).or_default();
        let mut message = shorten(message.as_ref(), 500);
        if *count >= MAX_PER_RULE || !self.seen.insert((at, message.clone())) {
            return;
        }
        *count += 1;
        if *count == MAX_PER_RULE {
            message += &format!(" This rule has found {MAX_PER_RULE} problems, and lists no more.");
        }
        self.list.push(LintProblem { rule, at, message, remedy: remedy.into() });
    }
}
