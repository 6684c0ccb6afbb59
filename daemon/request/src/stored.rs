//! What the keyring holds for one call's workspace. It is opened when the call first sends, and not to look around.

use std::sync::{Arc, OnceLock};

use echolot_auth::store::{IndexEntry, ItemKind, SecretStore, SecretsSnapshot, WorkspaceSecrets};
use echolot_common::block_on;
use echolot_proto::{Caller, Error, Result};
use echolot_workspace::model::Variable;
use echolot_workspace::template::Binding;
use echolot_workspace::{Root, Workspace};

/// The secrets and sign-ins that are stored for one workspace. Each is read at most once for a call.
pub struct StoredSecrets {
    pub secrets: WorkspaceSecrets,
    /// The index of the items, which can be read without the keyring.
    entries: OnceLock<Result<Vec<IndexEntry>>>,
    /// The values of the items, once the keyring has been [opened](Self::open).
    contents: OnceLock<SecretsSnapshot>,
}

impl StoredSecrets {
    pub fn of(store: &Arc<SecretStore>, workspace: &Workspace, caller: &Caller) -> Self {
        let id = workspace.manifest.value.id.as_deref().map(str::trim).filter(|id| !id.is_empty());
        let key = id.map_or_else(|| secrets_key_of_folder(&workspace.root), |id| format!("id {id}"));
        Self {
            secrets: store.workspace_secrets(key, workspace.name(), caller),
            entries: OnceLock::new(),
            contents: OnceLock::new(),
        }
    }

    /// Reads every item of the workspace, since any of them could turn up in a response and must be masked there.
    /// A keyring that fails holds up only what needs a value from it.
    pub fn open(&self, caller: &Caller) {
        self.contents.get_or_init(|| {
            let mut contents = match self.entries() {
                Ok(entries @ [_, ..]) => block_on(self.secrets.contents(entries)),
                _ => SecretsSnapshot::default(),
            };
            contents.masked.extend(self.secrets.printed_tokens(secrets_in_process(caller)));
            contents
        });
    }

    /// The stored values that must be masked. There are none until the keyring is opened.
    pub fn masked(&self) -> &[String] {
        self.contents.get().map_or(&[], |contents| &contents.masked)
    }

    pub fn has_secrets(&self) -> bool {
        self.entries().is_ok_and(|entries| entries.iter().any(|entry| entry.place.kind == ItemKind::Secret))
    }

    /// Whether every secret has been read.
    pub fn is_readable(&self) -> bool {
        self.contents.get().is_some_and(|contents| contents.secrets.iter().all(|(_, value)| value.is_ok()))
    }

    /// The secret that was set for exactly this environment. It is pending until the keyring is opened.
    pub fn binding(&self, environment: Option<&str>, name: &str) -> Option<Binding> {
        let entries = match self.entries() {
            Ok(entries) => entries,
            Err(damage) => return Some(Binding::unset_secret(name, damage.to_string())),
        };
        let key = entries.iter().map(|entry| &entry.place).find(|key| {
            key.kind == ItemKind::Secret && key.name == name && key.environment.as_deref() == environment
        })?;
        let Some(contents) = self.contents.get() else { return Some(Binding::Pending { secret: true, issuer: None }) };
        let (_, value) = contents.secrets.iter().find(|(read_key, _)| read_key == key)?;
        Some(match value {
            Ok(text) => Binding::Data { text: text.clone(), secret: true, issuer: None, scripted: false },
            Err(error) => Binding::unset_secret(name, error.to_string()),
        })
    }

    fn entries(&self) -> Result<&[IndexEntry], &Error> {
        self.entries.get_or_init(|| self.secrets.entries()).as_deref()
    }
}

/// The key of the secrets of a workspace that has no id.
pub fn secrets_key_of_folder(root: &Root) -> String {
    format!("folder {}", root.path().display())
}

/// The values of the caller's `ECHOLOT_SECRET_…` variables.
pub fn secrets_in_process(caller: &Caller) -> impl Iterator<Item = &str> {
    let secrets = caller.environment.iter().filter(|(name, _)| name.starts_with(Variable::SECRET_PREFIX));
    secrets.map(|(_, value)| value.as_str())
}
