//! The blocks that a rerun is told to start at, and what follows from each.

use std::collections::HashSet;

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_workspace::names::did_you_mean;

use super::keys::{enclosing_scopes, path_of};
use crate::graph::reachable;
use crate::{Flow, FlowLibrary};

/// A block that a rerun names: `pay`, `checkout/pay` inside a nested flow, or `each[2]/pay` for one round.
pub(super) struct RerunStart<'a> {
    /// A block for each flow on the way to the named one, the outermost first.
    blocks: Vec<BlockOnPath<'a>>,
    /// The key of the one run of the block that is meant, if the name has rounds in it.
    only_key: Option<String>,
}

/// The named block within its flow, or the block of a flow around it that calls the next flow.
struct BlockOnPath<'a> {
    id: &'a str,
    /// The blocks of the same flow that depend on this one.
    later: HashSet<&'a str>,
    /// The loops of the same flow around this block.
    loops: HashSet<&'a str>,
}

/// How far the earlier run got.
pub(super) struct EarlierProgress {
    /// The keys of the blocks that began and left by no port.
    pub unfinished: HashSet<String>,
    /// The rounds that went through, such as `each[2]/`.
    pub rounds: HashSet<String>,
}

impl<'a> RerunStart<'a> {
    /// Finds the block that `name` means. Each block in the name is given by its id, or else by its title.
    pub fn find(library: &'a FlowLibrary, name: &str) -> Result<Self> {
        let name = name.trim();
        let mut blocks: Vec<BlockOnPath> = Vec::new();
        let mut next_flow = Some(library.main());
        for wanted in path_of(name) {
            let Some(flow) = next_flow else {
                return Err(Error::usage(format!("The flow has no block `{name}`."))
                    .hint("Before a slash stands a block that calls a flow, or a round such as `each[2]`."));
            };
            let node = find_node(flow, wanted)?;
            let id_of = |node: usize| flow.block(node).id.as_str();
            let later = reachable(node, |node| dependents(flow, node)).into_iter().map(id_of).collect();
            let loops = flow.with_loops(node).skip(1).map(id_of).collect();
            blocks.push(BlockOnPath { id: id_of(node), later, loops });
            next_flow = library.called_by(&flow.nodes[node]);
        }
        let only_key = match (name.rsplit_once('/'), blocks.last()) {
            (Some((around, _)), Some(block)) if around.contains('[') => Some(format!("{around}/{}", block.id)),
            _ => None,
        };
        Ok(Self { blocks, only_key })
    }

    /// Returns the ids of the blocks that call the flows around the named block, and then its own id.
    pub fn path(&self) -> Vec<&'a str> {
        self.blocks.iter().map(|block| block.id).collect()
    }

    /// Whether this start names the block run itself. Naming a loop or a flow does not name what is inside it.
    pub fn names(&self, key: &str) -> bool {
        match &self.only_key {
            Some(only_key) => only_key == key,
            None => self.path() == path_of(key),
        }
    }

    /// Whether the block at `path` is the named one, follows it, lies inside it, or calls the flow that it is in.
    pub fn leads_to(&self, path: &[&str]) -> bool {
        let parting = self.blocks.iter().zip(path).find(|(block, id)| block.id != **id);
        parting.is_none_or(|(block, id)| block.later.contains(id))
    }

    /// Whether the named block lies in the flow that the block at `path` calls.
    pub fn lies_inside(&self, path: &[&str]) -> bool {
        self.blocks.len() > path.len() && self.path().starts_with(path)
    }

    /// Whether a block run that ended is kept although this start leads to it. A loop or a nested flow that was left
    /// unfinished goes on where it was, and naming one round leaves the others alone.
    pub fn spares(&self, key: &str, progress: &EarlierProgress) -> bool {
        enclosing_scopes(key).any(|around| {
            let is_unfinished = progress.unfinished.contains(around.holder);
            let holder_path = path_of(around.holder);
            if holder_path == self.path() {
                return is_unfinished;
            }
            if !self.is_in_loop(&holder_path) {
                return false;
            }
            match &self.only_key {
                Some(only_key) => !only_key.starts_with(around.within),
                None => is_unfinished && progress.rounds.contains(around.within),
            }
        })
    }

    /// Whether the loop at `loop_path` is around the named block, or around a block that calls its flow.
    fn is_in_loop(&self, loop_path: &[&str]) -> bool {
        let Some((id, callers)) = loop_path.split_last() else { return false };
        self.lies_inside(callers) && self.blocks[callers.len()].loops.contains(id)
    }
}

/// Returns the blocks that must run again directly because this one does.
fn dependents(flow: &Flow, node: usize) -> Vec<usize> {
    let mut dependents = flow.nodes[node].targets();
    for around in flow.with_loops(node) {
        for &follower in &flow.nodes[around].followers {
            // A loop waits for what its body reads, and yet only the readers need to run again.
            let only_waits = flow.nodes[follower].is_loop() && flow.nodes[follower].level == flow.nodes[node].level;
            if !only_waits {
                dependents.push(follower);
            }
        }
    }
    dependents
}

/// Finds a block by its id, or else by its title.
fn find_node(flow: &Flow, wanted: &str) -> Result<usize> {
    let blocks = &flow.definition.blocks;
    let by_id = blocks.iter().position(|block| block.id == wanted);
    if let Some(node) = by_id.or_else(|| blocks.iter().position(|block| block.title.as_deref() == Some(wanted))) {
        return Ok(node);
    }
    let ids: Vec<_> = blocks.iter().map(|block| block.id.as_str()).collect();
    let hint = did_you_mean(wanted, &ids).unwrap_or_else(|| format!("It has: {}.", shorten(&ids.join(", "), 500)));
    Err(Error::usage(format!("The flow has no block `{wanted}`.")).hint(hint))
}
