//! What a flow needs from outside of it, as far as that can be told before it runs.

use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Error, Result};
use serde_json::{Map, Value};

use super::{Action, Flow, reachable};
use crate::path::Path;
use crate::template::{Template, text_of};

/// In `variables` and `arguments`, what depends on the run is null.
pub enum Use<'a> {
    /// `repeats` if it can be sent more than once, and `is_fed` if a wire can bring further variables.
    Request {
        path: &'a str,
        variables: Map<String, Value>,
        repeats: bool,
        is_fed: bool,
    },
    Capability {
        id: &'a str,
        arguments: Map<String, Value>,
        repeats: bool,
        is_fed: bool,
    },
    Flow(&'a str),
    /// The path as it is written, and whether a run changes nothing in it.
    File {
        path: String,
        is_fixed: bool,
    },
}

impl Flow {
    /// With the block of each. A paused block uses nothing.
    pub fn uses(&self) -> impl Iterator<Item = (usize, Use<'_>)> {
        let of_node = |index: usize| {
            let (node, block) = (&self.nodes[index], self.block(index));
            let repeats = node.level > 0 || matches!(node.action(), Action::Poll { .. });
            let used = match node.action() {
                Action::Request(it) | Action::Poll { sending: it, .. } => Use::Request {
                    path: &it.request,
                    variables: known(&it.variables),
                    repeats,
                    is_fed: !node.wires_in.is_empty(),
                },
                Action::Tool { capability, arguments } => {
                    let is_fed = !matches!(arguments, Some(Template::Object(_)));
                    Use::Capability { id: capability, arguments: known(arguments), repeats, is_fed }
                }
                Action::Flow { flow, .. } => Use::Flow(flow),
                Action::WriteFile { path, .. } => {
                    Use::File { path: self.written_path(index), is_fixed: path.fixed().is_some() }
                }
                _ => return None,
            };
            let is_missing = match &used {
                Use::Request { path: name, .. } | Use::Capability { id: name, .. } | Use::Flow(name) => name.is_empty(),
                Use::File { path, .. } => path.is_empty(),
            };
            (!block.paused && !is_missing).then_some((index, used))
        };
        (0..self.nodes.len()).filter_map(of_node)
    }

    pub(crate) fn written_path(&self, node: usize) -> String {
        self.block(node).settings.get("path").map(text_of).unwrap_or_default()
    }

    /// An error for each use that `check` refuses, and a warning for each that it doubts.
    pub fn check_uses(&self, mut check: impl FnMut(Use) -> Result<Option<Error>>) -> Vec<Diagnostic> {
        let problem = |(index, used)| match check(used) {
            Ok(doubt) => {
                doubt.map(|doubt| Diagnostic { severity: Severity::Warning, ..self.problem_of_use(index, doubt) })
            }
            Err(error) => Some(self.problem_of_use(index, error)),
        };
        self.uses().filter_map(problem).collect()
    }

    pub(crate) fn problem_of_use(&self, index: usize, error: Error) -> Diagnostic {
        let block = self.block(index);
        let line = ["request", "tool", "flow", "path"].into_iter().find_map(|key| block.setting_lines.get(key));
        Diagnostic {
            severity: Severity::Error,
            file: self.file.clone(),
            line: line.copied().or(block.line),
            message: format!("In the block `{}`: {}", block.id, error.message),
            remedy: error.hint.unwrap_or_default(),
        }
    }

    /// A value that the flow keeps as a secret must be one before its response is stored.
    pub(super) fn find_secret_paths(&mut self) {
        let sources = |node: usize| self.nodes[node].wires_in.iter().map(|(_, source)| source.node).collect::<Vec<_>>();
        let mut found = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let Action::SetVariables(assignments) = node.action() else { continue };
            for assignment in assignments.iter().filter(|assignment| assignment.secret) {
                let Path::Plain(steps) = &assignment.path else { continue };
                let back = |node: usize| if self.nodes[node].action().passes_on() { sources(node) } else { Vec::new() };
                found.extend(reachable([index], back).into_iter().map(|source| (source, steps.join("."))));
            }
        }
        found.into_iter().for_each(|(source, path)| self.nodes[source].secret_paths.push(path));
    }
}

fn known(object: &Option<Template>) -> Map<String, Value> {
    let Some(Template::Object(members)) = object else { return Map::new() };
    members.iter().map(|(name, value)| (name.clone(), value.fixed().unwrap_or_default())).collect()
}
