//! Holds the values on the wires during one pass through a level of a flow.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use echolot_proto::lock;
use serde_json::{Map, Value};
use tokio::sync::Notify;

use super::block_end::PortValues;
use super::instance::FlowInstance;
use crate::Lane;
use crate::graph::{BlockAction, WireEnd};

/// One pass through a level: the flow's own blocks, or a round of a loop.
pub(super) struct LevelFrame<'a> {
    pub instance: &'a FlowInstance<'a>,
    /// For a round, the frame in which its loop runs.
    around: Option<&'a LevelFrame<'a>>,
    /// What the keys of this frame's block runs start with, such as `each[2]/`.
    pub within: String,
    pub level: usize,
    /// For a round, the loop's `item` and `index`.
    round_ports: PortValues,
    /// The ports of each block of the level, once it has ended. A block that is skipped ends with none.
    block_ports: Vec<OnceLock<PortValues>>,
    block_ended: Notify,
    /// The lanes with which the blocks ended that a `show-and-wait` waits for, since it starts without them.
    awaited_lanes: Mutex<HashMap<usize, Lane>>,
    /// The loop's own names, and the results of this level that have a unique name. `None` stands for a block that this
    /// round has skipped, so that an earlier round's result does not show.
    pub names: Mutex<HashMap<String, Option<Arc<Value>>>>,
    /// What the loops of this level have gathered, by the index of each `collect`.
    pub collected: Mutex<HashMap<usize, Vec<Value>>>,
}

/// What a wire carries at one moment.
enum WireState {
    /// The wire's source has not ended yet.
    Waiting,
    /// The source was skipped, or has left by another port.
    Empty,
    Carrying(Arc<Value>),
}

impl WireState {
    fn into_value(self) -> Option<Arc<Value>> {
        match self {
            Self::Carrying(value) => Some(value),
            Self::Waiting | Self::Empty => None,
        }
    }
}

impl<'a> LevelFrame<'a> {
    pub fn new(
        instance: &'a FlowInstance<'a>,
        around: Option<&'a LevelFrame<'a>>,
        level: usize,
        within: String,
        round_ports: PortValues,
    ) -> Self {
        Self {
            instance,
            around,
            within,
            level,
            round_ports,
            block_ports: instance.flow.levels[level].nodes.iter().map(|_| OnceLock::new()).collect(),
            block_ended: Notify::new(),
            awaited_lanes: Mutex::default(),
            names: Mutex::default(),
            collected: Mutex::default(),
        }
    }

    /// Returns this frame, and then each frame of the same flow around it.
    pub fn outwards(&self) -> impl Iterator<Item = &LevelFrame<'a>> {
        std::iter::successors(Some(self), |frame| frame.around)
    }

    /// Returns the value that a block starts with, or `None` if it is skipped because it is paused or a wired input
    /// has no value.
    pub fn incoming(&self, index: usize) -> Option<Arc<Value>> {
        if self.instance.flow.block(index).paused {
            return None;
        }
        let node = &self.instance.flow.nodes[index];
        match node.action() {
            BlockAction::Start => return Some(self.instance.inputs.clone()),
            BlockAction::Collect if node.body.is_some() => {
                let list = lock(&self.collected).remove(&index)?;
                return Some(Arc::new(list.into()));
            }
            BlockAction::Collect => {
                return Some(Arc::new(self.values_at(index, "item").map(Arc::unwrap_or_clone).collect()));
            }
            _ => {}
        }
        let main_value = self.input_at(index, node.action().inputs().first()?)?;
        if !node.named_inputs.iter().any(|name| self.is_wired(index, name) && name != "value") {
            return Some(main_value);
        }
        let mut by_port = Map::new();
        for port in &node.named_inputs {
            by_port.insert(port.clone(), Arc::unwrap_or_clone(self.input_at(index, port)?));
        }
        Some(Arc::new(by_port.into()))
    }

    /// Returns the first value that has arrived at an input port, or null for a port without a wire.
    fn input_at(&self, node: usize, port: &str) -> Option<Arc<Value>> {
        if self.is_wired(node, port) { self.values_at(node, port).next() } else { Some(Arc::default()) }
    }

    /// Puts the ports that a block left by on its wires, and wakes the blocks that are waiting for a value.
    pub fn end_block(&self, index: usize, ports: PortValues, lane: &Lane) {
        let nodes = &self.instance.flow.nodes;
        let node = &nodes[index];
        if node.wires_out.iter().any(|wire| matches!(nodes[wire.target].action(), BlockAction::ShowAndWait { .. })) {
            lock(&self.awaited_lanes).insert(index, lane.clone());
        }
        let _ = self.block_ports[node.index_in_level].set(ports);
        self.block_ended.notify_waiters();
    }

    /// Whether a wire leads to an input port of a block.
    pub fn is_wired(&self, node: usize, port: &str) -> bool {
        self.sources_of(node, port).next().is_some()
    }

    /// Returns the values that have arrived at an input port, in the order of its wires.
    pub fn values_at(&self, node: usize, port: &str) -> impl Iterator<Item = Arc<Value>> {
        self.sources_of(node, port).filter_map(|source| self.state_of(source).into_value())
    }

    /// Waits for a value at an input port. Returns `None` once it is known that none will come.
    pub async fn wait_for(&self, node: usize, port: &str) -> Option<Arc<Value>> {
        loop {
            let block_ended = self.block_ended.notified();
            if let Some(value) = self.values_at(node, port).next() {
                return Some(value);
            }
            if !self.sources_of(node, port).any(|source| matches!(self.state_of(source), WireState::Waiting)) {
                return None;
            }
            block_ended.await;
        }
    }

    /// Returns the lane that reaches a `show-and-wait` by `until`. A reused block has not waited for it, so this does.
    pub async fn lane_of_until(&self, node: usize) -> Lane {
        self.wait_for(node, "until").await;
        let Some(source) = self.sources_of(node, "until").find(|source| self.has_value(source)) else {
            return Lane::default();
        };
        lock(&self.awaited_lanes).get(&source.node).cloned().unwrap_or_default()
    }

    /// Whether a block's value left another block by `fail`, and has only been passed on since.
    pub fn is_fed_a_failure(&self, mut node: usize) -> bool {
        while let Some(source) = self.source_of_incoming(node) {
            if !self.instance.flow.nodes[source.node].action().passes_on() {
                return source.port == "fail";
            }
            node = source.node;
        }
        false
    }

    /// Returns the port that a block's value came from, if that names the value: an input, a field, or a loop's `item`
    /// or `index`.
    pub fn name_of_incoming(&self, node: usize) -> Option<&str> {
        let source = self.source_of_incoming(node)?;
        let from = &self.instance.flow.nodes[source.node];
        let has_named_ports =
            matches!(from.action(), BlockAction::Start | BlockAction::Ask { .. } | BlockAction::Select(_));
        (has_named_ports || from.is_of_round(&source.port)).then_some(&source.port)
    }

    /// Returns the output port that a block's value came from.
    fn source_of_incoming(&self, node: usize) -> Option<&'a WireEnd> {
        let mut sources = self.instance.flow.nodes[node].wires_in.iter().map(|wire| &wire.source);
        sources.find(|source| self.has_value(source))
    }

    /// Returns the output ports that are wired to an input port.
    fn sources_of(&self, node: usize, port: &str) -> impl Iterator<Item = &'a WireEnd> {
        let wires = self.instance.flow.nodes[node].wires_in.iter();
        wires.filter(move |wire| wire.port == port).map(|wire| &wire.source)
    }

    fn has_value(&self, source: &WireEnd) -> bool {
        matches!(self.state_of(source), WireState::Carrying(_))
    }

    fn state_of(&self, source: &WireEnd) -> WireState {
        let Some(ports) = self.ports_beside(source) else { return WireState::Waiting };
        match ports.iter().find(|(port, _)| *port == source.port) {
            Some((_, value)) => WireState::Carrying(value.clone()),
            None => WireState::Empty,
        }
    }

    /// Returns the ports among which `source` has its value, if it has one. They are `None` until its block has ended.
    fn ports_beside(&self, source: &WireEnd) -> Option<&PortValues> {
        let node = &self.instance.flow.nodes[source.node];
        let level = self.instance.flow.level_of(source);
        let frame = self.outwards().find(|frame| frame.level == level)?;
        if node.is_of_round(&source.port) {
            Some(&frame.round_ports)
        } else {
            frame.block_ports[node.index_in_level].get()
        }
    }
}
