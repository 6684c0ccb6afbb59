//! Reads the names by which files refer to an OpenAPI document.

use echolot_proto::{Error, Result};

use crate::table::TableReader;

/// The folder that holds a workspace's specs.
pub const SPECS: &str = "specs";

/// Returns a spec's path relative to the workspace, for `shop.yaml` as well as `specs/shop.yaml`.
pub fn spec_path(named: &str) -> Result<String> {
    let named = named.trim().replace('\\', "/");
    let parts: Vec<_> = named.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let parts = parts.strip_prefix(&[SPECS]).unwrap_or(&parts);
    let is_hidden = |part: &&str| part.starts_with('.') || part.contains(char::is_control);
    if parts.is_empty() || named.starts_with('/') || named.contains("://") || parts.iter().any(is_hidden) {
        return Err(
            Error::usage(format!("`{named}` is not a file in {SPECS}/.")).hint("Name one such as specs/shop.yaml.")
        );
    }
    Ok(format!("{SPECS}/{}", parts.join("/")))
}

/// Reads the `spec` of a mock, a folder or a request, as a path relative to the workspace.
pub(super) fn read_spec_key(table: &mut TableReader) -> Option<String> {
    match spec_path(&table.filled_text("spec")?) {
        Ok(path) => Some(path),
        Err(error) => {
            table.warning("spec", error.message, error.hint.unwrap_or_default());
            None
        }
    }
}
