//! Where secrets and sign-ins are kept.
//!
//! Values are in the system [`keyring`], one item each. An [`index`] in the state directory says which there are and
//! when each changed. So the keyring is opened only when it holds something that this process has not read yet, and
//! a change by any process shows in every other at once.

pub(crate) mod files;
pub(crate) mod format;
mod index;
mod keyring;
pub(crate) mod sealed;
mod shelf;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_proto::{Caller, Home, Result};
pub use index::{Entry, Kind, Place};
pub use keyring::Trouble;
pub use shelf::{Contents, Shelf};

/// What one process remembers, for all its callers.
pub struct Vault {
    home: Home,
    keyring: keyring::Keyring,
    /// By account: the revision that was read, and the item's text if it was there.
    items: Mutex<HashMap<String, (String, Option<String>)>>,
    /// The sign-ins that are in no keyring, by workspace.
    lines: Mutex<HashMap<(String, Place), HeldLine>>,
}

struct HeldLine {
    line: String,
    /// That of the keyring's item in the same place at the time. A later change there ends this line.
    over_revision: Option<String>,
}

impl Vault {
    pub fn new(home: Home) -> Arc<Self> {
        let (keyring, items, lines) = Default::default();
        Arc::new(Self { home, keyring, items, lines })
    }

    /// Gives all of one workspace's secrets and sign-ins to another key, unless that has some. The keyring's items
    /// stay where they are, since only the index leads to them.
    pub fn move_shelf(self: &Arc<Self>, from: &str, to: &str) -> Result<()> {
        let [old, new] = [from, to].map(|key| self.shelf(key.to_owned(), String::new(), &Caller::default()));
        old.hand_over_to(&new)
    }

    /// `workspace` tells workspaces apart, and `label` is for people who look into their keyring.
    pub fn shelf(self: &Arc<Self>, workspace: String, label: String, caller: &Caller) -> Shelf {
        Shelf { vault: self.clone(), workspace, label, access: keyring::Access::of(caller) }
    }
}
