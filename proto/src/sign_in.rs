//! Signing in with OAuth, to an MCP server or for a request's `oauth2` auth.

use serde::{Deserialize, Serialize};

use crate::inspect::LogEntry;
use crate::wire::method;
use crate::workspace::Location;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Account {
    /// One of the workspace's MCP servers.
    Server(String),
    /// The `oauth2` auth that this request has or inherits.
    Request(String),
}

#[derive(Serialize, Deserialize)]
pub struct SignIn {
    pub account: Account,
    pub workspace: Location,
    pub environment: Option<String>,
    /// Also when a working sign-in exists.
    pub force: bool,
    /// Hands the sign-in back instead of putting it in the keyring.
    pub print: bool,
    pub verbose: bool,
    /// How long the person may take.
    pub timeout_ms: u64,
}
method!(SignIn, "sign-in" -> SignedIn, SignInEvent);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SignInEvent {
    Log(LogEntry),
    /// `id` is for [`PasteRedirect`].
    Invitation {
        id: String,
        invitation: Invitation,
    },
}

/// Where the person has to go.
#[derive(Serialize, Deserialize)]
pub struct Invitation {
    pub url: String,
    pub scopes: Vec<String>,
    /// What to type there, in the device flow. That flow has no redirect.
    pub code: Option<String>,
}

/// For a browser that cannot reach this machine: the address that it was sent to at the end.
#[derive(Serialize, Deserialize)]
pub struct PasteRedirect {
    pub id: String,
    pub url: String,
}
method!(PasteRedirect, "sign-in.paste" -> ());

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignedIn {
    pub name: String,
    pub issuer: String,
    pub scopes: Vec<String>,
    /// A working sign-in was there, and no new one was made.
    pub already: bool,
    pub kept_in: KeptIn,
    pub printed: Option<Printed>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeptIn {
    Keyring,
    /// In its memory, until it stops.
    Daemon,
    /// Only the printed line holds it.
    Variable,
}

/// A sign-in as a process variable.
#[derive(Serialize, Deserialize)]
pub struct Printed {
    pub variable: String,
    pub value: String,
}

#[derive(Serialize, Deserialize)]
pub struct SignOut {
    pub account: Account,
    pub workspace: Location,
    /// With none, the sign-ins of every environment are forgotten.
    pub environment: Option<String>,
}
method!(SignOut, "sign-out" -> SignedOut);

#[derive(Debug, Serialize, Deserialize)]
pub struct SignedOut {
    pub name: String,
    pub forgotten: usize,
    /// The caller's process variables that still hold a sign-in.
    pub variables: Vec<String>,
}
