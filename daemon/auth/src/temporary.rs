//! The former names of public items, kept until their users in other crates have moved.

use std::sync::Arc;

use echolot_proto::{Caller, Result};

use crate::store::{SecretStore, WorkspaceSecrets};

pub mod root {
    pub use crate::OAuthTransport as Courier;
    #[deprecated(note = "use SignInSlot")]
    pub type Slot = crate::SignInSlot;
    #[deprecated(note = "use FoundSignIn")]
    pub type Found = crate::FoundSignIn;
    #[deprecated(note = "use SignInLocation")]
    pub type Kept = crate::SignInLocation;
    #[deprecated(note = "use SignInRecord")]
    pub type SignIn = crate::SignInRecord;
}

pub mod oauth {
    #[deprecated(note = "use OAuthClient")]
    pub type Client = crate::oauth::OAuthClient;
    #[deprecated(note = "use GrantFlow")]
    pub type Flow = crate::oauth::GrantFlow;
    #[deprecated(note = "use OAuthGrant")]
    pub type Grant = crate::oauth::OAuthGrant;
    #[deprecated(note = "use AuthorizationServer")]
    pub type Discovered = crate::oauth::AuthorizationServer;
    #[deprecated(note = "use SignInInteraction")]
    pub type Visitor<'a> = crate::oauth::SignInInteraction<'a>;
    #[deprecated(note = "use BearerChallenge")]
    pub type Challenge = crate::oauth::BearerChallenge;
    #[deprecated(note = "use ServerOAuthSettings")]
    pub type ServerSettings = crate::oauth::ServerOAuthSettings;
}

pub mod store {
    #[deprecated(note = "use WorkspaceSecrets")]
    pub type Shelf = crate::store::WorkspaceSecrets;
    #[deprecated(note = "use ItemKind")]
    pub type Kind = crate::store::ItemKind;
    #[deprecated(note = "use ItemKey")]
    pub type Place = crate::store::ItemKey;
    #[deprecated(note = "use IndexEntry")]
    pub type Entry = crate::store::IndexEntry;
    #[deprecated(note = "use SecretsSnapshot")]
    pub type Contents = crate::store::SecretsSnapshot;
    #[deprecated(note = "use KeyringError")]
    pub type Trouble = crate::store::KeyringError;
    #[deprecated(note = "use SecretStore")]
    pub type Vault = crate::store::SecretStore;
}

impl SecretStore {
    #[deprecated(note = "use workspace_secrets")]
    pub fn shelf(self: &Arc<Self>, workspace: String, label: String, caller: &Caller) -> WorkspaceSecrets {
        self.workspace_secrets(workspace, label, caller)
    }

    #[deprecated(note = "use move_workspace")]
    pub fn move_shelf(self: &Arc<Self>, from: &str, to: &str) -> Result<()> {
        self.move_workspace(from, to)
    }
}
