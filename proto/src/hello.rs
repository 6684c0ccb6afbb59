//! The first call on every connection.

use serde::{Deserialize, Serialize};

use crate::Caller;
use crate::serve::{ServeOptions, Serving};
use crate::wire::method;

/// The protocol versions that this build speaks.
pub const PROTOCOL: Versions = Versions { min: 1, max: 1 };

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub protocol: Versions,
    pub role: Role,
    pub caller: Caller,
}
method!(Hello, "hello" -> Welcome);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Versions {
    pub min: u32,
    pub max: u32,
}

impl Versions {
    pub fn newest_shared(self, other: Self) -> Option<u32> {
        Some(self.max.min(other.max)).filter(|newest| *newest >= self.min.max(other.min))
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Calls follow.
    Control,
    /// An agent's messages follow: see [`crate::serve`].
    Mcp(Box<ServeOptions>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Welcome {
    pub protocol: u32,
    pub version: String,
    /// Set for the `mcp` role.
    #[serde(default)]
    pub serving: Option<Serving>,
}
