//! Stores the secrets that are in no keyring: values in this process's memory, and commands.
//!
//! They have an index of their own, which a version that knows only the keyring never rewrites.

use std::path::PathBuf;

use echolot_proto::secrets::SecretSource;
use echolot_proto::{Error, Result, lock};

use super::index::{self, Holder};
use super::workspace_secrets::StoredSecret;
use super::{CachedItem, IndexEntry, ItemKey, SecretCommand, WorkspaceSecrets, files};
use crate::format;

impl WorkspaceSecrets {
    /// Keeps a secret's value until this process ends. Only its name is written down.
    pub async fn hold_secret(&self, key: &ItemKey, value: &str) -> Result<()> {
        let entry = new_entry(key, Holder::Memory);
        let text = format::encode(&StoredSecret { secret: value.to_owned() });
        let item = CachedItem { revision: entry.revision.clone(), text: Some(text) };
        lock(&self.store.cached_items).insert(entry.account.clone(), item);
        self.replace_beside_keyring(key, Some(entry)).await?;
        Ok(())
    }

    /// Stores the command that gives a secret its value, and does not run it.
    pub async fn set_command(&self, key: &ItemKey, command: SecretCommand) -> Result<()> {
        self.replace_beside_keyring(key, Some(new_entry(key, Holder::Command(command)))).await?;
        Ok(())
    }

    /// Whether the value of `entry` was in the memory of another process.
    pub fn is_lost(&self, entry: &IndexEntry) -> bool {
        entry.source() == SecretSource::Memory && !self.is_cached(entry)
    }

    /// Returns what the command of `entry` has printed, unless the command has to run first.
    pub fn current_command_value(&self, entry: &IndexEntry) -> Option<String> {
        self.store.command_runs.current_value(entry)
    }

    /// Returns the value of a secret that a command gives. The command runs if there is no current one.
    pub async fn command_value(&self, entry: &IndexEntry) -> Result<String> {
        match &entry.holder {
            Holder::Command(command) => self.store.command_runs.value(entry, command).await,
            _ => Err(Error::internal("the secret has no command")),
        }
    }

    /// Notes that a server has refused `value`. If the command of `entry` printed it, that runs again at the next use,
    /// and the result is true.
    pub fn expire_command_value(&self, entry: &IndexEntry, value: &str) -> bool {
        self.store.command_runs.expire(entry, value)
    }

    /// Forgets a value in memory or a command, and says whether there was one.
    pub(super) async fn remove_beside_keyring(&self, key: &ItemKey) -> Result<bool> {
        self.replace_beside_keyring(key, None).await
    }

    pub(super) fn beside_index_file(&self) -> PathBuf {
        files::path(self.home(), &self.index_name(), "sources")
    }

    /// Puts `new` in the place of the entry for `key`, and says whether there was one.
    async fn replace_beside_keyring(&self, key: &ItemKey, new: Option<IndexEntry>) -> Result<bool> {
        let _lock = files::lock(self.home(), &self.index_name()).await?;
        let mut entries = index::read(&self.beside_index_file())?;
        let old = entries.extract_if(.., |entry| entry.place == *key).next();
        if old.is_none() && new.is_none() {
            return Ok(false);
        }
        entries.extend(new);
        index::write(&self.beside_index_file(), &self.workspace, entries)?;
        let Some(old) = old else { return Ok(false) };
        lock(&self.store.cached_items).remove(&old.account);
        self.store.command_runs.forget(&old);
        Ok(true)
    }
}

/// Makes an entry with an account of its own, so that no process takes an earlier value for its value.
fn new_entry(key: &ItemKey, holder: Holder) -> IndexEntry {
    IndexEntry { place: key.clone(), account: index::random_name(), revision: index::random_name(), holder }
}
