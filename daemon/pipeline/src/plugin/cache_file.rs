//! Reads and writes the file in the state directory that has a plugin's tools.

use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use echolot_platform::files::create_private_folder;

use crate::tool_cache::ToolCache;

/// The version of the file's format.
pub const FORMAT: u32 = 1;

/// The cache in `file`, or `None` if the file is missing or damaged.
pub fn read(file: &Path) -> Option<ToolCache> {
    let bytes = std::fs::read(file).ok()?;
    serde_json::from_slice(&bytes).ok()
}

/// Replaces `file` in one step, since another process may be reading it.
pub fn write(file: &Path, cache: &ToolCache) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    create_private_folder(folder)?;
    let mut new_file = tempfile::NamedTempFile::new_in(folder)?;
    new_file.write_all(&serde_json::to_vec(cache)?)?;
    new_file.persist(file)?;
    Ok(())
}

/// When `file` was last written, or `None` if it is missing.
pub fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}
