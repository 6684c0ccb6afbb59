//! Keeps items in the Secret Service, on the caller's session bus.
//!
//! The `keyring` crate is built on the same client. It would take the bus from this process's environment, and wait
//! without end on a silent bus or an unlock dialog.

use std::collections::HashMap;
use std::time::Duration;

use echolot_platform::system::systemd_runtime_folder;
use echolot_proto::Caller;
use secret_service::{Collection, EncryptionType, Error, Item, SecretService};

use super::{KeyringError, SERVICE};

pub const TIMEOUT: Duration = Duration::from_secs(4);

/// The D-Bus address of a session bus.
#[derive(Clone, PartialEq)]
pub struct KeyringAddress(String);

impl KeyringAddress {
    /// Finds the caller's bus. Some MCP clients strip both variables from a server's environment, which leaves
    /// systemd's place for the bus.
    pub fn of(caller: &Caller) -> Self {
        let usual = systemd_runtime_folder();
        let in_folder = format!("unix:path={}/bus", caller.variable("XDG_RUNTIME_DIR").unwrap_or(&usual));
        Self(caller.variable("DBUS_SESSION_BUS_ADDRESS").map_or(in_folder, str::to_owned))
    }
}

pub async fn read(address: &KeyringAddress, accounts: &[&str]) -> Result<Vec<Option<String>>, KeyringError> {
    let service = connect(address).await?;
    if accounts.is_empty() {
        default_collection(&service).await?;
    }
    let mut texts = Vec::new();
    for account in accounts {
        let text = match find(&service, account).await?.first() {
            Some(item) => Some(String::from_utf8_lossy(&item.get_secret().await?).into_owned()),
            None => None,
        };
        texts.push(text);
    }
    Ok(texts)
}

pub async fn write(address: &KeyringAddress, account: &str, label: &str, text: &str) -> Result<(), KeyringError> {
    let service = connect(address).await?;
    // The item may be in a collection that is no longer the default one, and must not come to exist twice.
    if let Some(item) = find(&service, account).await?.first() {
        return Ok(item.set_secret(text.as_bytes(), "text/plain").await?);
    }
    let collection = default_collection(&service).await?;
    collection.create_item(label, attributes(account), text.as_bytes(), true, "text/plain").await?;
    Ok(())
}

pub async fn remove(address: &KeyringAddress, account: &str) -> Result<(), KeyringError> {
    let service = connect(address).await?;
    for item in find(&service, account).await? {
        item.delete().await?;
    }
    Ok(())
}

async fn connect(KeyringAddress(address): &KeyringAddress) -> Result<SecretService<'static>, KeyringError> {
    // Other kinds of address start a program or leave the machine.
    let socket = address.split(';').find(|candidate| candidate.starts_with("unix:")).unwrap_or_default();
    let bus = zbus::connection::Builder::address(socket).build().await;
    let bus = bus.map_err(|_| KeyringError::Missing(format!("no session bus answers at {address}")))?;
    SecretService::connect_with_existing(EncryptionType::Dh, bus).await.map_err(|cause| {
        let text = cause.to_string();
        let is_unknown = ["ServiceUnknown", "NameHasNoOwner", "Spawn"].iter().any(|name| text.contains(name));
        if is_unknown {
            KeyringError::Missing("the session bus has no Secret Service".to_owned())
        } else {
            cause.into()
        }
    })
}

async fn default_collection<'a>(service: &'a SecretService<'_>) -> Result<Collection<'a>, KeyringError> {
    let collection = service.get_default_collection().await.map_err(|cause| match cause {
        Error::NoResult => KeyringError::Missing("the Secret Service has no default collection".to_owned()),
        cause => cause.into(),
    })?;
    collection.ensure_unlocked().await?;
    Ok(collection)
}

/// Returns the items of `account`, and fails if a lock may be hiding them.
async fn find<'a>(service: &'a SecretService<'_>, account: &str) -> Result<Vec<Item<'a>>, KeyringError> {
    let found = service.search_items(attributes(account)).await?;
    if found.unlocked.is_empty() && !found.locked.is_empty() {
        return Err(KeyringError::Locked);
    }
    if found.unlocked.is_empty() {
        // Some services hide their items while they are locked.
        default_collection(service).await?;
    }
    Ok(found.unlocked)
}

fn attributes(account: &str) -> HashMap<&str, &str> {
    HashMap::from([("service", SERVICE), ("username", account)])
}

impl From<Error> for KeyringError {
    fn from(cause: Error) -> Self {
        match cause {
            Error::Locked => Self::Locked,
            cause => Self::Failed(cause.to_string()),
        }
    }
}
