//! A flow's definition as a graph, checked and ready to run.

mod action;
mod build;
mod dependencies;
mod node;
mod order;
mod problems;
mod settings;
mod wires;

use echolot_proto::flow::{Block, Definition};
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Error, Result};
use echolot_workspace::{FlowFile, FlowForm, Parsed, Workspace, parse_flow};

pub(crate) use action::{BlockAction, FlowAssignment, LoopRounds, NamedCondition, RequestSettings, SelectedField};
pub use dependencies::FlowDependency;
pub(crate) use node::{BlockNode, WireEnd, reachable};

use crate::fluent;
use crate::limits::MAX_BLOCK_RUNS;
use node::FlowLevel;
use problems::FlowProblems;

/// One flow: its definition, what is wrong with it, and the graph that a run follows.
pub struct Flow {
    pub definition: Definition,
    /// The flow's file, as diagnostics name it.
    pub file: String,
    /// What is wrong with the flow. It can run only if none of these is an error.
    pub diagnostics: Vec<Diagnostic>,
    /// A node for each of the definition's blocks, in the same order.
    pub(crate) nodes: Vec<BlockNode>,
    /// The flow's own level, and then the body of each loop.
    pub(crate) levels: Vec<FlowLevel>,
}

impl Flow {
    /// Reads and checks a flow of a workspace. Fails only if its file cannot be read.
    pub fn load(workspace: &Workspace, file: &FlowFile) -> Result<Self> {
        let name = file.file();
        let text = workspace.root.read_text(&name).map_err(|cause| Error::io(format_args!("read {name}"), cause))?;
        Ok(Self::new(&name, Self::define(&name, file.form, &text)))
    }

    /// Reads a flow's definition without building its graph, which is cheaper. Fluent source is run for that, with no
    /// effects.
    pub fn define(file: &str, form: FlowForm, text: &str) -> Parsed<Definition> {
        match form {
            FlowForm::Toml => parse_flow(file, text),
            FlowForm::Fluent => fluent::define(file, text),
        }
    }

    /// Checks a definition and builds its graph.
    pub fn new(file: &str, parsed: Parsed<Definition>) -> Self {
        let Parsed { value: definition, diagnostics } = parsed;
        let was_read = has_no_error(&diagnostics) || !definition.blocks.is_empty();
        let mut problems = FlowProblems::new(file, diagnostics);
        let mut flow = Self { definition, file: file.to_owned(), diagnostics: vec![], nodes: vec![], levels: vec![] };
        if flow.definition.blocks.len() > MAX_BLOCK_RUNS {
            problems.error(None, format!("The flow has more than {MAX_BLOCK_RUNS} blocks."), "Use a loop.");
        } else if was_read {
            build::build_graph(&mut flow, &mut problems);
        }
        flow.diagnostics = problems.finish();
        flow
    }

    /// Whether the flow has no error, and so can run.
    pub fn is_usable(&self) -> bool {
        has_no_error(&self.diagnostics)
    }

    pub(crate) fn block(&self, node: usize) -> &Block {
        &self.definition.blocks[node]
    }

    /// Returns the level in which an output port has its value. For a loop's `item` and `index`, that is its body.
    pub(crate) fn level_of(&self, source: &WireEnd) -> usize {
        let node = &self.nodes[source.node];
        match node.body {
            Some(body) if node.is_of_round(&source.port) => body,
            _ => node.level,
        }
    }

    /// Returns the block, and then each loop around it from the inside out.
    pub(crate) fn with_loops(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.levels[self.nodes[*node].level].owner)
    }
}

fn has_no_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error)
}
