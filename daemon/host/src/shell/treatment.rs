//! What can become of a call from an agent's shell.

use echolot_ops::Context;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::Workspace;

/// Says how a method is treated when its caller carries a mark. The table of methods demands this of each.
pub(crate) trait UnderMark {
    /// `context` is the caller's own, and only serves to look around.
    fn treatment(&self, context: &Context) -> Result<Treatment>;
}

/// What becomes of one call from an agent's shell.
pub(crate) enum Treatment {
    /// The call shows nothing that an agent may not know, and sends and loosens nothing. It runs as it does for anyone.
    Unchanged,
    /// The call is a person's decision, in every workspace.
    Refused(Error),
    /// In a guarded workspace the call is the agent's. In any other it runs as it does for anyone.
    IfGuarded {
        /// The command as it is typed after `echolot`, by which the log of agents' calls names it.
        command: &'static str,
        workspace: Box<Workspace>,
        part: AgentsPart,
    },
}

/// What an agent does with a call.
pub(crate) enum AgentsPart {
    /// The call only reads what this names, and cannot do more.
    Reads(&'static str),
    /// The call's own function takes each effect through the gate.
    Acts,
    IsRefused(Error),
}

impl Treatment {
    pub fn reads(command: &'static str, what: &'static str, workspace: Workspace) -> Self {
        Self::IfGuarded { command, workspace: Box::new(workspace), part: AgentsPart::Reads(what) }
    }

    pub fn acts(command: &'static str, workspace: Workspace) -> Self {
        Self::IfGuarded { command, workspace: Box::new(workspace), part: AgentsPart::Acts }
    }

    /// Refuses the call everywhere. `deed` completes "only a person can …", and `command` is what they run for it.
    pub fn persons(deed: &str, command: &str) -> Self {
        Self::Refused(refusal(deed, command))
    }

    /// Like [`Self::persons`], but only in a guarded workspace.
    pub fn persons_if_guarded(deed: &str, command: &'static str, workspace: Workspace) -> Self {
        Self::IfGuarded { command, workspace: Box::new(workspace), part: AgentsPart::IsRefused(refusal(deed, command)) }
    }
}

/// The refusal does not name the mark, since that would tell the agent what to unset.
fn refusal(deed: &str, command: &str) -> Error {
    Error::new(Code::Refused, format!("Refused: only a person can {deed}, and this is an agent's shell."))
        .hint(format!("Ask the user to run `echolot {command}` in their own terminal."))
}
