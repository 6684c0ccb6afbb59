//! Marks a plugin's process with the workspaces that it serves, so that none becomes its own plugin.

use echolot_common::short_digest;
use echolot_workspace::Root;

use crate::scope::Scope;

/// A plugin's process gets a mark of each workspace that it serves, however indirectly.
pub const LINEAGE: &str = "ECHOLOT_PLUGIN_OF";

pub fn workspace_mark(root: &Root) -> String {
    short_digest(&root.path().to_string_lossy(), 8)
}

pub fn lineage(scope: &Scope) -> (String, String) {
    let earlier = scope.caller.variable(LINEAGE).unwrap_or_default();
    (LINEAGE.to_owned(), format!("{earlier} {}", workspace_mark(&scope.workspace.root)).trim().to_owned())
}
