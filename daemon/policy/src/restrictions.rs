//! What a workspace holds back of single requests and tools: masks, rules, and marks for what changes data.
//!
//! A record keeps them with the operations that they are meant for. So neither an edit to a file nor a bare URL gets
//! past one, until a person accepts that.

use std::collections::BTreeSet;

use echolot_proto::rules::{Rule, RuleVerdict};
use echolot_request::{Draft, mask_paths, masked_place_of};
use echolot_workspace::{Workspace, names_target};
use serde::{Deserialize, Serialize};

use crate::drafts::drafts_of;
use crate::rules::operation::SavedOperation;

/// The restrictions of one workspace, in the form that a record keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Restrictions {
    pub masks: BTreeSet<HeldMask>,
    /// The manifest's rules that hide, refuse or ask.
    pub rules: BTreeSet<Rule>,
    /// Globs of the requests and tools that are marked as changing data.
    pub changing: BTreeSet<String>,
    /// What each request stands for that a rule or a mark names.
    pub operations: BTreeSet<SavedOperation>,
}

/// A `mask` path and the place that it is meant for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HeldMask {
    pub place: String,
    pub path: String,
}

impl Restrictions {
    /// The restrictions as the files have them, with the operations that `other_rules` name too. It reads every request.
    pub fn of<'a>(workspace: &'a Workspace, other_rules: impl IntoIterator<Item = &'a Rule>) -> Self {
        let holds_back = |rule: &&Rule| rule.verdict != RuleVerdict::Allow;
        let rules: BTreeSet<_> = workspace.manifest.value.agents.for_tools.iter().filter(holds_back).cloned().collect();
        let mut globs: BTreeSet<_> = rules.iter().map(|rule| rule.target.clone()).collect();
        globs.extend(other_rules.into_iter().filter(holds_back).map(|rule| rule.target.clone()));
        let is_named = |path: &str| globs.iter().any(|glob| names_target(glob, path));

        let mut requests = workspace.tree().requests;
        requests.retain(|saved| {
            let request = &saved.request.value;
            let mut maskings = saved.folders.iter().map(|folder| &folder.value.masking).chain([&request.masking]);
            request.is_marked_as_changing || maskings.any(|masking| !masking.mask.is_empty()) || is_named(&saved.path)
        });
        let mut found = Self { rules, ..Self::default() };
        for (saved, draft) in drafts_of(workspace, requests) {
            found.masks.extend(Self::masks_of(&draft).masks);
            if let Some(mcp) = draft.mcp() {
                found
                    .changing
                    .extend(mcp.server.changing_tools.iter().map(|glob| format!("{}.{glob}", mcp.server.slug)));
            }
            if draft.request.is_marked_as_changing {
                found.changing.insert(saved.path.clone());
            }
            if draft.request.is_marked_as_changing || is_named(&saved.path) {
                found.operations.extend(SavedOperation::of(&draft));
            }
        }
        found
    }

    /// The masks of one draft.
    pub fn masks_of(draft: &Draft) -> Self {
        let valid = mask_paths(draft).into_iter().filter(|mask| mask.parse().is_ok());
        let held = valid
            .filter_map(|mask| Some(HeldMask { place: masked_place_of(draft, &mask)?, path: mask.path.to_owned() }));
        Self { masks: held.collect(), ..Self::default() }
    }

    /// Whether these restrictions include all of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        other.masks.is_subset(&self.masks)
            && other.rules.is_subset(&self.rules)
            && other.changing.is_subset(&self.changing)
            && other.operations.is_subset(&self.operations)
    }

    #[must_use]
    pub fn joined(&self, other: &Self) -> Self {
        Self {
            masks: &self.masks | &other.masks,
            rules: &self.rules | &other.rules,
            changing: &self.changing | &other.changing,
            operations: &self.operations | &other.operations,
        }
    }

    /// A sentence for each of these restrictions that `wanted` lacks. `persons` are the rules that lie in no file.
    pub fn loosenings(&self, wanted: &Self, persons: &[Rule]) -> Vec<String> {
        let mut lines = Vec::new();
        for HeldMask { place, path } in self.masks.difference(&wanted.masks) {
            lines.push(format!("`mask` no longer hides `{path}` at {place}."));
        }
        for rule in self.rules.difference(&wanted.rules) {
            lines.push(format!("The rule to {rule} is gone."));
        }
        for name in self.changing.difference(&wanted.changing) {
            lines.push(format!("`{name}` is no longer marked as changing data."));
        }
        let holding: Vec<_> =
            wanted.rules.iter().chain(persons).filter(|rule| rule.verdict != RuleVerdict::Allow).collect();
        for operation in self.operations.difference(&wanted.operations) {
            let path = &operation.path;
            if wanted.changing.contains(path) || holding.iter().any(|rule| names_target(&rule.target, path)) {
                lines.push(format!("What holds `{path}` back no longer applies to {operation}."));
            }
        }
        lines
    }
}
