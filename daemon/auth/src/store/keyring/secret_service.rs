//! Keeps items in the Secret Service, on the caller's session bus.
//!
//! The `keyring` crate is built on the same client. It would take the bus from this process's environment, and wait
//! without end on a silent bus or an unlock dialog.
//!
//! What is locked is asked to unlock. KeePassXC locks each item anew for every connection, unless told otherwise.

use std::collections::HashMap;
use std::time::Duration;

use echolot_platform::system::systemd_runtime_folder;
use echolot_proto::Caller;
use secret_service::{Collection, EncryptionType, Error, Item, SearchItemsResult, SecretService};

use super::{KeyringError, SERVICE};

/// The timeout of a whole operation is long enough to answer the keyring's dialog.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// Connecting shows no dialog, so a keyring that takes longer for it hangs.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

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
    for items in find_unlocked(&service, accounts).await? {
        let text = match items.first() {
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
    if let Some(item) = find_unlocked(&service, &[account]).await?.iter().flatten().next() {
        return Ok(item.set_secret(text.as_bytes(), "text/plain").await?);
    }
    let collection = default_collection(&service).await?;
    collection.create_item(label, attributes(account), text.as_bytes(), true, "text/plain").await?;
    Ok(())
}

pub async fn remove(address: &KeyringAddress, account: &str) -> Result<(), KeyringError> {
    let service = connect(address).await?;
    for item in find_unlocked(&service, &[account]).await?.iter().flatten() {
        item.delete().await?;
    }
    Ok(())
}

async fn connect(address: &KeyringAddress) -> Result<SecretService<'static>, KeyringError> {
    let session = tokio::time::timeout(CONNECT_TIMEOUT, open_session(address)).await;
    session.unwrap_or(Err(KeyringError::Silent(CONNECT_TIMEOUT)))
}

async fn open_session(KeyringAddress(address): &KeyringAddress) -> Result<SecretService<'static>, KeyringError> {
    // Other kinds of address start a program or leave the machine.
    let socket = address.split(';').find(|candidate| candidate.starts_with("unix:")).unwrap_or_default();
    let bus = zbus::connection::Builder::address(socket).build().await;
    if bus.is_err() && echolot_platform::sandbox::forbids_sockets() {
        return Err(KeyringError::Forbidden);
    }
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
    if collection.is_locked().await? {
        collection.unlock().await?;
        collection.ensure_unlocked().await?;
    }
    Ok(collection)
}

/// Returns the items of each account. Those that are locked are unlocked together, so that a person is asked once.
async fn find_unlocked<'a>(
    service: &'a SecretService<'_>,
    accounts: &[&str],
) -> Result<Vec<Vec<Item<'a>>>, KeyringError> {
    let mut results = Vec::new();
    for account in accounts {
        results.push(search(service, account).await?);
    }
    let locked: Vec<_> =
        results.iter().filter(|found| found.unlocked.is_empty()).flat_map(|found| &found.locked).collect();
    if !locked.is_empty() {
        service.unlock_all(&locked).await?;
    }
    for item in locked {
        item.ensure_unlocked().await?;
    }
    Ok(results.into_iter().map(|found| if found.unlocked.is_empty() { found.locked } else { found.unlocked }).collect())
}

async fn search<'a>(
    service: &'a SecretService<'_>,
    account: &str,
) -> Result<SearchItemsResult<Item<'a>>, KeyringError> {
    let found = service.search_items(attributes(account)).await?;
    if !found.unlocked.is_empty() || !found.locked.is_empty() {
        return Ok(found);
    }
    // Some services hide their items while they are locked.
    default_collection(service).await?;
    Ok(service.search_items(attributes(account)).await?)
}

fn attributes(account: &str) -> HashMap<&str, &str> {
    HashMap::from([("service", SERVICE), ("username", account)])
}

impl From<Error> for KeyringError {
    fn from(cause: Error) -> Self {
        match cause {
            Error::Locked | Error::Prompt => Self::Locked,
            cause => Self::Failed(cause.to_string()),
        }
    }
}
