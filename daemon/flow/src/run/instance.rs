//! One call of a flow, and how it ends.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use echolot_proto::{Code, Error, lock};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::Flow;
use crate::graph::BlockAction;
use crate::inputs::ensure_fit;

/// One call of a flow: that of the run itself, or a nested one.
pub(super) struct FlowInstance<'a> {
    pub flow: &'a Flow,
    pub inputs: Arc<Value>,
    /// Cancelled at the first failure. What is being sent then may end, and nothing new begins.
    pub halt: CancellationToken,
    failure: OnceLock<FlowFailure>,
    /// Each value that has reached an `output` block, after that block's index.
    pub outputs: Mutex<Vec<(usize, Arc<Value>)>>,
}

/// Why a flow failed.
#[derive(Clone)]
pub(super) struct FlowFailure {
    /// The key of the block run that failed, or `None` if the flow as a whole did.
    pub block: Option<String>,
    pub error: Error,
}

impl<'a> FlowInstance<'a> {
    pub fn new(flow: &'a Flow, inputs: Map<String, Value>, halt: CancellationToken) -> Self {
        Self { flow, inputs: Arc::new(inputs.into()), halt, failure: OnceLock::new(), outputs: Mutex::default() }
    }

    /// Halts the flow. Only its first failure is kept.
    pub fn fail(&self, failure: FlowFailure) {
        let _ = self.failure.set(failure);
        self.halt.cancel();
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    pub fn failure(&self) -> Option<FlowFailure> {
        self.failure.get().cloned()
    }

    /// Returns the output of a flow whose blocks have all ended, checked against what it says that it returns.
    pub fn finish(&self) -> Result<Value, FlowFailure> {
        if let Some(failure) = self.failure() {
            return Err(failure);
        }
        let output = self.take_output();
        if let Some(schema) = &self.flow.definition.returns
            && let Err(problem) = ensure_fit(schema, &output)
        {
            let error = Error::new(Code::Unfit, format!("The flow's output {problem}."))
                .hint("Change the flow, or what it says that it returns.");
            return Err(FlowFailure { block: None, error });
        }
        Ok(output)
    }

    /// Makes one value of what reached the `output` blocks. A block in a loop gives a list, and several blocks give an
    /// object by their ids.
    fn take_output(&self) -> Value {
        let nodes = &self.flow.nodes;
        let mut values_by_node = BTreeMap::<usize, Vec<Value>>::new();
        let is_output = |node: &usize| matches!(nodes[*node].action(), BlockAction::Output { .. });
        let output_nodes: Vec<_> = (0..nodes.len()).filter(is_output).collect();
        // The only `output` of a flow gives an empty list if it is in a loop that had no round.
        if let [only] = output_nodes[..] {
            values_by_node.insert(only, Vec::new());
        }
        for (node, value) in std::mem::take(&mut *lock(&self.outputs)) {
            values_by_node.entry(node).or_default().push(Arc::unwrap_or_clone(value));
        }

        let mut by_id = Map::new();
        for (node, mut values) in values_by_node {
            let value = if nodes[node].level > 0 { values.into() } else { values.pop().unwrap_or_default() };
            by_id.insert(self.flow.block(node).id.clone(), value);
        }
        if by_id.len() > 1 { by_id.into() } else { by_id.into_values().next().unwrap_or_default() }
    }
}

impl FlowFailure {
    /// Returns the error with a message that names the block.
    pub fn to_error(&self) -> Error {
        let Some(block) = &self.block else { return self.error.clone() };
        let verb = if self.error.code == Code::Cancelled { "did not finish" } else { "failed" };
        Error { message: format!("The block `{block}` {verb}. {}", self.error.message), ..self.error.clone() }
    }
}
