//! Where `secret set` puts what it is given: a value in the keyring or else in the daemon's memory, and a command in
//! the state directory.

use echolot_auth::store::{ItemKey, KeyringError, SecretCommand, WorkspaceSecrets};
use echolot_proto::secrets::SecretSource;
use echolot_proto::{Error, Result};

use crate::context::Context;

const OFFER_OF_COMMAND: &str = "store a command that prints the value, with --command 'pass show …'";

/// Stores a value, and says where. Without a value, it says where one would go.
///
/// Memory is only for a machine without a keyring. It never stands in for one that is locked or failing, or that has
/// the secret and cannot be reached, since the older value would be back after a restart.
pub async fn store_value(
    context: &Context,
    secrets: &WorkspaceSecrets,
    key: &ItemKey,
    value: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<SecretSource> {
    let entries = secrets.entries()?;
    let old_source = entries.iter().find(|entry| entry.place == *key).map(|entry| entry.source());
    let is_in_keyring = secrets.is_in_keyring(key);
    let kept_in = match secrets.probe().await {
        Ok(()) => SecretSource::Keyring,
        Err(cause) if !cause.is_absence() => return Err(with_offer_of_command(cause.into())),
        Err(cause) if is_in_keyring => return Err(held_by_absent_keyring(cause)),
        Err(cause) if !context.engine.is_daemon() => return Err(no_daemon(cause)),
        Err(_) => SecretSource::Memory,
    };
    let Some(value) = value else { return Ok(kept_in) };
    if kept_in == SecretSource::Memory {
        secrets.hold_secret(key, value).await?;
    } else {
        secrets.set_secret(key.environment.as_deref(), &key.name, value).await.map_err(with_offer_of_command)?;
    }
    if old_source == Some(SecretSource::Command) {
        warnings.push("The value replaces the command that was stored for this secret.".to_owned());
    }
    Ok(kept_in)
}

/// Stores a command in the place of whatever was stored for its secret.
pub async fn store_command(
    secrets: &WorkspaceSecrets,
    key: &ItemKey,
    command: SecretCommand,
    warnings: &mut Vec<String>,
) -> Result<SecretSource> {
    secrets.set_command(key, command).await?;
    if secrets.is_in_keyring(key) && secrets.remove_from_keyring(key).await != Ok(true) {
        warnings.push("The keyring cannot be used now, so it still holds the earlier value. The command wins.".into());
    }
    Ok(SecretSource::Command)
}

fn with_offer_of_command(error: Error) -> Error {
    let hint = format!("{} Or {OFFER_OF_COMMAND}.", error.hint.as_deref().unwrap_or_default());
    error.hint(hint.trim_start())
}

fn held_by_absent_keyring(cause: KeyringError) -> Error {
    let mut error = with_offer_of_command(cause.into());
    error.message += " This secret is stored in the keyring, and is not moved to the daemon's memory.";
    error
}

fn no_daemon(cause: KeyringError) -> Error {
    let mut error = Error::from(cause);
    error.message += " Without the daemon, nothing can keep the value in memory either.";
    let keyring_hint = error.hint.take().unwrap_or_default();
    error.hint(format!("Run `echolot daemon start` and set it again, or {OFFER_OF_COMMAND}. {keyring_hint}"))
}
