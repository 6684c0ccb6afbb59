//! The parts of a flow's graph. They refer to a block by its index in the definition, and to a level by its index too.

use std::collections::HashSet;

use super::action::BlockAction;

/// A block with its settings parsed, its wires resolved and its place in the order of the flow.
#[derive(Default)]
pub(crate) struct BlockNode {
    /// What the block does, or `None` if its kind is unknown.
    pub(super) action: Option<BlockAction>,
    /// The name under which later blocks can read its result.
    pub name: Option<String>,
    /// Whether no other block of its flow gives that name.
    pub has_unique_name: bool,
    /// Whether only blocks of its own loop's body give that name a value.
    pub has_round_local_name: bool,
    /// For a loop inside another, the round-local names of all the blocks that it holds.
    pub inner_names: Vec<String>,
    /// Further input ports, whose values the block gets as one object.
    pub named_inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// The wires that lead to the block, in the order of the file.
    pub wires_in: Vec<WireIn>,
    pub wires_out: Vec<WireOut>,
    /// The level that the block is in.
    pub level: usize,
    /// The block's position among the nodes of its level.
    pub index_in_level: usize,
    /// For a loop, the level of its body. For a `collect`, the body of the loop that it closes.
    pub body: Option<usize>,
    /// The blocks of its level that wait for this one.
    pub followers: Vec<usize>,
    /// How many blocks this one waits for.
    pub awaited: usize,
    /// The paths to what the flow keeps of the block's response as a secret.
    pub secret_paths: Vec<String>,
    /// A digest of the block's kind, settings and wires, by which a rerun tells whether it has changed.
    pub digest: String,
}

/// A wire, as the block that it leads to sees it.
#[derive(Clone)]
pub(crate) struct WireIn {
    /// The input port at which the wire arrives.
    pub port: String,
    pub source: WireEnd,
}

/// A wire, as the block that it leaves sees it.
pub(crate) struct WireOut {
    /// The output port by which the wire leaves.
    pub port: String,
    /// The block that the wire leads to.
    pub target: usize,
}

/// One end of a wire: a port of a block.
#[derive(Clone)]
pub(crate) struct WireEnd {
    pub node: usize,
    pub port: String,
}

/// Blocks that run together: either those outside all loops, or the body of one loop.
#[derive(Default)]
pub(crate) struct FlowLevel {
    pub nodes: Vec<usize>,
    /// The loop whose body this is.
    pub owner: Option<usize>,
    /// The `collect` blocks that close that loop.
    pub collects: Vec<usize>,
    /// How many loops are around the level's blocks.
    pub(super) depth: usize,
}

impl BlockNode {
    /// Returns what the block does. A flow with an unknown kind never runs, so while it is checked such a block can
    /// pass for a `display`.
    pub fn action(&self) -> &BlockAction {
        self.action.as_ref().unwrap_or(&BlockAction::Display)
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.action(), BlockAction::Loop { .. })
    }

    /// Whether a wire leaves by that port.
    pub fn is_wired(&self, output: &str) -> bool {
        self.wires_out.iter().any(|wire| wire.port == output)
    }

    /// Whether that port has a value in each round of a loop.
    pub fn is_of_round(&self, output: &str) -> bool {
        self.is_loop() && output != "done"
    }

    /// Returns the blocks from which wires lead to this one.
    pub fn sources(&self) -> Vec<usize> {
        self.wires_in.iter().map(|wire| wire.source.node).collect()
    }

    /// Returns the blocks to which wires lead from this one.
    pub fn targets(&self) -> Vec<usize> {
        self.wires_out.iter().map(|wire| wire.target).collect()
    }
}

/// Returns `start` and every block that `next` leads to from there, in any number of steps.
pub(crate) fn reachable(start: usize, next: impl Fn(usize) -> Vec<usize>) -> HashSet<usize> {
    let mut reached = HashSet::new();
    let mut open = vec![start];
    while let Some(node) = open.pop() {
        if reached.insert(node) {
            open.extend(next(node));
        }
    }
    reached
}
