//! Gathers the rules that count for an agent, and adds a person's.

use std::sync::{Arc, Mutex};

use echolot_common::{blocking, short_id};
use echolot_proto::rules::{Rule, RuleVerdict};
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::Scope;
use echolot_workspace::model::Manifest;
use echolot_workspace::{Root, Workspace};

use crate::acceptance::acceptable::Acceptable;
use crate::acceptance::first_sight::{ensure_record, key_of};
use crate::acceptance::record::accept;
use crate::acceptance::settings::{Setting, requests_allowed_by};
use crate::restrictions::Restrictions;
use crate::rules::rulebook::{RuleInForce, Rulebook};
use crate::store::TrustStore;
use crate::store::records::{RecordKey, StoredRecord};
use crate::store::rules::PersonsRules;

/// The most rules that a person may have for one workspace.
const MAX_RULES: usize = 10_000;

/// One agent's rulebook, which is made anew only when something has changed that it was made from.
#[derive(Default)]
pub struct RulebookCache(Mutex<Option<(RuleSources, Arc<Rulebook>)>>);

#[derive(Clone)]
struct RuleSources {
    written: Arc<[Rule]>,
    persons: Arc<PersonsRules>,
    record: Option<Arc<StoredRecord>>,
}

impl RulebookCache {
    /// The rulebook that was made last.
    pub fn last(&self) -> Option<Arc<Rulebook>> {
        lock(&self.0).as_ref().map(|(_, rulebook)| rulebook.clone())
    }

    /// The rules as they are now. With `trusts_workspace`, the manifest's rules that allow count too, once accepted.
    pub fn get(
        &self,
        trust: &TrustStore,
        root: &Root,
        manifest: &Manifest,
        trusts_workspace: bool,
    ) -> Result<Arc<Rulebook>> {
        let key = RecordKey::of(root, manifest);
        let written = manifest.agents.for_tools.clone();
        let mut sources = RuleSources { written, persons: trust.persons_rules()?, record: trust.records().find(&key)? };
        let mut cached = lock(&self.0);
        let has_same_rules = cached.as_ref().is_some_and(|(old, _)| old.has_rules_of(&sources));
        if let Some((old, rulebook)) = cached.as_mut().filter(|(old, _)| has_same_rules && old.has_record_of(&sources))
        {
            // The same list is then known again by its address.
            old.written = sources.written;
            return Ok(rulebook.clone());
        }
        if !has_same_rules && (!sources.written.is_empty() || sources.persons.with_ids(&key).next().is_some()) {
            blocking(|| hold_restrictions(trust, &Workspace::load(root.clone())));
            sources.record = trust.records().find(&key)?;
        }
        let rulebook = Arc::new(sources.rulebook(&key, trusts_workspace));
        *cached = Some((sources, rulebook.clone()));
        Ok(rulebook)
    }
}

impl RuleSources {
    fn has_rules_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.persons, &other.persons)
            && (Arc::ptr_eq(&self.written, &other.written) || self.written == other.written)
    }

    fn has_record_of(&self, other: &Self) -> bool {
        self.record.as_ref().map(Arc::as_ptr) == other.record.as_ref().map(Arc::as_ptr)
    }

    fn rulebook(&self, key: &RecordKey, trusts_workspace: bool) -> Rulebook {
        let held = self.record.as_ref().map(|record| record.guards.restrictions.clone()).unwrap_or_default();
        let is_accepted =
            |rule: &Rule| self.record.iter().any(|record| record.marks.contains(&Setting::allowing_rule(rule).mark));
        let counts = |rule: &&Rule| rule.verdict != RuleVerdict::Allow || (trusts_workspace && is_accepted(rule));
        let written = self.written.iter().filter(|rule| !held.rules.contains(rule)).filter(counts);
        let mut rules: Vec<_> =
            held.rules.iter().chain(written).map(|rule| RuleInForce::new(rule.clone(), None)).collect();
        rules.extend(self.persons.with_ids(key).map(|(id, rule)| RuleInForce::new(rule.clone(), Some(id.to_owned()))));
        Rulebook::new(rules, held.changing.iter().cloned().collect(), held.operations.iter().cloned().collect())
    }
}

/// Adds all restrictions in a workspace's files to its record, if it has one. It reads every request.
pub fn hold_restrictions(trust: &TrustStore, workspace: &Workspace) {
    let Ok(manifest) = workspace.manifest.usable() else { return };
    let key = RecordKey::of(&workspace.root, manifest);
    // The gate reads both for every effect of an agent, and so meets the same failure.
    let Ok(Some(record)) = trust.records().find(&key) else { return };
    let Ok(persons) = trust.persons_rules() else { return };
    let of_person = persons.with_ids(&key).map(|(_, rule)| rule);
    let found = Restrictions::of(workspace, of_person.chain(&record.guards.restrictions.rules));
    trust.records().hold(&key, &record.guards, &found);
}

/// A person's rules for the scope's workspace, each with its id.
pub fn persons_rules(trust: &TrustStore, scope: &Scope) -> Result<Vec<(String, Rule)>> {
    let key = key_of(scope);
    Ok(trust.persons_rules()?.with_ids(&key).map(|(id, rule)| (id.to_owned(), rule.clone())).collect())
}

/// The rules that hold until a person accepts that they have left the manifest.
pub fn held_rules(trust: &TrustStore, scope: &Scope) -> Result<Vec<Rule>> {
    let record = trust.records().find(&key_of(scope))?;
    Ok(record.iter().flat_map(|record| record.guards.restrictions.rules.iter().cloned()).collect())
}

/// Stores a person's rule, and returns its id. One that allows does so for the requests as they are now.
pub fn add_rule(trust: &TrustStore, scope: &Scope, rule: &Rule) -> Result<String> {
    if let Some((mistake, remedy)) = rule.mistake() {
        return Err(Error::usage(mistake).hint(remedy));
    }
    ensure_record(trust, scope)?;
    let existing = persons_rules(trust, scope)?;
    if existing.len() >= MAX_RULES {
        let message = format!("This workspace has the most rules that it can, {MAX_RULES}.");
        return Err(Error::new(Code::Limit, message).hint("Cover several tools with one glob."));
    }
    let allowed = requests_allowed_by(&scope.workspace, std::slice::from_ref(rule));
    accept(trust, scope, &allowed.into_iter().map(Acceptable::Setting).collect::<Vec<_>>())?;
    if let Some((id, _)) = existing.into_iter().find(|(_, known)| known == rule) {
        return Ok(id);
    }
    let id = short_id();
    trust.add_rule(&key_of(scope), &id, rule)?;
    hold_restrictions(trust, &scope.workspace);
    Ok(id)
}
