//! Joins a flow's blocks as its wires say, and reports the wires that are wrong or missing.

use std::collections::HashMap;

use echolot_proto::flow::Block;
use echolot_workspace::names::did_you_mean;

use super::Flow;
use super::action::BlockAction;
use super::node::{BlockNode, WireEnd, WireIn, WireOut, reachable};
use super::problems::FlowProblems;
use super::settings::is_name;

const MAX_WIRES: usize = 50_000;
/// How often a costly search is made for the sake of a diagnostic. Each such search may look at every block.
const MAX_SEARCHES: usize = 50;

/// The side of a block that a port is on.
#[derive(Clone, Copy)]
enum PortSide {
    Input,
    Output,
}

/// Adds each wire of the definition to the nodes at its two ends.
pub(super) fn connect(flow: &mut Flow, problems: &mut FlowProblems) {
    if flow.definition.wires.len() > MAX_WIRES {
        problems.error(None, format!("The flow has more than {MAX_WIRES} wires."), "Use a loop.");
        return;
    }
    let indexes = index_by_id(&flow.definition.blocks, problems);
    // A block counts as reached also by a faulty wire, which has an error of its own.
    let mut is_reached = vec![false; flow.nodes.len()];
    for wire in &flow.definition.wires {
        let target_id = wire.to.split('.').next().unwrap_or_default();
        if let Some(target) = indexes.get(target_id) {
            is_reached[*target] = true;
        }
        let from = resolve_end(flow, &indexes, &wire.from, PortSide::Output, wire.line, problems);
        let to = resolve_end(flow, &indexes, &wire.to, PortSide::Input, wire.line, problems);
        if let (Some(from), Some(to)) = (from, to) {
            flow.nodes[from.node].wires_out.push(WireOut { port: from.port.clone(), target: to.node });
            flow.nodes[to.node].wires_in.push(WireIn { port: to.port, source: from });
        }
    }
    for (index, node) in flow.nodes.iter().enumerate() {
        if needs_a_wire(node) && !is_reached[index] {
            let block = flow.block(index);
            let remedy = format!("Add a wire to `{}.{}`.", block.id, node.action().inputs()[0]);
            problems.warning(block.line, format!("No wire leads to the block `{}`.", block.id), remedy);
        }
    }
}

/// Returns the index of the first block with each id, and reports the ids that are repeated or invalid.
fn index_by_id<'a>(blocks: &'a [Block], problems: &mut FlowProblems) -> HashMap<&'a str, usize> {
    let mut indexes = HashMap::new();
    for (index, block) in blocks.iter().enumerate().filter(|(_, block)| !block.id.is_empty()) {
        let first = *indexes.entry(block.id.as_str()).or_insert(index);
        if first != index {
            problems.error(block.line, format!("Two blocks have the id `{}`.", block.id), "Rename one.");
        } else if !is_name(&block.id) {
            let remedy = "Use letters, digits, `-` and `_`.";
            problems.error(block.line, format!("A block cannot have the id `{}`.", block.id), remedy);
        }
    }
    indexes
}

/// Whether a block is of no use without an incoming value.
fn needs_a_wire(node: &BlockNode) -> bool {
    match &node.action {
        None
        | Some(
            BlockAction::Evaluate { .. } | BlockAction::Delay(_) | BlockAction::Log(_) | BlockAction::Notify { .. },
        ) => false,
        Some(action) => matches!(action.inputs(), ["value" | "list" | "item"]),
    }
}

/// Finds the port that a wire names as `block.port`, or reports why there is none. An empty text has been reported by
/// the file's reader.
fn resolve_end(
    flow: &Flow,
    indexes: &HashMap<&str, usize>,
    text: &str,
    side: PortSide,
    line: Option<usize>,
    problems: &mut FlowProblems,
) -> Option<WireEnd> {
    if text.is_empty() {
        return None;
    }
    let (id, port) = match text.split_once('.') {
        Some((id, port)) => (id.trim(), port.trim()),
        None => (text, ""),
    };
    let Some(&index) = indexes.get(id) else {
        let ids = flow.definition.blocks.iter().map(|block| &block.id);
        let suggestion = if problems.count() < MAX_SEARCHES { did_you_mean(id, ids) } else { None };
        let remedy = suggestion.unwrap_or("A wire's end is a block's id, a dot and a port.".into());
        problems.error(line, format!("The wire names `{text}`, and there is no block `{id}`."), remedy);
        return None;
    };
    let node = &flow.nodes[index];
    let ports = ports_of(node, side);
    if node.action.is_none() || ports.contains(&port) {
        return Some(WireEnd { node: index, port: port.to_owned() });
    }

    let side = match side {
        PortSide::Input => "input",
        PortSide::Output => "output",
    };
    let message = match port {
        "" => format!("The wire names the block `{id}`, and none of its {side} ports."),
        port => format!("The block `{id}` has no {side} port `{port}`."),
    };
    let listing = if ports.is_empty() { "It has none.".into() } else { format!("It has: {}.", ports.join(", ")) };
    problems.error(line, message, did_you_mean(port, &ports).unwrap_or(listing));
    None
}

fn ports_of(node: &BlockNode, side: PortSide) -> Vec<&str> {
    match side {
        PortSide::Output => node.outputs.iter().map(String::as_str).collect(),
        PortSide::Input => {
            let mut ports = node.action().inputs().to_vec();
            ports.extend(node.named_inputs.iter().map(String::as_str));
            ports
        }
    }
}

/// Warns of each wire that gets around a decision. A second wire into a port takes the place of the first, so the
/// block runs whatever was decided, unless a decision lies upstream of that wire too.
pub(super) fn warn_of_bypasses(flow: &Flow, problems: &mut FlowProblems) {
    let merging = flow.nodes.iter().enumerate().filter(|(_, node)| merges_wires(node));
    for (index, node) in merging.take(MAX_SEARCHES) {
        let Some(decided) = node.wires_in.iter().find(|wire| decides(&flow.nodes[wire.source.node])) else { continue };
        let mut to_same_port = node.wires_in.iter().filter(|wire| wire.port == decided.port);
        let Some(bypass) = to_same_port.find(|wire| !follows_a_decision(flow, wire.source.node)) else { continue };

        let block = flow.block(index);
        let decision = &flow.block(decided.source.node).id;
        let bypass = &flow.block(bypass.source.node).id;
        let message = format!(
            "The block `{}` runs whatever `{decision}` decides, since `{bypass}` is wired to the same port.",
            block.id
        );
        let remedy = format!("Remove that wire. Name the value of `{bypass}` with `as` instead.");
        problems.warning(block.line, message, remedy);
    }
}

fn merges_wires(node: &BlockNode) -> bool {
    node.wires_in.len() > 1 && !matches!(node.action(), BlockAction::Collect)
}

fn decides(node: &BlockNode) -> bool {
    matches!(node.action(), BlockAction::Choose { .. } | BlockAction::Approve { .. } | BlockAction::Assert(_))
}

/// Whether a block, or any block upstream of it, decides.
fn follows_a_decision(flow: &Flow, node: usize) -> bool {
    let upstream = reachable(node, |node| flow.nodes[node].sources());
    upstream.into_iter().any(|node| decides(&flow.nodes[node]))
}
