//! Chooses the names of the variables that a linked folder's requests share.

use echolot_workspace::edit::FIRST_VARIABLE;
use echolot_workspace::{Workspace, names};
use serde::{Deserialize, Serialize};

/// How the shared variables of a folder are named. The lock records this, so that it stays the same at each sync.
#[derive(Clone, Serialize, Deserialize)]
// A message about a damaged lock shows this, and not the name of the type.
#[serde(expecting = "struct Names")]
pub(super) struct SharedVariableNames {
    /// The name of the variable for the server's URL.
    pub base: String,
    /// The start of all other names.
    pub prefix: String,
}

impl SharedVariableNames {
    /// The names for a new import. Nothing that is there already gets the new requests' secrets, or gives them its
    /// address.
    pub fn for_import(workspace: &Workspace, folder: &str) -> Self {
        let mut chosen = Self::for_linking(workspace, folder);
        if !is_as_initialised(workspace) && declared_variables(workspace).any(|name| name == chosen.base) {
            chosen.base = format!("{}-url", chosen.prefix);
        }
        chosen
    }

    /// The names for a folder that is linked afterwards, whose requests use the workspace's usual base URL.
    pub fn for_linking(workspace: &Workspace, folder: &str) -> Self {
        let (base, _) = FIRST_VARIABLE;
        let is_taken = |prefix: &str| {
            declared_variables(workspace).any(|name| names::slug(name).starts_with(&format!("{prefix}-")))
        };
        let prefix = names::unique_slug(if folder.is_empty() { "api" } else { folder }, is_taken);
        Self { base: base.into(), prefix }
    }
}

/// Whether the workspace is still empty, with the sample value that `echolot init` gave its first variable.
fn is_as_initialised(workspace: &Workspace) -> bool {
    let (name, sample) = FIRST_VARIABLE;
    workspace.environments.is_empty()
        && !workspace.has_more_files_than(1)
        && workspace.manifest.value.variables.iter().any(|variable| variable.name == name && variable.value == sample)
}

/// The names of the variables in the workspace's own file and in its environments.
pub(super) fn declared_variables(workspace: &Workspace) -> impl Iterator<Item = &str> {
    let of_environments = workspace.environments.iter().flat_map(|environment| &environment.value.variables);
    workspace.manifest.value.variables.iter().chain(of_environments).map(|variable| variable.name.as_str())
}
