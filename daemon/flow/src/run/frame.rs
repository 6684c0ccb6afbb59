//! Starts each block once all that it waits for has run or is known not to.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use echolot_proto::{Code, Error};
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use serde_json::{Map, Value};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{Run, lock};
use crate::graph::{Action, Source};
use crate::inputs::fit;
use crate::{Flow, Lane};

pub(super) type Ports = Vec<(String, Arc<Value>)>;

/// One call of a flow: the run itself, or a nested one.
pub(super) struct Instance<'a> {
    pub flow: &'a Flow,
    pub inputs: Arc<Value>,
    /// Set at the first failure. What is being sent then may end, and nothing new begins.
    pub halt: CancellationToken,
    failure: OnceLock<Failure>,
    /// What reached each `output` block.
    pub ends: Mutex<Vec<(usize, Arc<Value>)>>,
}

/// One pass through a level: the flow's own blocks, or a round of a loop.
pub(super) struct Frame<'a> {
    pub instance: &'a Instance<'a>,
    pub around: Option<&'a Frame<'a>>,
    pub within: String,
    level: usize,
    /// The loop's `item` and `index`.
    round: Ports,
    /// No port for a block that will not run.
    slots: Vec<OnceLock<Ports>>,
    settled: Notify,
    /// The lanes with which the blocks ended that a `show-and-wait` waits for. It starts without them.
    awaited_lanes: Mutex<HashMap<usize, Lane>>,
    /// The loop's own names, and the results of this level that have a unique name. `None` stands for a block that this
    /// round has skipped, so that an earlier round's result does not show.
    pub names: Mutex<HashMap<String, Option<Arc<Value>>>>,
    /// What the loops of this level have gathered for each `collect`.
    pub gathered: Mutex<HashMap<usize, Vec<Value>>>,
}

#[derive(Clone)]
pub(super) struct Failure {
    pub block: Option<String>,
    pub error: Error,
}

impl Failure {
    pub fn named(&self) -> Error {
        let verb = if self.error.code == Code::Cancelled { "did not finish" } else { "failed" };
        let message = self.block.as_ref().map(|block| format!("The block `{block}` {verb}. {}", self.error.message));
        Error { message: message.unwrap_or_else(|| self.error.message.clone()), ..self.error.clone() }
    }
}

impl<'a> Instance<'a> {
    pub fn new(flow: &'a Flow, inputs: Map<String, Value>, halt: CancellationToken) -> Self {
        Self { flow, inputs: Arc::new(inputs.into()), halt, failure: OnceLock::new(), ends: Mutex::default() }
    }

    pub fn fail(&self, failure: Failure) {
        let _ = self.failure.set(failure);
        self.halt.cancel();
    }

    pub fn failure(&self) -> Option<Failure> {
        self.failure.get().cloned()
    }

    fn outcome(&self) -> Result<Value, Failure> {
        self.failure().map_or(Ok(()), Err)?;
        let output = self.output();
        match self.flow.definition.returns.as_ref().map(|schema| fit(schema, &output)) {
            Some(Err(problem)) => {
                let error = Error::new(Code::Unfit, format!("The flow's output {problem}."));
                Err(Failure { block: None, error: error.hint("Change the flow, or what it says that it returns.") })
            }
            _ => Ok(output),
        }
    }

    /// A block in a loop gives a list, and several blocks give an object by their ids.
    fn output(&self) -> Value {
        let mut by_block = BTreeMap::<_, Vec<_>>::new();
        let nodes = &self.flow.nodes;
        let outputs: Vec<_> =
            (0..nodes.len()).filter(|it| matches!(nodes[*it].action(), Action::Output { .. })).collect();
        if let [only] = outputs[..] {
            by_block.insert(only, Vec::new());
        }
        for (node, value) in std::mem::take(&mut *lock(&self.ends)) {
            by_block.entry(node).or_default().push(Arc::unwrap_or_clone(value));
        }
        let one = |(node, mut values): (usize, Vec<Value>)| {
            (
                self.flow.block(node).id.clone(),
                if nodes[node].level > 0 { values.into() } else { values.pop().unwrap_or_default() },
            )
        };
        let all: Map<_, _> = by_block.into_iter().map(one).collect();
        if all.len() > 1 { all.into() } else { all.into_iter().next().map_or(Value::Null, |(_, only)| only) }
    }
}

impl<'a> Frame<'a> {
    pub fn new(
        instance: &'a Instance<'a>,
        around: Option<&'a Frame<'a>>,
        level: usize,
        within: String,
        round: Ports,
    ) -> Self {
        let slots = instance.flow.levels[level].nodes.iter().map(|_| OnceLock::new()).collect();
        Self {
            instance,
            around,
            within,
            level,
            round,
            slots,
            settled: Notify::new(),
            awaited_lanes: Mutex::default(),
            names: Mutex::default(),
            gathered: Mutex::default(),
        }
    }

    pub fn outwards(&self) -> impl Iterator<Item = &Frame<'a>> {
        std::iter::successors(Some(self), |frame| frame.around)
    }

    /// The outer `None` while the source may still give a value.
    fn at(&self, source: &Source) -> Option<Option<Arc<Value>>> {
        let (flow, node) = (self.instance.flow, &self.instance.flow.nodes[source.node]);
        let frame = self.outwards().find(|frame| frame.level == flow.level_of(source))?;
        let ports = if node.is_of_round(&source.port) { &frame.round } else { frame.slots[node.slot].get()? };
        Some(ports.iter().find(|(port, _)| *port == source.port).map(|(_, value)| value.clone()))
    }

    fn wires_to(&self, node: usize, port: &str) -> impl Iterator<Item = Option<Option<Arc<Value>>>> {
        let wires = self.instance.flow.nodes[node].wires_in.iter().filter(move |(to, _)| to == port);
        wires.map(|(_, source)| self.at(source))
    }

    pub fn is_wired(&self, node: usize, port: &str) -> bool {
        self.wires_to(node, port).next().is_some()
    }

    pub fn values_at(&self, node: usize, port: &str) -> impl Iterator<Item = Arc<Value>> {
        self.wires_to(node, port).flatten().flatten()
    }

    /// The wire that a block's value came by.
    fn source_of_incoming(&self, node: usize) -> Option<&'a Source> {
        let mut sources = self.instance.flow.nodes[node].wires_in.iter().map(|(_, source)| source);
        sources.find(|source| matches!(self.at(source), Some(Some(_))))
    }

    /// Whether a block's value left another block by `fail`, and has only been passed on since.
    pub fn is_fed_a_failure(&self, node: usize) -> bool {
        let passes_on = |source: &&Source| self.instance.flow.nodes[source.node].action().passes_on();
        let earlier = |source: &&Source| self.source_of_incoming(source.node);
        let origin = std::iter::successors(self.source_of_incoming(node), earlier).find(|source| !passes_on(source));
        origin.is_some_and(|source| source.port == "fail")
    }

    /// The port that a block's value came from, if that names it: an input, a field, or a loop's `item` or `index`.
    pub fn name_of_incoming(&self, node: usize) -> Option<&str> {
        let nodes = &self.instance.flow.nodes;
        let source = self.source_of_incoming(node)?;
        let from = &nodes[source.node];
        let has_named_ports = matches!(from.action(), Action::Start | Action::Ask { .. } | Action::Select(_));
        (has_named_ports || from.is_of_round(&source.port)).then_some(&source.port)
    }

    /// `None` once it is known that no value will come.
    pub async fn wait_for(&self, node: usize, port: &str) -> Option<Arc<Value>> {
        loop {
            let settled = self.settled.notified();
            let value = self.values_at(node, port).next();
            if value.is_some() || self.wires_to(node, port).all(|wire| wire.is_some()) {
                return value;
            }
            settled.await;
        }
    }

    /// The lane that reaches a `show-and-wait` by `until`. It waits for that, as a block that is reused has not.
    pub async fn lane_of_until(&self, node: usize) -> Lane {
        self.wait_for(node, "until").await;
        let wires = self.instance.flow.nodes[node].wires_in.iter();
        let mut arrived = wires.filter(|(port, source)| port == "until" && matches!(self.at(source), Some(Some(_))));
        arrived.next().and_then(|(_, source)| lock(&self.awaited_lanes).get(&source.node).cloned()).unwrap_or_default()
    }

    fn settle(&self, node: usize, ports: Ports, lane: &Lane) {
        let nodes = &self.instance.flow.nodes;
        if nodes[node].wires_out.iter().any(|(_, to)| matches!(nodes[*to].action(), Action::ShowAndWait { .. })) {
            lock(&self.awaited_lanes).insert(node, lane.clone());
        }
        let _ = self.slots[nodes[node].slot].set(ports);
        self.settled.notify_waiters();
    }

    /// `None` if the block does not run, since a wired input has no value. Of several wires, the first counts.
    fn incoming(&self, index: usize) -> Option<Arc<Value>> {
        let node = &self.instance.flow.nodes[index];
        match node.action() {
            _ if self.instance.flow.block(index).paused => return None,
            Action::Start => return Some(self.instance.inputs.clone()),
            Action::Collect if node.body.is_some() => {
                return lock(&self.gathered).remove(&index).map(|it| Arc::new(it.into()));
            }
            Action::Collect => {
                return Some(Arc::new(self.values_at(index, "item").map(Arc::unwrap_or_clone).collect()));
            }
            _ => {}
        }
        let at = |port: &str| {
            if self.is_wired(index, port) { self.values_at(index, port).next() } else { Some(Arc::default()) }
        };
        let main = at(node.action().inputs().first()?)?;
        if !node.named_inputs.iter().any(|name| self.is_wired(index, name) && name != "value") {
            return Some(main);
        }
        let named = node.named_inputs.iter().map(|name| Some((name.clone(), Arc::unwrap_or_clone(at(name)?))));
        named.collect::<Option<Map<_, _>>>().map(|all| Arc::new(all.into()))
    }
}

impl Run<'_> {
    /// Also returns the lanes of all its blocks, joined.
    pub(super) async fn run_flow(
        &self,
        instance: &Instance<'_>,
        within: String,
        lane: Lane,
    ) -> (Result<Value, Failure>, Lane) {
        let lane = self.run_frame(&Frame::new(instance, None, 0, within, Ports::new()), lane).await;
        (instance.outcome(), lane)
    }

    /// Returns the lanes of all its blocks, joined. A failure goes to the frame's instance.
    pub(super) fn run_frame<'f>(&'f self, frame: &'f Frame<'f>, first_lane: Lane) -> BoxFuture<'f, Lane> {
        let nodes = &frame.instance.flow.nodes;
        let own = &frame.instance.flow.levels[frame.level].nodes;
        let mut awaited: Vec<_> = own.iter().map(|node| nodes[*node].awaited).collect();
        // Lanes are kept by the block that they come from, so that timing has no part in the order of a join.
        let mut arrived_lanes = vec![BTreeMap::new(); own.len()];
        let mut last_lanes = BTreeMap::new();
        let start = move |node: usize, lane: Lane| async move {
            lock(&frame.names).extend(nodes[node].inner_names.iter().map(|name| (name.clone(), None)));
            let (ports, lane) = match frame.incoming(node).filter(|_| frame.instance.failure.get().is_none()) {
                Some(value) => Box::pin(self.run_block(frame, node, value, lane)).await,
                None => (Ports::new(), lane),
            };
            if let Some(name) = nodes[node].name.as_ref().filter(|_| ports.is_empty() && nodes[node].has_rounds_name) {
                lock(&frame.names).entry(name.clone()).or_default();
            }
            (node, ports, lane)
        };
        let first_nodes = own.iter().copied().filter(|node| nodes[*node].awaited == 0);
        let mut running: FuturesUnordered<_> = first_nodes.map(|node| start(node, first_lane.clone())).collect();
        async move {
            while let Some((node, ports, lane)) = running.next().await {
                frame.settle(node, ports, &lane);
                for &follower in &nodes[node].followers {
                    let slot = nodes[follower].slot;
                    arrived_lanes[slot].insert(node, lane.clone());
                    awaited[slot] -= 1;
                    if awaited[slot] == 0 {
                        let lanes = std::mem::take(&mut arrived_lanes[slot]);
                        running.push(start(follower, Lane::joined(lanes.into_values())));
                    }
                }
                if nodes[node].followers.is_empty() {
                    last_lanes.insert(node, lane);
                }
            }
            Lane::joined([first_lane].into_iter().chain(last_lanes.into_values()))
        }
        .boxed()
    }
}
