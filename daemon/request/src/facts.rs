//! What the process knows of a workspace beside its files.

use echolot_redact::{KnownSecrets, Redactor};

use crate::mock_origins::MockOrigins;

/// The facts that all calls in one workspace share, whoever makes them.
#[derive(Default)]
pub struct WorkspaceFacts {
    pub secrets: KnownSecrets,
    /// The specs that are kept parsed.
    pub specs: echolot_openapi::SpecCache,
    pub mocks: MockOrigins,
}

impl WorkspaceFacts {
    /// A redactor for the secrets that the workspace has met.
    pub fn redactor(&self) -> Redactor {
        Redactor::new(&self.secrets)
    }
}
