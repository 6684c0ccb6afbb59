//! Keeps secrets and sign-ins.
//!
//! Values are in the system [`keyring`], one item each. An [`index`] in the state directory says which there are and
//! when each changed. So the keyring is opened only when it holds something that this process has not read yet, and
//! a change by any process shows in every other at once.

pub(crate) mod files;
mod index;
mod keyring;
pub(crate) mod sealed;
mod workspace_secrets;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_proto::{Caller, Home, Result};
pub use index::{IndexEntry, ItemKey, ItemKind};
pub use keyring::KeyringError;
pub(crate) use workspace_secrets::ReadFrom;
pub use workspace_secrets::{SecretsSnapshot, WorkspaceSecrets};

/// The keyring, and what one process remembers of it for all its callers.
pub struct SecretStore {
    home: Home,
    keyring: keyring::Keyring,
    /// The items that were read or written, by account.
    cached_items: Mutex<HashMap<String, CachedItem>>,
    /// The sign-ins that are in no keyring, by workspace and key.
    held_lines: Mutex<HashMap<(String, ItemKey), HeldLine>>,
}

impl SecretStore {
    pub fn new(home: Home) -> Arc<Self> {
        Arc::new(Self {
            home,
            keyring: keyring::Keyring::default(),
            cached_items: Mutex::default(),
            held_lines: Mutex::default(),
        })
    }

    /// Returns one workspace's part of the store. `workspace` tells workspaces apart, and `label` is for people who
    /// look into their keyring.
    pub fn workspace_secrets(self: &Arc<Self>, workspace: String, label: String, caller: &Caller) -> WorkspaceSecrets {
        WorkspaceSecrets { store: self.clone(), workspace, label, access: keyring::KeyringAccess::of(caller) }
    }

    /// Gives all of one workspace's secrets and sign-ins to another key, unless that has some. The keyring's items
    /// stay where they are, since only the index leads to them.
    pub fn move_workspace(self: &Arc<Self>, from: &str, to: &str) -> Result<()> {
        let old = self.workspace_secrets(from.to_owned(), String::new(), &Caller::default());
        let new = self.workspace_secrets(to.to_owned(), String::new(), &Caller::default());
        old.hand_over_to(&new)
    }
}

/// An item of the keyring, as this process last saw it.
struct CachedItem {
    revision: String,
    /// The text is absent when the index lists the item and the keyring has lost it.
    text: Option<String>,
}

/// A sign-in that only this process's memory holds, in its printed form.
struct HeldLine {
    line: String,
    /// The revision that the keyring's item of the same key had at the time. A later change there ends this line.
    over_revision: Option<String>,
}
