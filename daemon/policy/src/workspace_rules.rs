//! Reads what a workspace says about agents.

use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{AgentRules, Manifest};
use echolot_workspace::{Parsed, Root, Workspace};

/// Reads the `[agents]` table of the workspace at `root`. See [`rules_in`].
pub fn read_rules(root: &Root) -> Result<AgentRules> {
    rules_in(&Workspace::load_manifest(root), root)
}

/// The `[agents]` table of a manifest. This fails if the table turns agents off, and also if it cannot be read.
pub fn rules_in(manifest: &Parsed<Manifest>, root: &Root) -> Result<AgentRules> {
    let manifest = manifest.usable().map_err(|error| unreadable_manifest(error, root))?;
    if manifest.agents.disabled {
        return Err(Error::new(Code::AgentsOff, "This workspace turns agents off.")
            .hint("A person can remove `enabled = false` from [agents] in workspace.toml."));
    }
    Ok(manifest.agents.clone())
}

fn unreadable_manifest(error: Error, root: &Root) -> Error {
    if !root.path().exists() {
        return Error::new(Code::NoWorkspace, format!("The workspace {} is gone.", root.path().display()))
            .hint("Tell the user. Calls work again once the folder is back.");
    }
    let message = format!("Agents are kept out until workspace.toml is mended. {}", error.message);
    Error { code: Code::AgentsOff, message, hint: error.hint }
}
