//! Marks a plugin's process with the workspaces that it serves, so that none becomes its own plugin.

use echolot_common::short_digest;
use echolot_workspace::Root;

use crate::scope::Scope;

/// The process variable in which a plugin gets a mark of each workspace that it serves, however indirectly.
pub const LINEAGE: &str = "ECHOLOT_PLUGIN_OF";

/// The word that stands for a workspace in [`LINEAGE`].
pub fn workspace_mark(root: &Root) -> String {
    short_digest(&root.path().to_string_lossy(), 8)
}

/// The value of [`LINEAGE`] for a plugin of the scope's workspace.
pub fn lineage(scope: &Scope) -> String {
    let inherited = scope.caller.variable(LINEAGE).unwrap_or_default();
    let own = workspace_mark(&scope.workspace.root);
    format!("{inherited} {own}").trim().to_owned()
}
