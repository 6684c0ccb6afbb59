//! The file in which `mcp check` pins a server's tools, to compare a later list with.

use std::io::Write;
use std::path::Path;

use echolot_mcp_client::baseline;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::read_named;
use serde_json::Value;

/// Returns the tools that a baseline has pinned.
pub fn read_baseline(file: &Path) -> Result<Vec<Value>> {
    let unusable = |cause: String| {
        Error::new(Code::InvalidFile, format!("The baseline {} cannot be used: {cause}.", file.display()))
            .hint("Make one with --save-baseline.")
    };
    let text = read_named(file).map_err(|cause| unusable(cause.to_string()))?;
    baseline::read(&text).map_err(unusable)
}

/// Pins the tools. It replaces only an empty file or another baseline.
pub fn write_baseline(file: &Path, tools: &[Value]) -> Result<()> {
    if file.metadata().is_ok_and(|existing| existing.len() > 0) && read_baseline(file).is_err() {
        return Err(Error::new(Code::Conflict, format!("{} exists and is no baseline.", file.display()))
            .hint("It was left as it is. Name another file."));
    }
    write_atomically(file, &baseline::pin(tools))
        .map_err(|cause| Error::io(format_args!("write the baseline {}", file.display()), cause))
}

fn write_atomically(file: &Path, text: &str) -> std::io::Result<()> {
    // A temporary file is private by default, and a baseline is to be as readable as any other new file.
    let readable = echolot_platform::files::ordinary_permissions();
    let mut temporary = tempfile::Builder::new().permissions(readable).tempfile_in(file.parent().unwrap_or(file))?;
    temporary.write_all(text.as_bytes())?;
    temporary.persist(file)?;
    Ok(())
}
