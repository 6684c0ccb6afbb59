//! Finds a flow's text, and lists a workspace's flows.

use std::path::Path;

use echolot_flow::Flow;
use echolot_proto::flow::{Definition, FlowSummary};
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_request::Scope;
use echolot_workspace::{FlowFile, FlowForm, Workspace, read_named};

use crate::catalogue::tool_names::tool_of_flow;

/// What positions name in a flow that has no file.
pub const INLINE: &str = "source";
const MAX_SOURCE: usize = 2_000_000;

pub enum FlowReference {
    /// A slug, or a file in the workspace.
    Named(String),
    Source(String),
}

impl FlowReference {
    pub fn read(&self, workspace: &Workspace) -> Result<Flow> {
        match self {
            Self::Source(text) if text.len() > MAX_SOURCE => {
                let message = format!("The source is larger than the limit of {}.", bytes(MAX_SOURCE as u64));
                Err(Error::new(Code::Limit, message).hint("Give data as an input instead."))
            }
            Self::Source(text) => Ok(of_text(INLINE, FlowForm::of_text(text), text)),
            Self::Named(name) => {
                let inside = Path::new(name).strip_prefix(workspace.root.path()).ok().and_then(Path::to_str);
                let file = inside.unwrap_or(name);
                match FlowFile::named(file).zip(workspace.root.read_text(file).ok()) {
                    Some((FlowFile { form, .. }, text)) => Ok(of_text(file.trim_start_matches("./"), form, &text)),
                    None => Flow::load(workspace, &workspace.flow_file(file)?),
                }
            }
        }
    }
}

/// A person may also name a file outside the workspace.
pub fn read_for_person(scope: &Scope, name: &str) -> Result<Flow> {
    let file = scope.caller.resolve(name).canonicalize().ok().filter(|file| file.is_file());
    let Some((file, named)) = file.zip(FlowFile::named(name)) else {
        return FlowReference::Named(name.to_owned()).read(&scope.workspace);
    };
    let path = file.to_string_lossy();
    if file.starts_with(scope.workspace.root.path()) {
        return FlowReference::Named(path.into_owned()).read(&scope.workspace);
    }
    let text = read_named(&file).map_err(|cause| Error::io(format_args!("read {path}"), cause))?;
    Ok(of_text(&path, named.form, &text))
}

pub fn of_text(file: &str, form: FlowForm, text: &str) -> Flow {
    Flow::new(file, Flow::define(file, form, text))
}

/// What commands call a flow.
pub fn slug_of(flow: &Flow) -> String {
    let name = flow.file.rsplit('/').next().and_then(FlowFile::named);
    name.map_or_else(|| flow.definition.name.clone(), |file| file.slug)
}

pub fn list(workspace: &Workspace) -> Vec<FlowSummary> {
    let summary = |file: FlowFile| {
        let flow = Flow::load(workspace, &file).ok();
        let ok = flow.as_ref().is_some_and(Flow::is_usable);
        let Definition { name, description, mcp, inputs, .. } = flow.map(|flow| flow.definition).unwrap_or_default();
        let name = if name.is_empty() { file.slug.clone() } else { name };
        let tool = mcp.map(|offer| tool_of_flow(&file.slug, &offer));
        FlowSummary { file: file.file(), slug: file.slug, name, description, tool, inputs, ok }
    };
    workspace.flow_files().into_iter().map(summary).collect()
}
