//! What the process knows of a workspace beside its files.

use crate::known_secrets::KnownSecrets;
use crate::mock_origins::MockOrigins;

/// The facts that all calls in one workspace share, whoever makes them.
#[derive(Default)]
pub struct WorkspaceFacts {
    pub secrets: KnownSecrets,
    /// The specs that are kept parsed.
    pub specs: echolot_openapi::SpecCache,
    pub mocks: MockOrigins,
}
