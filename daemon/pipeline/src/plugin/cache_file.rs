//! Reads and writes the file in the state directory that has a plugin's tools.

use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use echolot_platform::files::create_private_folder;

use serde_json::Value;

use super::definition::HINTS;
use crate::tool_cache::ToolCache;

/// The version of the file's format.
pub const FORMAT: u32 = 2;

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

/// Whether a tool that a person saw in format 1 is still the same. `listed` is the tool as its server has it, and `now`
/// as it is offered.
///
/// That format had no icons, no `_meta` and no title among the annotations, and mended a schema in another way.
pub fn is_same_as_in_format_1(seen: &Value, listed: &Value, now: &Value) -> bool {
    let has_same_texts = ["title", "description"].iter().all(|key| seen[key] == now[key]);
    let has_same_hints = HINTS.iter().all(|hint| seen["annotations"][hint] == now["annotations"][hint]);
    let is_mended = listed["inputSchema"] != now["inputSchema"];
    has_same_texts && has_same_hints && (is_mended || seen["inputSchema"] == now["inputSchema"])
}
