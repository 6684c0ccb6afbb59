//! The blocks that a rerun is told to start at, and what follows from each.

use std::collections::HashSet;

use echolot_proto::text::shorten;
use echolot_proto::{Error, Result};
use echolot_workspace::names::did_you_mean;

use super::keys::{path_of, surroundings};
use crate::graph::{Action, reachable};
use crate::{Flow, Library};

/// A block that a rerun names: `pay`, `checkout/pay` inside a nested flow, or `each[2]/pay` for one round.
pub(super) struct Start<'a> {
    /// One for each flow on the way to the block, the outermost first.
    depths: Vec<Depth<'a>>,
    /// The key of the one run of the block that is meant, if the name has rounds in it.
    only_key: Option<String>,
}

/// The named block within its flow, or the block of a flow around it that calls the next flow.
struct Depth<'a> {
    id: &'a str,
    /// The blocks of the same flow that depend on it.
    later: HashSet<&'a str>,
    /// The loops of the same flow around it.
    loops: HashSet<&'a str>,
}

/// How far the earlier run got.
pub(super) struct Progress {
    /// The keys of the blocks that began and left by no port.
    pub unfinished: HashSet<String>,
    /// The rounds that went through, such as `each[2]/`.
    pub rounds: HashSet<String>,
}

impl<'a> Start<'a> {
    /// Each block in `name` is an id, or else a title.
    pub fn find(library: &'a Library, name: &str) -> Result<Self> {
        let name = name.trim();
        let mut depths: Vec<Depth> = Vec::new();
        let mut next_flow = Some(library.main());
        for wanted in path_of(name) {
            let Some(flow) = next_flow else {
                return Err(Error::usage(format!("The flow has no block `{name}`."))
                    .hint("Before a slash stands a block that calls a flow, or a round such as `each[2]`."));
            };
            let node = find_node(flow, wanted)?;
            let id_of = |node: usize| flow.block(node).id.as_str();
            let later = reachable([node], |node| dependents(flow, node)).into_iter().map(id_of).collect();
            let loops = flow.with_loops(node).skip(1).map(id_of).collect();
            depths.push(Depth { id: id_of(node), later, loops });
            next_flow = library.called_by(&flow.nodes[node]);
        }
        let around = name.rsplit_once('/').map(|(around, _)| around).filter(|around| around.contains('['));
        let only_key = around.zip(depths.last()).map(|(around, block)| format!("{around}/{}", block.id));
        Ok(Self { depths, only_key })
    }

    pub fn path(&self) -> Vec<&'a str> {
        self.depths.iter().map(|depth| depth.id).collect()
    }

    /// Whether this names the block run itself. Naming a loop or a flow does not name what is inside it.
    pub fn names(&self, key: &str) -> bool {
        self.only_key.as_ref().map_or_else(|| self.path() == path_of(key), |only_key| only_key == key)
    }

    /// Whether the block at `path` is the named one, follows it, lies inside it, or calls the flow that it is in.
    pub fn leads_to(&self, path: &[&str]) -> bool {
        let parting = self.depths.iter().zip(path).find(|(depth, id)| depth.id != **id);
        parting.is_none_or(|(depth, id)| depth.later.contains(id))
    }

    /// Whether the named block lies in the flow that the block at `path` calls.
    pub fn lies_inside(&self, path: &[&str]) -> bool {
        self.depths.len() > path.len() && self.path().starts_with(path)
    }

    /// Whether a block run that ended is kept although this leads to it. A loop or a nested flow that was left
    /// unfinished goes on where it was, and naming one round leaves the others alone.
    pub fn spares(&self, key: &str, progress: &Progress) -> bool {
        surroundings(key).any(|around| {
            let is_unfinished = progress.unfinished.contains(around.holder);
            let holders_path = path_of(around.holder);
            if holders_path == self.path() {
                return is_unfinished;
            }
            match &self.only_key {
                _ if !self.is_in_loop(&holders_path) => false,
                Some(only_key) => !only_key.starts_with(around.within),
                None => is_unfinished && progress.rounds.contains(around.within),
            }
        })
    }

    fn is_in_loop(&self, loops_path: &[&str]) -> bool {
        let Some((id, callers)) = loops_path.split_last() else { return false };
        self.lies_inside(callers) && self.depths[callers.len()].loops.contains(id)
    }
}

fn dependents(flow: &Flow, node: usize) -> Vec<usize> {
    let of_loops = flow.with_loops(node).flat_map(|around| flow.nodes[around].followers.iter().copied());
    let is_fed = |follower: &usize| {
        // A loop waits for what its body reads, and yet only the readers need to run again.
        let is_loop = matches!(flow.nodes[*follower].action(), Action::Loop { .. });
        !is_loop || flow.nodes[node].level != flow.nodes[*follower].level
    };
    flow.nodes[node].wires_out.iter().map(|(_, to)| *to).chain(of_loops.filter(is_fed)).collect()
}

fn find_node(flow: &Flow, wanted: &str) -> Result<usize> {
    let blocks = &flow.definition.blocks;
    let by_title = || blocks.iter().position(|block| block.title.as_deref() == Some(wanted));
    blocks.iter().position(|block| block.id == wanted).or_else(by_title).ok_or_else(|| {
        let ids: Vec<_> = blocks.iter().map(|block| block.id.as_str()).collect();
        let all = || format!("It has: {}.", shorten(&ids.join(", "), 500));
        Error::usage(format!("The flow has no block `{wanted}`.")).hint(did_you_mean(wanted, &ids).unwrap_or_else(all))
    })
}
