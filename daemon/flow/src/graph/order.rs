//! Finds which loop each block is in, and what it waits for.
//!
//! All that a loop's `item` or `index` leads to is its body, up to a `collect`. To the blocks around it, a loop and its
//! body are one block.

use std::collections::HashSet;

use super::Flow;
use super::action::BlockAction;
use super::node::{BlockNode, FlowLevel, reachable};
use super::problems::FlowProblems;

const MAX_NESTED_LOOPS: usize = 8;

/// For each block, the blocks that must come after it.
type Successors = Vec<Vec<usize>>;

/// Gives each block of a wired flow its level and its followers, and reports cycles.
pub(super) fn order_blocks(flow: &mut Flow, problems: &mut FlowProblems) {
    flow.levels.push(FlowLevel::default());
    let by_wires: Successors = flow.nodes.iter().map(BlockNode::targets).collect();
    let Some(sorted) = sort_topologically(flow, &by_wires, problems) else { return };
    for node in sorted {
        if !place_in_level(flow, node, problems) {
            return;
        }
    }

    let mut by_until: Successors = vec![Vec::new(); flow.nodes.len()];
    for node in 0..flow.nodes.len() {
        let level = &mut flow.levels[flow.nodes[node].level];
        flow.nodes[node].index_in_level = level.nodes.len();
        level.nodes.push(node);
        wait_for_wires(flow, node, &mut by_until);
    }

    let mut successors = Successors::new();
    for (node, waiting_until) in flow.nodes.iter().zip(by_until) {
        successors.push([node.followers.clone(), waiting_until].concat());
    }
    if sort_topologically(flow, &successors, problems).is_some() {
        order_getters_after_setters(flow, successors);
    }
}

/// Puts a block into the innermost level of its sources, which have been placed before. Returns false after reporting
/// why that cannot be done.
fn place_in_level(flow: &mut Flow, node: usize, problems: &mut FlowProblems) -> bool {
    let id = flow.block(node).id.clone();
    let line = flow.block(node).line;
    let source_levels: Vec<_> = flow.nodes[node].wires_in.iter().map(|wire| flow.level_of(&wire.source)).collect();
    let level = source_levels.iter().copied().max_by_key(|level| flow.levels[*level].depth).unwrap_or(0);
    if !source_levels.iter().all(|outer| is_within(flow, level, *outer)) {
        let message = format!("The block `{id}` takes values from two loops, of which neither is in the other.");
        problems.error(line, message, "End one of them with a `collect` first.");
        return false;
    }
    flow.nodes[node].level = level;

    if flow.nodes[node].is_loop() {
        let depth = flow.levels[level].depth;
        if depth == MAX_NESTED_LOOPS {
            let message = format!("At the block `{id}`, loops nest more than {MAX_NESTED_LOOPS} deep.");
            problems.error(line, message, "To run one loop after another, wire it from `done`.");
            return false;
        }
        flow.nodes[node].body = Some(flow.levels.len());
        flow.levels.push(FlowLevel { owner: Some(node), depth: depth + 1, ..FlowLevel::default() });
    } else if matches!(flow.nodes[node].action(), BlockAction::Collect)
        && let Some(owner) = flow.levels[level].owner
    {
        flow.nodes[node].level = flow.nodes[owner].level;
        flow.nodes[node].body = Some(level);
        flow.levels[level].collects.push(node);
    }
    true
}

/// Whether `level` is `outer`, or lies inside it.
fn is_within(flow: &Flow, mut level: usize, outer: usize) -> bool {
    while level != outer {
        let Some(owner) = flow.levels[level].owner else { return false };
        level = flow.nodes[owner].level;
    }
    true
}

/// Makes a block wait for the sources of its wires. For a source outside the block's loop, that loop waits instead.
///
/// A `show-and-wait` starts without its `until`, so such a wire only goes into `by_until`.
fn wait_for_wires(flow: &mut Flow, node: usize, by_until: &mut Successors) {
    let closed_loop = match (flow.nodes[node].action(), flow.nodes[node].body) {
        (BlockAction::Collect, Some(body)) => flow.levels[body].owner,
        _ => None,
    };
    if let Some(closed_loop) = closed_loop {
        add_follower(flow, closed_loop, node);
    }
    for wire in flow.nodes[node].wires_in.clone() {
        let source = &wire.source;
        if flow.nodes[source.node].is_of_round(&source.port) {
            continue;
        }
        let level = flow.level_of(source);
        let waiter = flow.with_loops(closed_loop.unwrap_or(node)).find(|around| flow.nodes[*around].level == level);
        let Some(waiter) = waiter else { continue };
        let is_until = wire.port == "until" && matches!(flow.nodes[node].action(), BlockAction::ShowAndWait { .. });
        if is_until && waiter == node {
            by_until[source.node].push(node);
        } else {
            add_follower(flow, source.node, waiter);
        }
    }
}

fn add_follower(flow: &mut Flow, node: usize, follower: usize) {
    flow.nodes[node].followers.push(follower);
    flow.nodes[follower].awaited += 1;
}

/// Makes each `get-variable` without a wire wait for the blocks that set its variable, unless they wait for it.
fn order_getters_after_setters(flow: &mut Flow, mut successors: Successors) {
    for getter in 0..flow.nodes.len() {
        let BlockAction::GetVariable(name) = flow.nodes[getter].action() else { continue };
        if !flow.nodes[getter].wires_in.is_empty() {
            continue;
        }
        let setters = outermost_setters(flow, name);
        let later = reachable(getter, |node| successors[node].clone());
        for setter in setters {
            if !later.contains(&setter) {
                add_follower(flow, setter, getter);
                successors[setter].push(getter);
            }
        }
    }
}

/// Returns each block that sets a variable, or the outermost loop around it.
fn outermost_setters(flow: &Flow, variable: &str) -> Vec<usize> {
    let mut setters = Vec::new();
    for (index, node) in flow.nodes.iter().enumerate() {
        if let BlockAction::SetVariables(assignments) = node.action()
            && assignments.iter().any(|assignment| assignment.name == variable)
        {
            setters.push(flow.with_loops(index).last().unwrap_or(index));
        }
    }
    setters
}

/// Returns the blocks so that each comes after all that lead to it, or `None` after reporting the cycles.
fn sort_topologically(flow: &Flow, successors: &Successors, problems: &mut FlowProblems) -> Option<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, next_nodes) in successors.iter().enumerate() {
        for &next in next_nodes {
            predecessors[next].push(node);
        }
    }
    let mut awaited: Vec<_> = predecessors.iter().map(Vec::len).collect();
    let mut sorted: Vec<_> = (0..successors.len()).filter(|node| awaited[*node] == 0).collect();
    let mut visited = 0;
    while let Some(&node) = sorted.get(visited) {
        visited += 1;
        for &next in &successors[node] {
            awaited[next] -= 1;
            if awaited[next] == 0 {
                sorted.push(next);
            }
        }
    }
    if sorted.len() < successors.len() {
        report_cycles(flow, &predecessors, &awaited, problems);
        return None;
    }
    Some(sorted)
}

/// Reports the cycles among the blocks that sorting has left waiting. Each of those waits for another one that is
/// left, so going back from any of them ends in a cycle.
fn report_cycles(flow: &Flow, predecessors: &[Vec<usize>], awaited: &[usize], problems: &mut FlowProblems) {
    let is_left = |node: &usize| awaited[*node] > 0;
    let step_back = |node: &usize| predecessors[*node].iter().copied().find(is_left);
    let mut seen = HashSet::new();
    for start in (0..awaited.len()).filter(is_left) {
        let way_back = std::iter::successors(Some(start), step_back);
        let trail: Vec<_> = way_back.take_while(|node| seen.insert(*node)).collect();
        let Some(repeated) = trail.last().and_then(step_back) else { continue };
        // A trail that runs into an earlier trail has found no new cycle.
        let Some(first) = trail.iter().position(|node| *node == repeated) else { continue };

        let mut cycle = trail[first..].to_vec();
        cycle.push(repeated);
        let ids: Vec<_> = cycle.iter().rev().take(20).map(|node| flow.block(*node).id.as_str()).collect();
        let message = format!("The wires form a cycle: {}.", ids.join(" → "));
        let remedy = "To go round, use `repeat`, `for-each` or `poll`. What follows a loop cannot lead into it.";
        problems.error(flow.block(repeated).line, message, remedy);
    }
}
