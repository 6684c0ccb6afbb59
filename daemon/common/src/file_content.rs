//! Where the bytes of a file to upload are.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

/// The content of a file in a request's body.
#[derive(Clone, Debug)]
pub enum FileContent {
    /// A file of the workspace, which is read while it is sent, and must not have changed by then.
    OnDisk { path: PathBuf, modified: SystemTime },
    /// A file that came with the call.
    InMemory(Arc<[u8]>),
}
