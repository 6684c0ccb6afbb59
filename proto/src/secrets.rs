//! A workspace's secrets in the system keyring. No value ever travels back.

use serde::{Deserialize, Serialize};

use crate::wire::method;
use crate::workspace::Location;

/// The longest value, in bytes.
pub const MAX_SECRET: usize = 64_000;

/// Names one secret of a workspace.
#[derive(Clone, Serialize, Deserialize)]
pub struct SecretName {
    pub workspace: Location,
    /// The environment that the secret belongs to. With none, the secret is the whole workspace's.
    pub environment: Option<String>,
    pub name: String,
}

/// Stores a secret's value. Without a value it only checks that one could be stored, so that nobody types a secret in
/// vain.
#[derive(Serialize, Deserialize)]
pub struct SetSecret {
    pub secret: SecretName,
    pub value: Option<String>,
}
method!(SetSecret, "secret.set" -> ChangedSecret);

/// Removes a secret's value from the keyring.
#[derive(Serialize, Deserialize)]
pub struct RemoveSecret {
    pub secret: SecretName,
}
method!(RemoveSecret, "secret.remove" -> ChangedSecret);

/// The secret that was stored or removed.
#[derive(Debug, Serialize, Deserialize)]
pub struct ChangedSecret {
    pub name: String,
    pub environment: Option<String>,
    pub warnings: Vec<String>,
}

/// Lists a workspace's secrets, without their values.
#[derive(Serialize, Deserialize)]
pub struct ListSecrets {
    pub workspace: Location,
    /// Narrows the list to the secrets that count in this environment.
    pub environment: Option<String>,
}
method!(ListSecrets, "secret.list" -> Vec<ListedSecret>);

/// A secret, and where its value comes from.
#[derive(Debug, Serialize, Deserialize)]
pub struct ListedSecret {
    pub name: String,
    pub environment: Option<String>,
    /// Whether a file of the workspace has a secret of this name.
    pub declared: bool,
    /// Whether the keyring holds a value for exactly this name and environment.
    pub keyring: bool,
    /// The caller's process variable that gives the secret a value, which wins over the keyring.
    pub variable: Option<String>,
}
