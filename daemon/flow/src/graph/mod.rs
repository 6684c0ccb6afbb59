//! A flow's definition, checked and made ready to run.

mod action;
mod order;
mod settings;
mod uses;
mod wires;

use std::collections::{HashMap, HashSet};

use echolot_proto::flow::{Block, Definition};
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_workspace::names::did_you_mean;
use echolot_workspace::{FlowForm, Parsed, parse_flow};
use serde_json::json;
use sha2::{Digest, Sha256};

pub(crate) use action::{Action, Assignment, Rounds, Sending};
pub(crate) use order::reachable;
pub use uses::Use;

use crate::inputs::{Given, typed};
use crate::{MAX_BLOCK_RUNS, code, fluent};
use settings::Settings;

pub struct Flow {
    pub definition: Definition,
    /// What positions name.
    pub file: String,
    /// It can run only if none is an error.
    pub diagnostics: Vec<Diagnostic>,
    /// One for each of the definition's blocks.
    pub(crate) nodes: Vec<Node>,
    /// The flow's own level, and then the body of each loop.
    pub(crate) levels: Vec<Level>,
}

#[derive(Default)]
pub(crate) struct Node {
    /// `None` for an unknown kind.
    action: Option<Action>,
    /// Later blocks can read its result under this name.
    pub name: Option<String>,
    /// No other block of its flow gives that name.
    pub has_unique_name: bool,
    /// Only blocks of its own loop's body give that name a value.
    pub has_rounds_name: bool,
    /// For a loop inside another, such names of all that it holds.
    pub inner_names: Vec<String>,
    /// Further input ports, whose values it gets as one object.
    pub named_inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// In the order of the file.
    pub wires_in: Vec<(String, Source)>,
    /// The port that each leaves by, and the block that it leads to.
    pub wires_out: Vec<(String, usize)>,
    pub level: usize,
    /// Its place in its level.
    pub slot: usize,
    /// For a loop, the level of its body. For a `collect`, that of the loop which it closes.
    pub body: Option<usize>,
    /// The blocks of its level that wait for it.
    pub followers: Vec<usize>,
    /// How many it waits for.
    pub awaited: usize,
    /// What the flow keeps of its response as a secret.
    pub secret_paths: Vec<String>,
    pub digest: String,
}

#[derive(Clone)]
pub(crate) struct Source {
    pub node: usize,
    pub port: String,
}

#[derive(Default)]
pub(crate) struct Level {
    pub nodes: Vec<usize>,
    /// The loop whose body this is.
    pub owner: Option<usize>,
    pub collects: Vec<usize>,
    depth: usize,
}

#[derive(Default)]
struct Problems {
    file: String,
    found: Vec<Diagnostic>,
    /// Yet to be parsed: its line, what it is, and the code.
    code: Vec<(Option<usize>, String, String)>,
}

impl Flow {
    /// The definition alone, which is cheaper. Fluent source is run for it, with no effects.
    pub fn define(file: &str, form: FlowForm, text: &str) -> Parsed<Definition> {
        match form {
            FlowForm::Toml => parse_flow(file, text),
            FlowForm::Fluent => fluent::define(file, text),
        }
    }

    pub fn new(file: &str, Parsed { value: definition, diagnostics }: Parsed<Definition>) -> Self {
        let was_read = diagnostics.iter().all(|it| it.severity != Severity::Error) || !definition.blocks.is_empty();
        let mut problems = Problems { file: file.to_owned(), found: diagnostics, ..Problems::default() };
        let mut flow = Self { definition, file: file.to_owned(), diagnostics: vec![], nodes: vec![], levels: vec![] };
        if flow.definition.blocks.len() > MAX_BLOCK_RUNS {
            problems.error(None, format!("The flow has more than {MAX_BLOCK_RUNS} blocks."), "Use a loop.");
        } else if was_read {
            flow.build(&mut problems);
        }
        // A mistyped `wires` or `variables` would have the flow send what nobody meant.
        let mistyped = problems.found.iter_mut().filter(|it| it.remedy.starts_with("Did you mean"));
        mistyped.for_each(|diagnostic| diagnostic.severity = Severity::Error);
        problems.found.sort_by_key(|diagnostic| diagnostic.line);
        Self { diagnostics: problems.found, ..flow }
    }

    fn build(&mut self, problems: &mut Problems) {
        self.check_inputs(problems);
        if self.definition.blocks.is_empty() {
            problems.error(None, "The flow has no blocks.", "Add one under [[blocks]], with an `id` and a `kind`.");
        }
        self.nodes = self.definition.blocks.iter().map(|block| self.node(block, problems)).collect();
        self.connect(problems);
        self.warn_of_bypasses(problems);
        self.order(problems);
        self.find_secret_paths();
        self.find_unique_names();
        self.find_rounds_names();
        for (index, block) in self.definition.blocks.iter().enumerate() {
            let wire = |(port, from): &(String, Source)| json!([port, self.definition.blocks[from.node].id, from.port]);
            let wires: Vec<_> = self.nodes[index].wires_in.iter().map(wire).collect();
            let mut described = json!([block.kind, block.paused, block.settings, wires]);
            described.sort_all_objects();
            self.nodes[index].digest = hex::encode(&Sha256::digest(described.to_string())[..6]);
        }
        problems.check_code();
    }

    fn find_unique_names(&mut self) {
        let mut givers = HashMap::<_, usize>::new();
        for node in &self.nodes {
            *givers.entry(node.name.clone()).or_default() += 1;
        }
        for node in &mut self.nodes {
            node.has_unique_name = givers[&node.name] == 1;
        }
    }

    fn find_rounds_names(&mut self) {
        let mut levels = HashMap::<_, HashSet<_>>::new();
        self.nodes.iter().for_each(|node| _ = levels.entry(node.name.clone()).or_default().insert(node.level));
        for node in self.nodes.iter_mut().filter(|node| node.level > 0) {
            node.has_rounds_name = levels[&node.name].len() == 1 && !matches!(node.action(), Action::Loop { .. });
        }
        for index in 0..self.nodes.len() {
            let Some(name) = self.nodes[index].name.clone().filter(|_| self.nodes[index].has_rounds_name) else {
                continue;
            };
            let loops: Vec<_> = self.with_loops(index).skip(1).filter(|it| self.nodes[*it].level > 0).collect();
            loops.into_iter().for_each(|around| self.nodes[around].inner_names.push(name.clone()));
        }
    }

    fn check_inputs(&self, problems: &mut Problems) {
        let mut seen = HashSet::new();
        for input in self.definition.inputs.iter().filter(|input| !input.name.is_empty()) {
            let name = &input.name;
            if !is_name(name) || name == "run" || !seen.insert(name) {
                let remedy = "Give each input its own name, other than `run`, without dots, slashes or brackets.";
                problems.error(input.line, format!("An input cannot be called `{name}`."), remedy);
            }
            if let Some(Err(problem)) = input.default.clone().map(|default| typed(input, default, Given::Loosely)) {
                problems.error(input.line, format!("The default of `{name}` {problem}."), "Change it, or the type.");
            }
        }
    }

    fn node(&self, block: &Block, problems: &mut Problems) -> Node {
        let mut settings = Settings::of(block, problems);
        let Some(action) = Action::read(&block.kind, &mut settings) else {
            if !block.kind.is_empty() {
                let all = || format!("Use one of: {}.", action::KINDS.join(", "));
                let message = format!("The block `{}` is of the unknown kind `{}`.", block.id, block.kind);
                problems.error(block.line, message, did_you_mean(&block.kind, action::KINDS).unwrap_or_else(all));
            }
            return Node::default();
        };
        let takes_several = matches!(action, Action::Evaluate { .. } | Action::Value(_) | Action::Text(_));
        let named_inputs = takes_several.then(|| settings.names("inputs")).flatten().unwrap_or_default();
        let name = settings.optional_name("as");
        settings.report_unknown();

        let (outputs, mut seen) = (action.outputs(&self.definition.inputs), HashSet::new());
        let twice = outputs.iter().find(|port| !port.is_empty() && !seen.insert(*port));
        if let Some(port) = twice.filter(|_| !matches!(action, Action::Start)) {
            problems.error(block.line, format!("The block `{}` has two ports `{port}`.", block.id), "Rename one.");
        }
        Node { action: Some(action), name, named_inputs, outputs, ..Node::default() }
    }

    pub fn is_usable(&self) -> bool {
        self.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error)
    }

    pub(crate) fn block(&self, node: usize) -> &Block {
        &self.definition.blocks[node]
    }
}

impl Node {
    /// A flow with an unknown kind never runs, and until then such a block does no harm as a `display`.
    pub fn action(&self) -> &Action {
        self.action.as_ref().unwrap_or(&Action::Display)
    }

    pub fn is_wired(&self, output: &str) -> bool {
        self.wires_out.iter().any(|(port, _)| port == output)
    }

    /// Whether that port has a value in each round of a loop.
    pub fn is_of_round(&self, output: &str) -> bool {
        matches!(self.action(), Action::Loop { .. }) && output != "done"
    }
}

impl Problems {
    fn error(&mut self, line: Option<usize>, message: impl Into<String>, remedy: impl Into<String>) {
        let (file, message, remedy) = (self.file.clone(), message.into(), remedy.into());
        self.found.push(Diagnostic { severity: Severity::Error, file, line, message, remedy });
    }

    fn warning(&mut self, line: Option<usize>, message: String, remedy: String) {
        self.found.push(Diagnostic { severity: Severity::Warning, file: self.file.clone(), line, message, remedy });
    }

    fn check_code(&mut self) {
        let all = std::mem::take(&mut self.code);
        let faults = code::syntax_errors(&all.iter().map(|(.., code)| code.as_str()).collect::<Vec<_>>());
        for ((line, what, _), fault) in all.into_iter().zip(faults) {
            if let Some(fault) = fault {
                let remedy = "Write a JavaScript expression over `value`, or statements with `return`.";
                self.error(line, format!("{what} is not valid JavaScript: {fault}."), remedy);
            }
        }
    }
}

/// Dots part a block from its port, and slashes and brackets say where in a run it is.
fn is_name(text: &str) -> bool {
    !text.is_empty() && text.len() <= 100 && !text.contains(|c: char| "./[]{}".contains(c) || c.is_control())
}
