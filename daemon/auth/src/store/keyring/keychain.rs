//! Keeps items in the user's login keychain on macOS.

use std::time::Duration;

use apple_native_keyring_store::keychain::Store;
use echolot_proto::Caller;
use keyring_core::api::CredentialStoreApi;
use keyring_core::{Entry, Error};

use super::{KeyringError, SERVICE};

/// The timeout is long enough to answer the dialog in which the system asks whether this program may read an item.
pub const TIMEOUT: Duration = Duration::from_secs(20);

/// The address of the keychain holds nothing, since each user has just one.
#[derive(Clone, PartialEq)]
pub struct KeyringAddress;

impl KeyringAddress {
    pub fn of(_: &Caller) -> Self {
        Self
    }
}

pub async fn read(_: &KeyringAddress, accounts: &[&str]) -> Result<Vec<Option<String>>, KeyringError> {
    let mut texts = Vec::new();
    for account in accounts {
        texts.push(with_item(account, |item| item.get_password()).await?);
    }
    Ok(texts)
}

pub async fn write(_: &KeyringAddress, account: &str, _label: &str, text: &str) -> Result<(), KeyringError> {
    let text = text.to_owned();
    let written = with_item(account, move |item| item.set_password(&text)).await?;
    written.ok_or_else(|| KeyringError::Failed("it did not take the item".to_owned()))
}

pub async fn remove(_: &KeyringAddress, account: &str) -> Result<(), KeyringError> {
    with_item(account, |item| item.delete_credential()).await?;
    Ok(())
}

/// Runs `work` on a thread of its own, so that the wait for it can be given up. Returns `None` if there is no such
/// item.
async fn with_item<T: Send + 'static>(
    account: &str,
    work: impl FnOnce(Entry) -> Result<T, Error> + Send + 'static,
) -> Result<Option<T>, KeyringError> {
    let account = account.to_owned();
    match tokio::task::spawn_blocking(move || work(Store::new()?.build(SERVICE, &account, None)?)).await {
        Ok(Ok(value)) => Ok(Some(value)),
        Ok(Err(Error::NoEntry)) => Ok(None),
        Ok(Err(cause)) => Err(KeyringError::Failed(cause.to_string())),
        Err(cause) => Err(KeyringError::Failed(cause.to_string())),
    }
}
