//! What is stored for one call's workspace. The keyring is opened when the call first sends, and not to look around.
//! A secret's command runs only when something that is sent needs its value.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use echolot_auth::store::{IndexEntry, ItemKey, ItemKind, SecretStore, SecretsSnapshot, WorkspaceSecrets};
use echolot_common::block_on;
use echolot_proto::secrets::SecretSource;
use echolot_proto::{Caller, Error, Result, lock};
use echolot_redact::Redactor;
use echolot_workspace::model::{Manifest, Variable};
use echolot_workspace::template::Binding;
use echolot_workspace::{Root, Workspace};

/// How long a call does not run a command again that has failed, so that a run does not wait for it at each request.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);

/// The secrets and sign-ins that are stored for one workspace. Each is read at most once for a call.
pub struct StoredSecrets {
    pub secrets: WorkspaceSecrets,
    /// The index of the items, which can be read without the keyring.
    entries: OnceLock<Result<Vec<IndexEntry>>>,
    /// The values of the items, once the keyring has been [opened](Self::open).
    contents: OnceLock<SecretsSnapshot>,
    /// When and how each secret's command last failed in this call.
    command_failures: Arc<Mutex<HashMap<ItemKey, (Instant, Error)>>>,
}

impl StoredSecrets {
    pub fn of(store: &Arc<SecretStore>, workspace: &Workspace, caller: &Caller) -> Self {
        let key = secrets_key(&workspace.root, &workspace.manifest.value);
        Self {
            secrets: store.workspace_secrets(key, workspace.name(), caller),
            entries: OnceLock::new(),
            contents: OnceLock::new(),
            command_failures: Arc::default(),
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

    /// A redactor for the stored values alone.
    pub fn redactor(&self) -> Redactor {
        let entries = self.entries().unwrap_or_default();
        let of_commands: Vec<_> =
            entries.iter().filter_map(|entry| self.secrets.current_command_value(entry)).collect();
        Redactor::of(self.masked().iter().chain(&of_commands).map(String::as_str))
    }

    /// Whether `text` holds a stored value, in any form.
    pub fn is_within(&self, text: &str) -> bool {
        self.has_items() && self.redactor().finds_secret(text.as_bytes())
    }

    /// Whether a secret or a sign-in is stored. An index that cannot be read may list one.
    pub fn has_items(&self) -> bool {
        !self.entries().is_ok_and(<[_]>::is_empty) || self.secrets.holds_lines()
    }

    pub fn has_secrets(&self) -> bool {
        self.secret_keys().next().is_some()
    }

    pub fn secret_keys(&self) -> impl Iterator<Item = &ItemKey> {
        let keys = self.entries().unwrap_or_default().iter().map(|entry| &entry.place);
        keys.filter(|key| key.kind == ItemKind::Secret)
    }

    pub fn has_commands(&self) -> bool {
        self.entries().is_ok_and(|entries| entries.iter().any(|entry| entry.source() == SecretSource::Command))
    }

    /// Whether the secret of exactly this environment was in the memory of another process.
    pub fn is_lost(&self, environment: Option<&str>, name: &str) -> bool {
        self.entry(environment, name).is_some_and(|entry| self.secrets.is_lost(entry))
    }

    /// Notes that a server has refused a request with these values in it. The commands that printed any of them run
    /// again at their next use, and the names of their secrets are returned.
    pub fn expire_refused(&self, values: &[&str]) -> Vec<&str> {
        let mut names = Vec::new();
        for entry in self.entries().unwrap_or_default() {
            if values.iter().any(|value| self.secrets.expire_command_value(entry, value)) {
                names.push(entry.place.name.as_str());
            }
        }
        names
    }

    /// The secret that was set for exactly this environment. It is pending until the keyring is opened.
    pub fn binding(&self, environment: Option<&str>, name: &str) -> Option<Binding> {
        if let Err(damage) = self.entries() {
            return Some(Binding::unset_secret(name, damage.to_string()));
        }
        let entry = self.entry(environment, name)?;
        let Some(contents) = self.contents.get() else { return Some(Binding::Pending { secret: true, issuer: None }) };
        if entry.source() == SecretSource::Command {
            return Some(self.secrets.current_command_value(entry).map_or_else(|| self.deferred(entry), secret_data));
        }
        let (_, value) = contents.secrets.iter().find(|(key, _)| *key == entry.place)?;
        Some(match value {
            Ok(text) => secret_data(text.clone()),
            Err(error) => Binding::unset_secret(name, error.to_string()),
        })
    }

    /// The binding of a secret whose command has to run first.
    fn deferred(&self, entry: &IndexEntry) -> Binding {
        let entry = entry.clone();
        let secrets = self.secrets.clone();
        let failures = self.command_failures.clone();
        Binding::Deferred(Arc::new(move || {
            if let Some((failed_at, error)) = lock(&failures).get(&entry.place)
                && failed_at.elapsed() < PAUSE_AFTER_FAILURE
            {
                return Err(error.clone());
            }
            block_on(secrets.command_value(&entry)).inspect_err(|error| {
                lock(&failures).insert(entry.place.clone(), (Instant::now(), error.clone()));
            })
        }))
    }

    fn entry(&self, environment: Option<&str>, name: &str) -> Option<&IndexEntry> {
        self.entries().ok()?.iter().find(|IndexEntry { place: key, .. }| {
            key.kind == ItemKind::Secret && key.name == name && key.environment.as_deref() == environment
        })
    }

    fn entries(&self) -> Result<&[IndexEntry], &Error> {
        self.entries.get_or_init(|| self.secrets.entries()).as_deref()
    }
}

fn secret_data(text: String) -> Binding {
    Binding::Data { text, secret: true, issuer: None, scripted: false }
}

/// What a workspace's secrets, and what was accepted of it, are kept under.
pub fn secrets_key(root: &Root, manifest: &Manifest) -> String {
    let id = manifest.id.as_deref().map(str::trim).filter(|id| !id.is_empty());
    id.map_or_else(|| secrets_key_of_folder(root), |id| format!("id {id}"))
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
