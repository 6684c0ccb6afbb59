//! The vocabulary of the agents' policy. The host decides which verdict an action gets.

use serde::{Deserialize, Serialize};

use crate::named::named;

named! {
    /// How much an agent may do without a person's approval.
    Policy {
        Readonly = "readonly",
        Standard = "standard",
        Permissive = "permissive",
    }
}

named! {
    /// A kind of effect. One effect can be several at once.
    Action {
        Read = "read",
        SafeSend = "safe-send",
        UnsafeSend = "unsafe-send",
        WorkspaceWrite = "workspace-write",
        Destructive = "destructive",
        NewHost = "new-host",
        ProtectedSend = "protected-send",
        NewScript = "new-script",
        /// What needs a person's word under every policy: an `approve` block, trying a flow, and a new plugin.
        Consent = "consent",
    }
}

named! {
    /// What a policy says about an action. The variants run from loose to strict, so that the maximum is the strictest.
    Verdict {
        Allow = "allow",
        Ask = "ask",
        Refuse = "refuse",
    }
}

named! {
    /// A group of agent tools.
    Toolset {
        Requests = "requests",
        Flows = "flows",
        Workspace = "workspace",
        Environments = "environments",
        Specs = "specs",
        Mocks = "mocks",
        McpServers = "mcp-servers",
        History = "history",
        FlowEditing = "flow-editing",
    }
}
