//! What crosses the socket between `echolot` and its host, and where the socket is.
//!
//! Everything here is plain data. Fields are only ever added, with defaults, so that a CLI and a daemon of
//! different versions still understand each other.

pub mod agents;
pub mod approvals;
mod caller;
pub mod daemon;
mod error;
pub mod flow;
pub mod hello;
pub mod history;
mod home;
pub mod import;
pub mod inspect;
pub mod mocks;
pub mod page;
pub mod policy;
pub mod run;
pub mod secrets;
pub mod send;
pub mod serve;
pub mod setup;
pub mod sign_in;
pub mod specs;
pub mod text;
pub mod wire;
pub mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use caller::Caller;
pub use error::{Code, Error, Result};
pub use home::Home;
pub use wire::Method;

/// The product's version, the same in every crate.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A panic fails one call, so it must not poison a lock for the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
