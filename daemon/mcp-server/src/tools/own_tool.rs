//! One row of the table of tools.

use echolot_ops::catalogue::{Capability, CapabilitySource};
use echolot_proto::Result;
use echolot_proto::policy::{Action, Toolset};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::exit::ToolReply;

/// A tool that Echolot has in every workspace, unlike those that are generated from requests, flows and plugins.
pub(crate) struct OwnTool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// The toolset that offers the tool. A meta tool has none.
    pub toolset: Option<Toolset>,
    /// The most that the tool may do. The gate judges each effect by itself, and stops one that goes beyond this.
    pub actions: &'static [Action],
    /// Whether the tool leaves all that exists unchanged, so that clients need not treat it as destructive.
    pub only_adds: bool,
    /// Makes the JSON Schema of the tool's arguments.
    pub schema: fn() -> Value,
    /// Parses the arguments, and does the tool's work.
    pub run: fn(ToolContext, Value) -> BoxFuture<'static, Result<ToolReply>>,
}

/// The most that a flow's blocks may do.
pub(super) const FLOW_ACTIONS: &[Action] = &[Action::UnsafeSend, Action::Destructive];

impl OwnTool {
    /// Marks a tool that changes nothing that exists.
    pub const fn only_adds(self) -> Self {
        Self { only_adds: true, ..self }
    }

    /// Marks a tool that runs flows, and so may do whatever their blocks do.
    pub const fn runs_flows(self) -> Self {
        Self { actions: FLOW_ACTIONS, ..self }
    }

    pub fn source(&self) -> CapabilitySource {
        CapabilitySource::Own(self.toolset)
    }

    /// Whether a flow may call the tool. A flow reaches flows and capabilities by itself, and has no pending calls.
    pub fn serves_flows(&self) -> bool {
        self.toolset.is_some() && self.actions != FLOW_ACTIONS && self.name != "await_approval"
    }

    /// The tool as the catalogue holds it. That leaves out its schema, which takes time to make.
    pub fn capability(&self) -> Capability {
        let definition = json!({"title": self.title, "description": self.description});
        Capability { id: self.name.into(), name: self.name.into(), source: self.source(), definition }
    }

    /// The tool as `tools/list` shows it.
    pub fn definition(&self) -> Value {
        // Clients may repeat a call that is marked read-only or idempotent, so no send is marked so.
        let only_reads = self.actions == [Action::Read];
        let sends = self.actions.iter().any(|action| matches!(action, Action::SafeSend | Action::UnsafeSend));
        json!({
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": (self.schema)(),
            "annotations": {
                "readOnlyHint": only_reads,
                "idempotentHint": only_reads,
                "destructiveHint": !only_reads && !self.only_adds,
                "openWorldHint": sends,
            },
        })
    }
}
