//! The one registry of what can be called: Echolot's own tools, built-ins, offered requests and flows, and plugins.
//!
//! It feeds the list of tools, the meta tools and the `tool` block.

pub(crate) mod builtin;
mod catalogue;
mod live;
pub(crate) mod request;
mod search;
mod tool_names;

use std::sync::Arc;

use echolot_proto::Result;
use echolot_proto::policy::{Action, Toolset};
use futures_util::future::BoxFuture;
use serde_json::Value;

pub use builtin::Builtin;
pub use catalogue::Catalogue;
pub(crate) use live::Offers;
pub(crate) use tool_names::of_flow as tool_of_flow;

use crate::Call;

#[derive(Clone)]
pub struct Capability {
    pub id: String,
    /// As a tool.
    pub name: String,
    pub source: Source,
    /// An MCP tool's, without the name. One of Echolot's own tools has only its title and description here.
    pub definition: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Without a toolset, it is a meta tool.
    Own(Option<Toolset>),
    Builtin(Builtin),
    /// A saved request's path.
    Request(String),
    /// Its slug.
    Flow(String),
    Plugin {
        server: String,
        tool: String,
    },
}

/// Echolot's own tools, which live above the engine.
pub trait Toolbox: Sync {
    fn capabilities(&self) -> Vec<Capability>;

    /// Whether a flow may call the tool.
    fn serves_flows(&self, name: &str) -> bool;

    /// The most that the tool may do.
    fn actions(&self, name: &str) -> &'static [Action];

    /// Calls a tool as a part of `call`. Its result is as the agent would get it.
    fn invoke<'a>(&self, call: &'a Arc<Call>, name: &str, arguments: Value) -> BoxFuture<'a, Result<Value>>;
}

impl Source {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Own(_) => "tool",
            Self::Builtin(_) => "built-in",
            Self::Request(_) => "request",
            Self::Flow(_) => "flow",
            Self::Plugin { .. } => "plugin",
        }
    }

    pub fn is_offered_with(&self, toolsets: &[Toolset]) -> bool {
        match self {
            Self::Own(Some(toolset)) => toolsets.contains(toolset),
            Self::Flow(_) => toolsets.contains(&Toolset::Flows),
            _ => true,
        }
    }
}

fn annotations(only_reads: bool, reaches_out: bool) -> Value {
    serde_json::json!({"readOnlyHint": only_reads, "destructiveHint": !only_reads, "openWorldHint": reaches_out})
}
