//! What is wrong with a spec, each with its place and its rule.

mod grammar;
mod locate;
mod operations;
mod schemas;
mod structure;

use std::collections::{HashMap, HashSet};

use echolot_proto::specs::Lint;
use echolot_proto::text::shorten;
use echolot_proto::workspace::Severity::{self, Error, Warning};
use serde_json::Value;

use crate::{Finding, Spec};

/// Of one rule. A generated spec makes the same mistake everywhere.
const MAX_PER_RULE: usize = 1_000;

type Rule = (&'static str, Severity);

const DUPLICATE_KEY: Rule = ("duplicate-key", Error);
const UNRESOLVED_REF: Rule = ("unresolved-ref", Error);
const OUTSIDE_REF: Rule = ("outside-ref", Error);
const CIRCULAR_REF: Rule = ("circular-ref", Error);
const MISSING_KEY: Rule = ("missing-key", Error);
const WRONG_TYPE: Rule = ("wrong-type", Error);
const WRONG_VALUE: Rule = ("wrong-value", Error);
const PATH_PARAMETER: Rule = ("path-parameter", Error);
const DUPLICATE_PATH: Rule = ("duplicate-path", Error);
const DUPLICATE_OPERATION_ID: Rule = ("duplicate-operation-id", Error);
const DUPLICATE_PARAMETER: Rule = ("duplicate-parameter", Error);
const UNKNOWN_SECURITY_SCHEME: Rule = ("unknown-security-scheme", Error);
const SERVER_VARIABLE: Rule = ("server-variable", Error);
const UNKNOWN_KEY: Rule = ("unknown-key", Warning);
const PATTERN: Rule = ("pattern", Warning);
const EXAMPLE: Rule = ("example", Warning);
const OPERATION_ID: Rule = ("operation-id", Warning);
const OPERATION_DESCRIPTION: Rule = ("operation-description", Warning);
const SUCCESS_RESPONSE: Rule = ("success-response", Warning);
const UNUSED_COMPONENT: Rule = ("unused-component", Warning);

struct Linter<'a> {
    spec: &'a Spec,
    /// Whether to look at all that can be wrong, or only at what keeps a part from being read.
    is_thorough: bool,
    problems: Vec<Problem<'a>>,
    seen: HashSet<(*const Value, String)>,
    counts: HashMap<&'static str, usize>,
    patterns: HashSet<&'a str>,
}

/// A finding whose place is yet to be looked up.
struct Problem<'a> {
    rule: Rule,
    at: &'a Value,
    message: String,
    remedy: String,
}

impl Spec {
    /// In the order of the files.
    pub fn lint(&self) -> Vec<Finding> {
        let mut linter = Linter::new(self, true);
        linter.structure();
        linter.operations();
        linter.unused_components();
        locate::findings(self, linter.problems, true)
    }

    /// Why a spec could not be loaded is its one finding.
    pub fn lint_report(loaded: Result<&Self, &Finding>) -> Lint {
        let findings = loaded.map_or_else(|finding| vec![finding.clone()], Self::lint);
        Lint {
            ok: findings.iter().all(|finding| finding.severity != Error),
            version: loaded.ok().map(|spec| spec.version.name().to_owned()),
            operations: loaded.map_or(0, |spec| spec.operations().count()),
            findings,
        }
    }

    /// The references that cannot be followed, and the parts that have the wrong form. All else can be read.
    pub fn gaps(&self) -> Vec<Finding> {
        let mut linter = Linter::new(self, false);
        linter.structure();
        let rules = [UNRESOLVED_REF, OUTSIDE_REF, CIRCULAR_REF, WRONG_TYPE, WRONG_VALUE];
        linter.problems.retain(|problem| rules.contains(&problem.rule));
        locate::findings(self, linter.problems, false)
    }
}

impl<'a> Linter<'a> {
    fn new(spec: &'a Spec, is_thorough: bool) -> Self {
        let (problems, seen, counts, patterns) = Default::default();
        Self { spec, is_thorough, problems, seen, counts, patterns }
    }

    /// `at` is a value within the spec. A part that several operations share is reported once.
    fn report(&mut self, rule: Rule, at: &'a Value, message: impl AsRef<str>, remedy: impl Into<String>) {
        let (count, mut message) = (self.counts.entry(rule.0).or_default(), shorten(message.as_ref(), 500));
        if *count < MAX_PER_RULE && self.seen.insert((at, message.clone())) {
            *count += 1;
            if *count == MAX_PER_RULE {
                message += &format!(" This rule has found {MAX_PER_RULE} problems, and lists no more.");
            }
            self.problems.push(Problem { rule, at, message, remedy: remedy.into() });
        }
    }
}
