//! The results that blocks name with `as`.

use std::collections::BTreeSet;
use std::sync::Arc;

use echolot_proto::{Code, Error, Result, lock};
use serde_json::Value;

use super::values::Step;
use crate::graph::Action;

/// A result as a lane carries it. Its name there starts with the place of its flow in the run.
#[derive(Clone)]
pub(super) struct NamedResult {
    /// The round or flow in which it was given.
    within: String,
    /// The block that gave it. `None` where no other can have given that name.
    node: Option<usize>,
    value: Arc<Value>,
}

impl Step<'_> {
    /// A loop's own name is for its rounds, and so is not given here.
    pub fn name_result(&self, value: &Arc<Value>) {
        let node = self.node();
        let Some(name) = node.name.as_ref().filter(|_| !matches!(node.action(), Action::Loop { .. })) else { return };
        if node.has_unique_name {
            lock(&self.frame.names).insert(name.clone(), Some(value.clone()));
        }
        // The lane takes a result past the end of its round, and keeps it apart from another block's of that name.
        if !node.has_unique_name || node.level > 0 {
            let result =
                NamedResult { within: self.frame.within.clone(), node: Some(self.index), value: value.clone() };
            self.state.set(&format!("{}{name}", self.place_of_flow()), result);
        }
    }

    /// Of rounds that ran side by side, the last counts. Between two blocks that did, nothing says which is meant.
    pub fn named(&self, name: &str) -> Result<Option<Arc<Value>>> {
        let mut results = self.results_named(name);
        let Some(last) = results.pop() else { return Ok(None) };
        let rival = results.iter().find(|other| other.node != last.node && other.value != last.value);
        let Some((rival, last_node)) = rival.and_then(|rival| rival.node).zip(last.node) else {
            return Ok(Some(last.value));
        };
        let [first, second] = [rival, last_node].map(|node| &self.frame.instance.flow.block(node).id);
        let message = format!("The blocks `{first}` and `{second}` ran side by side, and both name a result `{name}`.");
        Err(Error::new(Code::Unresolved, message).hint("Give each result a name of its own."))
    }

    /// Of blocks that ran side by side, the last in the flow counts.
    pub fn last_named(&self, name: &str) -> Option<Arc<Value>> {
        self.results_named(name).pop().map(|result| result.value)
    }

    /// The names of results that occur in `code`.
    pub fn names_in(&self, code: &str) -> BTreeSet<String> {
        let lane = self.state.lane();
        let inherited = lane.all::<NamedResult>().filter_map(|(name, _)| name.strip_prefix(self.place_of_flow()));
        let mut names: BTreeSet<_> = inherited.filter(|name| code.contains(name)).map(str::to_owned).collect();
        for frame in self.frame.outwards() {
            names.extend(lock(&frame.names).keys().filter(|name| code.contains(*name)).cloned());
        }
        names
    }

    /// Those of the innermost round that gives the name, or has skipped the block that does.
    fn results_named(&self, name: &str) -> Vec<NamedResult> {
        let lane = self.state.lane();
        let inherited = lane.get::<NamedResult>(&format!("{}{name}", self.place_of_flow()));
        for frame in self.frame.outwards() {
            let of_frame = inherited.iter().map(|it| it.value).filter(|it| it.within.starts_with(&frame.within));
            let results: Vec<_> = of_frame.cloned().collect();
            if !results.is_empty() {
                return results;
            }
            if let Some(own) = lock(&frame.names).get(name).cloned() {
                return Vec::from_iter(own.map(|value| NamedResult {
                    within: frame.within.clone(),
                    node: None,
                    value,
                }));
            }
        }
        Vec::new()
    }

    /// Empty for the run's own flow, and otherwise the key of the block that called this one, with a slash.
    fn place_of_flow(&self) -> &str {
        &self.frame.outwards().last().unwrap_or(self.frame).within
    }
}
