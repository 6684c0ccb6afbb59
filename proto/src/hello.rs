//! The first call on every connection.

use serde::{Deserialize, Serialize};

use crate::Caller;
use crate::serve::{ServeOptions, Serving};
use crate::wire::method;

/// The protocol versions that this build speaks.
pub const PROTOCOL: Versions = Versions { min: 1, max: 1 };

/// Opens a connection: who calls, in which role, and in which versions of the protocol.
#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub protocol: Versions,
    pub role: Role,
    pub caller: Caller,
    /// The words of a command in an agent's shell, by which its result can be printed later. Others send none.
    #[serde(default)]
    pub command_line: Vec<String>,
}
method!(Hello, "hello" -> Welcome);

/// A range of protocol versions, with both ends included.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Versions {
    pub min: u32,
    pub max: u32,
}

impl Versions {
    /// The newest version that lies in both ranges, if there is one.
    pub fn newest_shared(self, other: Self) -> Option<u32> {
        let newest = self.max.min(other.max);
        let oldest = self.min.max(other.min);
        (newest >= oldest).then_some(newest)
    }
}

/// What a connection is for.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// A command's calls follow, each a [`crate::Method`].
    Control,
    /// An agent's messages follow: see [`crate::serve`].
    Mcp(Box<ServeOptions>),
}

/// The host's answer to a [`Hello`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Welcome {
    /// The protocol version that the host has chosen.
    pub protocol: u32,
    /// The host's version of Echolot.
    pub version: String,
    /// What the agent is served. It is set for the `mcp` role.
    #[serde(default)]
    pub serving: Option<Serving>,
    /// Whether the host takes a command in an agent's shell as the agent's. Version 0.1.0 takes it as a person's.
    #[serde(default)]
    pub heeds_marks: bool,
}
