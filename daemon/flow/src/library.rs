//! A flow with all the flows that it calls, read once before it starts.

use std::collections::HashMap;
use std::sync::Arc;

use echolot_proto::workspace::Diagnostic;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::{Workspace, flow_file};

use crate::graph::{BlockAction, BlockNode};
use crate::{Flow, FlowDependency};

const MAX_NESTED_FLOWS: usize = 8;

/// A flow that is to run, and every flow that it calls directly or through others.
pub struct FlowLibrary {
    /// The main flow, and then each called flow once.
    pub flows: Vec<Arc<Flow>>,
    /// The called flows, by the name that a block has for each.
    called: HashMap<String, Arc<Flow>>,
    /// What is wrong in the flows' files, and in how they call one another.
    pub diagnostics: Vec<Diagnostic>,
}

/// The state of the walk along the calls from flow to flow.
struct CallWalk<'a> {
    workspace: &'a Workspace,
    /// The flows whose calls are being followed, the outermost first.
    callers: Vec<Arc<Flow>>,
    /// How deep flows nest below each file that has been followed to its end.
    depths: HashMap<String, usize>,
}

impl FlowLibrary {
    /// Reads all the flows that `main` calls.
    pub fn of(main: Flow, workspace: &Workspace) -> Self {
        let main = Arc::new(main);
        let mut library =
            Self { diagnostics: main.diagnostics.clone(), flows: vec![main.clone()], called: HashMap::new() };
        let mut walk = CallWalk { workspace, callers: Vec::new(), depths: HashMap::new() };
        library.follow_calls(&main, &mut walk);
        library
    }

    pub fn main(&self) -> &Flow {
        &self.flows[0]
    }

    /// Returns the flow that a block calls by this name.
    pub(crate) fn called(&self, name: &str) -> Result<&Flow> {
        let flow = self.called.get(name).ok_or_else(|| Error::internal("a flow was not read ahead"))?;
        Ok(flow)
    }

    /// Returns the flow that a block calls, or `None` for a block that calls no flow.
    pub(crate) fn called_by(&self, node: &BlockNode) -> Option<&Flow> {
        let BlockAction::Flow { flow, .. } = node.action() else { return None };
        self.called(flow).ok()
    }

    /// Reads the flows that `caller` calls, and returns how deep flows nest below it.
    fn follow_calls(&mut self, caller: &Arc<Flow>, walk: &mut CallWalk) -> usize {
        walk.callers.push(caller.clone());
        let mut deepest = 0;
        for (block, dependency) in caller.uses() {
            let FlowDependency::Flow(name) = dependency else { continue };
            match self.add_called(name, walk) {
                Ok(depth) => deepest = deepest.max(depth + 1),
                Err(error) => self.diagnostics.push(caller.problem_of_use(block, error)),
            }
        }
        walk.depths.insert(caller.file.clone(), deepest);
        walk.callers.pop();
        deepest
    }

    /// Adds the flow of this name, and returns how deep flows nest below it.
    fn add_called(&mut self, name: &str, walk: &mut CallWalk) -> Result<usize> {
        let file = flow_file(walk.workspace, name)?;
        let path = file.file();
        if let Some(first) = walk.callers.iter().position(|flow| flow.file == path) {
            let mut cycle: Vec<_> = walk.callers[first..].iter().map(|flow| flow.file.as_str()).collect();
            cycle.push(&path);
            let message = format!("The flow calls itself, in a cycle: {}.", cycle.join(" → "));
            return Err(Error::new(Code::InvalidFile, message).hint("To go round, use `repeat`, `for-each` or `poll`."));
        }
        let known_depth = walk.depths.get(&path).copied();
        if walk.callers.len() + known_depth.unwrap_or(0) > MAX_NESTED_FLOWS {
            return Err(Error::new(Code::Limit, format!("Flows nest more than {MAX_NESTED_FLOWS} deep."))
                .hint("Call them one after another instead."));
        }
        if let Some(depth) = known_depth
            && let Some(known) = self.flows.iter().find(|flow| flow.file == path)
        {
            self.called.insert(name.to_owned(), known.clone());
            return Ok(depth);
        }
        let flow = Arc::new(Flow::load(walk.workspace, &file)?);
        self.diagnostics.extend(flow.diagnostics.iter().cloned());
        self.called.insert(name.to_owned(), flow.clone());
        self.flows.push(flow.clone());
        Ok(self.follow_calls(&flow, walk))
    }
}
