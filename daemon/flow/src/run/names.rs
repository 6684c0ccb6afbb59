//! Keeps and looks up the results that blocks name with `as`.

use std::collections::BTreeSet;
use std::sync::Arc;

use echolot_proto::{Code, Error, Result, lock};
use serde_json::Value;

use super::block::RunningBlock;

/// A named result as a lane carries it. Its name in the lane starts with the key prefix of its flow.
#[derive(Clone)]
pub(super) struct NamedResult {
    /// The round or flow in which the result was given.
    within: String,
    /// The block that gave the result, or `None` where no other block can have given that name.
    node: Option<usize>,
    value: Arc<Value>,
}

impl RunningBlock<'_> {
    /// Keeps the block's result under its name, if it has one. A loop's name is for the item of each round, and not for
    /// its result.
    pub fn name_result(&self, value: &Arc<Value>) {
        let node = self.node();
        let Some(name) = &node.name else { return };
        if node.is_loop() {
            return;
        }
        if node.has_unique_name {
            lock(&self.frame.names).insert(name.clone(), Some(value.clone()));
        }
        // The lane takes a result past the end of its round, and keeps it apart from another block's of that name.
        if !node.has_unique_name || node.level > 0 {
            let result =
                NamedResult { within: self.frame.within.clone(), node: Some(self.index), value: value.clone() };
            self.state.set(&format!("{}{name}", self.flow_key_prefix()), result);
        }
    }

    /// Returns the result of this name. Of rounds that ran side by side, the last counts. Fails if two blocks that ran
    /// side by side gave different results, since nothing says which is meant.
    pub fn named(&self, name: &str) -> Result<Option<Arc<Value>>> {
        let mut results = self.results_named(name);
        let Some(last) = results.pop() else { return Ok(None) };
        let rival = results.iter().find(|other| other.node != last.node && other.value != last.value);
        let (Some(rival_node), Some(last_node)) = (rival.and_then(|rival| rival.node), last.node) else {
            return Ok(Some(last.value));
        };
        let first = &self.flow().block(rival_node).id;
        let second = &self.flow().block(last_node).id;
        let message = format!("The blocks `{first}` and `{second}` ran side by side, and both name a result `{name}`.");
        Err(Error::new(Code::Unresolved, message).hint("Give each result a name of its own."))
    }

    /// Returns the result of this name. Of blocks that ran side by side, the last in the flow counts.
    pub fn last_named(&self, name: &str) -> Option<Arc<Value>> {
        self.results_named(name).pop().map(|result| result.value)
    }

    /// Returns the names of results that occur in `code`.
    pub fn names_in(&self, code: &str) -> BTreeSet<String> {
        let lane = self.state.lane();
        let inherited = lane.all::<NamedResult>().filter_map(|(name, _)| name.strip_prefix(self.flow_key_prefix()));
        let mut names: BTreeSet<_> = inherited.filter(|name| code.contains(name)).map(str::to_owned).collect();
        for frame in self.frame.outwards() {
            names.extend(lock(&frame.names).keys().filter(|name| code.contains(*name)).cloned());
        }
        names
    }

    /// Returns the results of a name from the innermost round that gives it, or has skipped the block that does.
    fn results_named(&self, name: &str) -> Vec<NamedResult> {
        let lane = self.state.lane();
        let inherited = lane.get::<NamedResult>(&format!("{}{name}", self.flow_key_prefix()));
        for frame in self.frame.outwards() {
            let all = inherited.iter().map(|written| written.value);
            let results: Vec<_> = all.filter(|result| result.within.starts_with(&frame.within)).cloned().collect();
            if !results.is_empty() {
                return results;
            }
            match lock(&frame.names).get(name).cloned() {
                Some(Some(value)) => return vec![NamedResult { within: frame.within.clone(), node: None, value }],
                Some(None) => return Vec::new(),
                None => {}
            }
        }
        Vec::new()
    }

    /// Returns what the keys of this flow's block runs start with. That is nothing in the run's own flow, and otherwise
    /// the key of the calling block and a slash.
    fn flow_key_prefix(&self) -> &str {
        &self.frame.outwards().last().unwrap_or(self.frame).within
    }
}
