//! Starts each block once all that it waits for has run or is known not to.

use std::collections::BTreeMap;

use echolot_proto::lock;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;

use super::block_end::PortValues;
use super::frame::LevelFrame;
use super::instance::{FlowFailure, FlowInstance};
use super::{ActiveRun, record};
use crate::Lane;

/// A block that has run or was skipped.
struct SettledBlock {
    node: usize,
    ports: PortValues,
    /// The lane that the blocks after it inherit.
    lane: Lane,
}

impl ActiveRun<'_> {
    /// Runs one call of a flow. Returns its output, and the lanes of all its blocks joined.
    pub(super) async fn run_flow(
        &self,
        instance: &FlowInstance<'_>,
        within: String,
        lane: Lane,
    ) -> (Result<Value, FlowFailure>, Lane) {
        let frame = LevelFrame::new(instance, None, 0, within, PortValues::new());
        let lane = self.run_frame(&frame, lane).await;
        (instance.finish(), lane)
    }

    /// Runs the blocks of a frame, and returns their lanes joined. A failure goes to the frame's instance.
    ///
    /// The future is boxed because it recurses: a loop or a nested flow among the blocks runs frames of its own.
    pub(super) fn run_frame<'f>(&'f self, frame: &'f LevelFrame<'f>, first_lane: Lane) -> BoxFuture<'f, Lane> {
        run_blocks(self, frame, first_lane).boxed()
    }
}

async fn run_blocks(run: &ActiveRun<'_>, frame: &LevelFrame<'_>, first_lane: Lane) -> Lane {
    let nodes = &frame.instance.flow.nodes;
    let level_nodes = &frame.instance.flow.levels[frame.level].nodes;
    let mut awaited = Vec::with_capacity(level_nodes.len());
    let mut running = FuturesUnordered::new();
    for &node in level_nodes {
        awaited.push(nodes[node].awaited);
        if nodes[node].awaited == 0 {
            running.push(run_or_skip(run, frame, node, first_lane.clone()));
        }
    }

    // Lanes are kept by the block that they come from, so that timing has no part in the order of a join.
    let mut arrived_lanes = vec![BTreeMap::new(); level_nodes.len()];
    let mut last_lanes = BTreeMap::new();
    while let Some(SettledBlock { node, ports, lane }) = running.next().await {
        frame.end_block(node, ports, &lane);
        for &follower in &nodes[node].followers {
            let position = nodes[follower].index_in_level;
            arrived_lanes[position].insert(node, lane.clone());
            awaited[position] -= 1;
            if awaited[position] == 0 {
                let lanes = std::mem::take(&mut arrived_lanes[position]);
                running.push(run_or_skip(run, frame, follower, Lane::joined(lanes.into_values())));
            }
        }
        if nodes[node].followers.is_empty() {
            last_lanes.insert(node, lane);
        }
    }
    Lane::joined([first_lane].into_iter().chain(last_lanes.into_values()))
}

/// Runs a block, unless no value has reached it or its flow has failed.
async fn run_or_skip(run: &ActiveRun<'_>, frame: &LevelFrame<'_>, index: usize, lane: Lane) -> SettledBlock {
    let node = &frame.instance.flow.nodes[index];
    // Until an inner loop gives its names in this round, those of an earlier round must not show.
    for name in &node.inner_names {
        lock(&frame.names).insert(name.clone(), None);
    }
    let (ports, lane) = match frame.incoming(index) {
        Some(value) if !frame.instance.has_failed() => {
            Box::pin(record::run_block(run, frame, index, value, lane)).await
        }
        _ => (PortValues::new(), lane),
    };
    if let Some(name) = &node.name
        && node.has_round_local_name
        && ports.is_empty()
    {
        lock(&frame.names).entry(name.clone()).or_default();
    }
    SettledBlock { node: index, ports, lane }
}
