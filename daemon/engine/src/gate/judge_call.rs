//! Which actions an MCP call is.
//!
//! Only the server can say whether a tool is read-only, and reaching the server is an effect itself. So a call
//! passes the gate before it connects, and again if its tool turns out to do more than read.

use std::collections::BTreeSet;

use echolot_proto::inspect::servers::ChangedTool;
use echolot_proto::policy::Action;

use super::{Concern, Sender, judge_send};
use crate::scope::Scope;
use crate::send::mcp::McpRequest;
use crate::send::{Draft, Prepared};

/// What a call does, as far as is known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nature {
    Unknown,
    Reads,
    Changes,
    Destroys,
}

impl Nature {
    pub fn of(call: &echolot_mcp_client::Prepared) -> Self {
        match (call.is_read_only(), call.is_destructive()) {
            (true, _) => Self::Reads,
            (_, true) => Self::Destroys,
            _ => Self::Changes,
        }
    }
}

pub(super) fn concerns(request: &McpRequest) -> BTreeSet<Concern> {
    let (kind, name) = (request.call.subject.key(), request.call.subject.name());
    let all = [
        (Nature::Unknown, Action::SafeSend, format!("It connects to the MCP server `{}`.", request.server)),
        (Nature::Changes, Action::UnsafeSend, format!("The {kind} `{name}` is not known to be read-only.")),
        (Nature::Destroys, Action::Destructive, format!("The {kind} `{name}` says that it is destructive.")),
    ];
    let applying = all.into_iter().filter(|(from, ..)| request.nature >= *from);
    applying
        .map(|(_, action, reason)| Concern { action, reason })
        .chain(request.changed.as_ref().map(of_change))
        .collect()
}

pub(crate) fn of_change(ChangedTool { tool, digest, .. }: &ChangedTool) -> Concern {
    let reason = format!("The server has changed the tool `{tool}` since a person saw it (to {digest}).");
    Concern { action: Action::UnsafeSend, reason }
}

impl Sender<'_> {
    /// When even connecting needs a person, the tool is taken to change data, so that they are asked only once.
    pub fn assume_worst_if_asking(self, scope: &Scope, draft: &Draft, request: &mut Prepared) {
        let is_unknown = request.mcp.as_ref().is_some_and(|mcp| mcp.nature == Nature::Unknown);
        if is_unknown && self.needs_approval(scope, draft, request) == Some(true) {
            request.set_nature(Nature::Changes);
            if self.needs_approval(scope, draft, request).is_none() {
                request.set_nature(Nature::Unknown);
            }
        }
    }

    /// `None` when it would be refused.
    pub fn needs_approval(self, scope: &Scope, draft: &Draft, request: &Prepared) -> Option<bool> {
        let Self::Agent(call) = self else { return Some(false) };
        let effect = judge_send::effect(call, scope, draft, request, None).ok()?;
        Some(!call.open_concerns(&effect, &call.agent.rules().ok()?).ok()?.is_empty())
    }
}
