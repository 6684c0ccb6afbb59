//! Reaches the system keyring, with a limit on how long it may take.
//!
//! Every operation connects anew. They are rare, and a keyring that was locked or restarted then needs no care.

#[cfg_attr(target_os = "macos", path = "keychain.rs")]
#[cfg_attr(not(target_os = "macos"), path = "secret_service.rs")]
mod platform;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use echolot_proto::{Caller, Code, Error, SANDBOX_HINT, lock};
use futures_util::future::BoxFuture;

/// The service name that all of Echolot's items have.
const SERVICE: &str = "echolot";
/// After a timeout the keyring is left alone this long, or each step of one command would wait for it again.
const PAUSE_AFTER_TIMEOUT: Duration = Duration::from_secs(5);

/// The system keyring, and what this process remembers of its last timeout.
#[derive(Default)]
pub(super) struct Keyring {
    /// When the keyring last failed to answer, and how long it had been waited for.
    last_timeout: Mutex<Option<(Instant, Duration)>>,
}

impl Keyring {
    /// Returns the text of each item that is there. With no accounts, it only shows that the keyring works.
    pub async fn read(&self, access: &KeyringAccess, accounts: &[&str]) -> Result<Vec<Option<String>>, KeyringError> {
        self.with_timeout(Box::pin(platform::read(access.address()?, accounts))).await
    }

    pub async fn write(
        &self,
        access: &KeyringAccess,
        account: &str,
        label: &str,
        text: &str,
    ) -> Result<(), KeyringError> {
        self.with_timeout(Box::pin(platform::write(access.address()?, account, label, text))).await
    }

    pub async fn remove(&self, access: &KeyringAccess, account: &str) -> Result<(), KeyringError> {
        self.with_timeout(Box::pin(platform::remove(access.address()?, account))).await
    }

    async fn with_timeout<T>(&self, work: BoxFuture<'_, Result<T, KeyringError>>) -> Result<T, KeyringError> {
        if let Some((since, waited)) = *lock(&self.last_timeout)
            && since.elapsed() < PAUSE_AFTER_TIMEOUT
        {
            return Err(KeyringError::Silent(waited));
        }
        let outcome = tokio::time::timeout(platform::TIMEOUT, work).await;
        let outcome = outcome.unwrap_or(Err(KeyringError::Silent(platform::TIMEOUT)));
        if let Err(KeyringError::Silent(waited)) = outcome {
            *lock(&self.last_timeout) = Some((Instant::now(), waited));
        }
        outcome
    }
}

/// Whether a caller uses the keyring, and which one.
#[derive(Clone, PartialEq)]
pub(super) enum KeyringAccess {
    Off,
    At(platform::KeyringAddress),
}

impl KeyringAccess {
    /// `ECHOLOT_KEYCHAIN` decides. Without it, the keyring is on except in CI.
    pub fn of(caller: &Caller) -> Self {
        let is_yes = |value: &str| !["0", "false", "no", "off"].contains(&value.trim().to_lowercase().as_str());
        let is_on = match caller.variable("ECHOLOT_KEYCHAIN") {
            Some(setting) => is_yes(setting),
            None => !caller.variable("CI").is_some_and(is_yes),
        };
        if is_on { Self::At(platform::KeyringAddress::of(caller)) } else { Self::Off }
    }

    fn address(&self) -> Result<&platform::KeyringAddress, KeyringError> {
        match self {
            Self::Off => Err(KeyringError::Off),
            Self::At(address) => Ok(address),
        }
    }
}

/// Why the keyring cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyringError {
    /// The caller has turned the keyring off.
    Off,
    Missing(String),
    /// A sandbox keeps this process from the keyring, which may well be there.
    Forbidden,
    /// The keyring is locked, or was asked for an item and did not give it.
    Locked,
    /// The keyring did not answer in this time.
    Silent(Duration),
    Failed(String),
}

impl KeyringError {
    /// Whether there is no keyring to wait for, as opposed to one that is there and does not work right now.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::Off | Self::Missing(_))
    }
}

impl From<KeyringError> for Error {
    fn from(error: KeyringError) -> Self {
        let (message, hint) = match error {
            KeyringError::Off => {
                ("The keyring is turned off, by ECHOLOT_KEYCHAIN or CI.".to_owned(), "ECHOLOT_KEYCHAIN=1 turns it on.")
            }
            KeyringError::Missing(why) => (
                format!("There is no keyring: {why}."),
                "Start a Secret Service, such as GNOME Keyring or KeePassXC, and try again.",
            ),
            KeyringError::Forbidden => ("A sandbox keeps this process from the keyring.".to_owned(), SANDBOX_HINT),
            KeyringError::Locked => {
                ("The keyring is locked.".to_owned(), "Unlock it, allow access if it asks, and try again.")
            }
            KeyringError::Silent(waited) => (
                format!("The keyring did not answer within {} s.", waited.as_secs()),
                "Answer its dialog if it shows one, or restart it, and try again.",
            ),
            KeyringError::Failed(why) => {
                (format!("The keyring failed: {why}."), "Unlock or restart it, and try again.")
            }
        };
        Self::new(Code::Keyring, message).hint(hint)
    }
}
