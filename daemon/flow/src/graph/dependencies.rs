//! What a flow needs from outside of it, as far as that can be told before it runs.

use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Error, Result};
use serde_json::{Map, Value};

use super::Flow;
use super::action::BlockAction;
use crate::template::{ValueTemplate, text_of};

/// Something outside a flow that one of its blocks needs.
///
/// In `variables` and `arguments`, a value that depends on the run is null. `repeats` says whether the block can send
/// more than once, and `is_fed` whether a wire can bring further variables or arguments.
pub enum FlowDependency<'a> {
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
    /// A file that the flow writes. `path` is as the block spells it, and `is_fixed` says that it has no placeholder.
    File {
        path: String,
        is_fixed: bool,
    },
}

impl FlowDependency<'_> {
    /// Whether the block lacks the setting that names the dependency, which is an error of its own.
    fn is_unnamed(&self) -> bool {
        match self {
            Self::Request { path: name, .. } | Self::Capability { id: name, .. } | Self::Flow(name) => name.is_empty(),
            Self::File { path, .. } => path.is_empty(),
        }
    }
}

impl Flow {
    /// Returns the flow's dependencies, each with the index of its block. A paused block has none.
    pub fn uses(&self) -> impl Iterator<Item = (usize, FlowDependency<'_>)> {
        (0..self.nodes.len()).filter_map(|index| Some((index, self.dependency_of(index)?)))
    }

    /// Returns the names of the variables that the flow's `set-variable` blocks set.
    pub fn assigned_variables(&self) -> impl Iterator<Item = &String> {
        let assignments = self.nodes.iter().flat_map(|node| match node.action() {
            BlockAction::SetVariables(assignments) => assignments.as_slice(),
            _ => &[],
        });
        assignments.map(|assignment| &assignment.name)
    }

    fn dependency_of(&self, index: usize) -> Option<FlowDependency<'_>> {
        if self.block(index).paused {
            return None;
        }
        let node = &self.nodes[index];
        let repeats = node.level > 0 || matches!(node.action(), BlockAction::Poll { .. });
        let dependency = match node.action() {
            BlockAction::Request(settings) | BlockAction::Poll { sending: settings, .. } => {
                let variables = fixed_members(settings.variables.as_ref());
                FlowDependency::Request {
                    path: &settings.request,
                    variables,
                    repeats,
                    is_fed: !node.wires_in.is_empty(),
                }
            }
            BlockAction::Tool { capability, arguments } => {
                let is_fed = !matches!(arguments, Some(ValueTemplate::Object(_)));
                FlowDependency::Capability {
                    id: capability,
                    arguments: fixed_members(arguments.as_ref()),
                    repeats,
                    is_fed,
                }
            }
            BlockAction::Flow { flow, .. } => FlowDependency::Flow(flow),
            BlockAction::WriteFile { path, .. } => {
                FlowDependency::File { path: self.written_path(index), is_fixed: path.fixed().is_some() }
            }
            _ => return None,
        };
        if dependency.is_unnamed() { None } else { Some(dependency) }
    }

    /// Returns the `path` of a `write-file` block as the flow's file spells it.
    pub(crate) fn written_path(&self, node: usize) -> String {
        self.block(node).settings.get("path").map(text_of).unwrap_or_default()
    }

    /// Puts each dependency to `check`. Returns an error for each that it refuses with `Err`, and a warning for each
    /// that it doubts with `Ok(Some(..))`.
    pub fn check_uses(&self, mut check: impl FnMut(FlowDependency) -> Result<Option<Error>>) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for (index, dependency) in self.uses() {
            match check(dependency) {
                Ok(None) => {}
                Ok(Some(doubt)) => {
                    diagnostics.push(Diagnostic { severity: Severity::Warning, ..self.problem_of_use(index, doubt) });
                }
                Err(error) => diagnostics.push(self.problem_of_use(index, error)),
            }
        }
        diagnostics
    }

    /// Turns an error about a block's dependency into a diagnostic at the line that names the dependency.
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
}

/// Returns the members of an object's template, with null for each that depends on the run.
fn fixed_members(object: Option<&ValueTemplate>) -> Map<String, Value> {
    let Some(ValueTemplate::Object(members)) = object else { return Map::new() };
    members.iter().map(|(name, value)| (name.clone(), value.fixed().unwrap_or_default())).collect()
}
