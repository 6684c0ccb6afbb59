//! How a file names an OpenAPI document.

use echolot_proto::{Error, Result};

use crate::table::Table;

pub const SPECS: &str = "specs";

/// The path from the workspace's folder, for `shop.yaml` as well as `specs/shop.yaml`.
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

/// The `spec` of a mock, a folder or a request.
pub(super) fn spec_file(table: &mut Table) -> Option<String> {
    let path = spec_path(&table.text("spec").filter(|named| !named.trim().is_empty())?);
    path.inspect_err(|error| table.warning("spec", &error.message, error.hint.clone().unwrap_or_default())).ok()
}
