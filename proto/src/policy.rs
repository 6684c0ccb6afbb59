//! The words of the policy. What they add up to is decided by the engine's gate.

use serde::{Deserialize, Serialize};

/// Declares an enum together with the names that people and files use for its variants.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            pub const NAMES: &[&str] = &[$($text),+];

            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
pub(crate) use named;

named! {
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
    /// Ordered from loose to strict, so that the maximum is the strictest.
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
