//! The system keyring, with a limit on how long it may take.
//!
//! Every operation connects anew. They are rare, and a keyring that was locked or restarted then needs no care.

#[cfg_attr(target_os = "macos", path = "keychain.rs")]
#[cfg_attr(not(target_os = "macos"), path = "secret_service.rs")]
mod platform;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use echolot_proto::{Caller, Code, Error};
use futures_util::future::BoxFuture;

use crate::lock;

/// What the items of Echolot have in common.
const SERVICE: &str = "echolot";
/// After a silence the keyring is left alone this long, or each step of one command would wait for it again.
const REST: Duration = Duration::from_secs(5);

#[derive(Clone, PartialEq)]
pub(super) enum Access {
    Off,
    At(platform::Address),
}

/// Why the keyring cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    Off,
    Missing(String),
    Locked,
    Silent,
    Failed(String),
}

#[derive(Default)]
pub(super) struct Keyring {
    fell_silent: Mutex<Option<Instant>>,
}

impl Access {
    pub fn of(caller: &Caller) -> Self {
        let is_yes = |value: &str| !["0", "false", "no", "off"].contains(&value.trim().to_lowercase().as_str());
        let is_on = caller.variable("ECHOLOT_KEYCHAIN").map_or(!caller.variable("CI").is_some_and(is_yes), is_yes);
        if is_on { Self::At(platform::Address::of(caller)) } else { Self::Off }
    }

    fn address(&self) -> Result<&platform::Address, Trouble> {
        match self {
            Self::Off => Err(Trouble::Off),
            Self::At(address) => Ok(address),
        }
    }
}

impl Keyring {
    /// The text of each item that is there.
    pub async fn read(&self, access: &Access, accounts: &[&str]) -> Result<Vec<Option<String>>, Trouble> {
        self.bounded(Box::pin(platform::read(access.address()?, accounts))).await
    }

    pub async fn write(&self, access: &Access, account: &str, label: &str, text: &str) -> Result<(), Trouble> {
        self.bounded(Box::pin(platform::write(access.address()?, account, label, text))).await
    }

    pub async fn remove(&self, access: &Access, account: &str) -> Result<(), Trouble> {
        self.bounded(Box::pin(platform::remove(access.address()?, account))).await
    }

    async fn bounded<T>(&self, work: BoxFuture<'_, Result<T, Trouble>>) -> Result<T, Trouble> {
        if lock(&self.fell_silent).is_some_and(|since| since.elapsed() < REST) {
            return Err(Trouble::Silent);
        }
        tokio::time::timeout(platform::PATIENCE, work).await.unwrap_or_else(|_| {
            *lock(&self.fell_silent) = Some(Instant::now());
            Err(Trouble::Silent)
        })
    }
}

impl Trouble {
    /// There is none to wait for, as opposed to one that is there and does not work right now.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::Off | Self::Missing(_))
    }
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        let (message, hint) = match trouble {
            Trouble::Off => {
                ("The keyring is turned off, by ECHOLOT_KEYCHAIN or CI.".to_owned(), "ECHOLOT_KEYCHAIN=1 turns it on.")
            }
            Trouble::Missing(why) => (
                format!("There is no keyring: {why}."),
                "Start a Secret Service, such as GNOME Keyring or KeePassXC, and try again.",
            ),
            Trouble::Locked => ("The keyring is locked.".to_owned(), "Unlock it, and try again."),
            Trouble::Silent => (
                format!("The keyring did not answer within {} s.", platform::PATIENCE.as_secs()),
                "Answer its dialog if it shows one, or restart it, and try again.",
            ),
            Trouble::Failed(why) => (format!("The keyring failed: {why}."), "Unlock or restart it, and try again."),
        };
        Self::new(Code::Keyring, message).hint(hint)
    }
}
