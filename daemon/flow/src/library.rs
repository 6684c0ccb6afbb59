//! A flow with all the flows that it calls, read once before it starts.

use std::collections::HashMap;
use std::sync::Arc;

use echolot_proto::workspace::Diagnostic;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::{FlowFile, Workspace};

use crate::graph::{Action, Node};
use crate::{Flow, MAX_NESTED_FLOWS, Use};

pub struct Library {
    /// The one that runs, and then each other one once.
    pub flows: Vec<Arc<Flow>>,
    /// By the name that a block has for it.
    called: HashMap<String, Arc<Flow>>,
    /// What is wrong in their files, and in how they call one another.
    pub diagnostics: Vec<Diagnostic>,
}

impl Flow {
    pub fn load(workspace: &Workspace, file: &FlowFile) -> Result<Self> {
        let name = file.file();
        let text = workspace.root.read_text(&name).map_err(|cause| Error::io(format_args!("read {name}"), cause))?;
        Ok(Self::new(&name, Self::define(&name, file.form, &text)))
    }
}

impl Library {
    pub fn of(main: Flow, workspace: &Workspace) -> Self {
        let main = Arc::new(main);
        let mut library =
            Self { diagnostics: main.diagnostics.clone(), flows: vec![main.clone()], called: HashMap::new() };
        library.follow(&mut vec![main], workspace, &mut HashMap::new());
        library
    }

    pub fn main(&self) -> &Flow {
        &self.flows[0]
    }

    pub(crate) fn called(&self, name: &str) -> Result<&Flow> {
        self.called.get(name).map(|flow| &**flow).ok_or_else(|| Error::internal("a flow was not read ahead"))
    }

    /// `None` for a block that calls no flow.
    pub(crate) fn called_by(&self, node: &Node) -> Option<&Flow> {
        let Action::Flow { flow, .. } = node.action() else { return None };
        self.called(flow).ok()
    }

    /// Reads what the last of `chain` calls. Returns how deep flows nest below it, which `depths` has for those done.
    fn follow(
        &mut self,
        chain: &mut Vec<Arc<Flow>>,
        workspace: &Workspace,
        depths: &mut HashMap<String, usize>,
    ) -> usize {
        let Some(caller) = chain.last().cloned() else { return 0 };
        let mut deepest = 0;
        for (block, used) in caller.uses() {
            let Use::Flow(name) = used else { continue };
            match self.enter(name, chain, workspace, depths) {
                Ok(depth) => deepest = deepest.max(depth + 1),
                Err(error) => self.diagnostics.push(caller.problem_of_use(block, error)),
            }
        }
        depths.insert(caller.file.clone(), deepest);
        deepest
    }

    fn enter(
        &mut self,
        name: &str,
        chain: &mut Vec<Arc<Flow>>,
        workspace: &Workspace,
        depths: &mut HashMap<String, usize>,
    ) -> Result<usize> {
        let file = workspace.flow_file(name)?;
        let path = file.file();
        if let Some(first) = chain.iter().position(|flow| flow.file == path) {
            let files: Vec<_> = chain[first..].iter().map(|flow| flow.file.as_str()).chain([&*path]).collect();
            let message = format!("The flow calls itself, in a cycle: {}.", files.join(" → "));
            return Err(Error::new(Code::InvalidFile, message).hint("To go round, use `repeat`, `for-each` or `poll`."));
        }
        if chain.len() + depths.get(&path).unwrap_or(&0) > MAX_NESTED_FLOWS {
            return Err(Error::new(Code::Limit, format!("Flows nest more than {MAX_NESTED_FLOWS} deep."))
                .hint("Call them one after another instead."));
        }
        if let Some((known, depth)) = self.flows.iter().find(|flow| flow.file == path).zip(depths.get(&path)) {
            self.called.insert(name.to_owned(), known.clone());
            return Ok(*depth);
        }
        let flow = Arc::new(Flow::load(workspace, &file)?);
        self.diagnostics.extend(flow.diagnostics.iter().cloned());
        self.called.insert(name.to_owned(), flow.clone());
        self.flows.push(flow.clone());
        chain.push(flow);
        let depth = self.follow(chain, workspace, depths);
        chain.pop();
        Ok(depth)
    }
}
