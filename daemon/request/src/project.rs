//! The project that a call is made for, which a plugin runs in.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

/// Where an actor works.
#[derive(Clone, PartialEq)]
pub struct Project {
    pub folder: PathBuf,
    /// The roots as an agent's client has listed them, if it has any to offer.
    pub roots: Option<Arc<[Value]>>,
}
