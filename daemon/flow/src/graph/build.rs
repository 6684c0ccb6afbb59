//! Builds a flow's graph from its definition, one pass after another.

use std::collections::{HashMap, HashSet};

use echolot_proto::flow::{Block, Input};
use echolot_workspace::names::did_you_mean;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::action::{BlockAction, KINDS};
use super::node::{BlockNode, reachable};
use super::problems::FlowProblems;
use super::settings::{SettingsReader, is_name};
use super::{Flow, order, wires};
use crate::inputs::typed_default;
use crate::path::ValuePath;

/// Fills in the nodes and levels of a flow that has only its definition so far.
pub(super) fn build_graph(flow: &mut Flow, problems: &mut FlowProblems) {
    check_inputs(&flow.definition.inputs, problems);
    if flow.definition.blocks.is_empty() {
        problems.error(None, "The flow has no blocks.", "Add one under [[blocks]], with an `id` and a `kind`.");
    }
    for block in &flow.definition.blocks {
        flow.nodes.push(read_node(block, &flow.definition.inputs, problems));
    }
    wires::connect(flow, problems);
    wires::warn_of_bypasses(flow, problems);
    order::order_blocks(flow, problems);
    find_secret_paths(&mut flow.nodes);
    find_unique_names(&mut flow.nodes);
    find_round_local_names(&mut flow.nodes);
    find_inner_names(flow);
    for index in 0..flow.nodes.len() {
        flow.nodes[index].digest = digest_of(flow, index);
    }
}

fn check_inputs(inputs: &[Input], problems: &mut FlowProblems) {
    let mut seen = HashSet::new();
    for input in inputs.iter().filter(|input| !input.name.is_empty()) {
        let name = &input.name;
        if !is_name(name) || name == "run" || !seen.insert(name) {
            let remedy = "Give each input its own name, other than `run`, without dots, slashes or brackets.";
            problems.error(input.line, format!("An input cannot be called `{name}`."), remedy);
        }
        if let Some(Err(problem)) = typed_default(input) {
            problems.error(input.line, format!("The default of `{name}` {problem}."), "Change it, or the type.");
        }
    }
}

/// Reads a block's settings into a node, which has no wires yet.
fn read_node(block: &Block, flow_inputs: &[Input], problems: &mut FlowProblems) -> BlockNode {
    let mut settings = SettingsReader::of(block, problems);
    let Some(action) = BlockAction::read(&block.kind, &mut settings) else {
        if !block.kind.is_empty() {
            let message = format!("The block `{}` is of the unknown kind `{}`.", block.id, block.kind);
            let suggestion = did_you_mean(&block.kind, KINDS);
            let remedy = suggestion.unwrap_or_else(|| format!("Use one of: {}.", KINDS.join(", ")));
            problems.error(block.line, message, remedy);
        }
        return BlockNode::default();
    };
    let named_inputs = match action {
        BlockAction::Evaluate { .. } | BlockAction::Value(_) | BlockAction::Text(_) => {
            settings.names("inputs").unwrap_or_default()
        }
        _ => Vec::new(),
    };
    let name = settings.optional_name("as");
    settings.report_unknown();

    let outputs = action.outputs(flow_inputs);
    let mut seen = HashSet::new();
    // The ports of a `start` are the flow's inputs, whose names have been checked already.
    if !matches!(action, BlockAction::Start)
        && let Some(port) = outputs.iter().find(|port| !port.is_empty() && !seen.insert(*port))
    {
        problems.error(block.line, format!("The block `{}` has two ports `{port}`.", block.id), "Rename one.");
    }
    BlockNode { action: Some(action), name, named_inputs, outputs, ..BlockNode::default() }
}

/// Tells each block which parts of its result the flow will keep as secrets, since they must be secrets before a
/// response is stored.
fn find_secret_paths(nodes: &mut [BlockNode]) {
    let mut secret_paths = Vec::new();
    for (setter, node) in nodes.iter().enumerate() {
        let BlockAction::SetVariables(assignments) = node.action() else { continue };
        for assignment in assignments.iter().filter(|assignment| assignment.is_secret) {
            let ValuePath::Plain(steps) = &assignment.path else { continue };
            for origin in reachable(setter, |node| passed_on_from(&nodes[node])) {
                secret_paths.push((origin, steps.join(".")));
            }
        }
    }
    for (origin, path) in secret_paths {
        nodes[origin].secret_paths.push(path);
    }
}

/// Returns the blocks whose values this one passes on unchanged.
fn passed_on_from(node: &BlockNode) -> Vec<usize> {
    if node.action().passes_on() { node.sources() } else { Vec::new() }
}

fn find_unique_names(nodes: &mut [BlockNode]) {
    let mut counts = HashMap::<_, usize>::new();
    for node in nodes.iter() {
        *counts.entry(node.name.clone()).or_default() += 1;
    }
    for node in nodes {
        node.has_unique_name = counts[&node.name] == 1;
    }
}

fn find_round_local_names(nodes: &mut [BlockNode]) {
    let mut levels_by_name = HashMap::<_, HashSet<_>>::new();
    for node in nodes.iter() {
        levels_by_name.entry(node.name.clone()).or_default().insert(node.level);
    }
    for node in nodes.iter_mut().filter(|node| node.level > 0) {
        node.has_round_local_name = levels_by_name[&node.name].len() == 1 && !node.is_loop();
    }
}

/// Lists each round-local name at the inner loops around its block.
fn find_inner_names(flow: &mut Flow) {
    for index in 0..flow.nodes.len() {
        if !flow.nodes[index].has_round_local_name {
            continue;
        }
        let Some(name) = flow.nodes[index].name.clone() else { continue };
        let loops: Vec<_> = flow.with_loops(index).skip(1).collect();
        for around in loops {
            if flow.nodes[around].level > 0 {
                flow.nodes[around].inner_names.push(name.clone());
            }
        }
    }
}

/// Returns a block's digest. Journals store it, so what goes into it must never change.
fn digest_of(flow: &Flow, index: usize) -> String {
    let block = flow.block(index);
    let mut wires = Vec::new();
    for wire in &flow.nodes[index].wires_in {
        wires.push(json!([wire.port, flow.block(wire.source.node).id, wire.source.port]));
    }
    let mut described = json!([block.kind, block.paused, block.settings, wires]);
    described.sort_all_objects();
    hex::encode(&Sha256::digest(described.to_string())[..6])
}
