//! What the process knows of a workspace beside its files.

use std::sync::Mutex;

use echolot_proto::lock;

use crate::known_secrets::KnownSecrets;

/// The facts that all calls in one workspace share, whoever makes them.
#[derive(Default)]
pub struct WorkspaceFacts {
    pub secrets: KnownSecrets,
    /// The specs that are kept parsed.
    pub specs: echolot_openapi::SpecCache,
    pub mocks: MockOrigins,
}

/// The origins at which the workspace's mocks answer now.
#[derive(Default)]
pub struct MockOrigins(Mutex<Vec<String>>);

impl MockOrigins {
    pub fn set(&self, origins: Vec<String>) {
        *lock(&self.0) = origins;
    }

    pub fn is_any_running(&self) -> bool {
        !lock(&self.0).is_empty()
    }

    pub fn answers_at(&self, origin: &str) -> bool {
        lock(&self.0).iter().any(|running| running == origin)
    }
}
