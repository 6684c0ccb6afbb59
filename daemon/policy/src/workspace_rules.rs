//! Reads what a workspace says about agents.

use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{AgentRules, Manifest};
use echolot_workspace::{Parsed, Root, Workspace};

pub fn read_rules(root: &Root) -> Result<AgentRules> {
    rules_in(&Workspace::load_manifest(root), root)
}

/// Fails closed: rules that cannot be read keep agents out.
pub fn rules_in(manifest: &Parsed<Manifest>, root: &Root) -> Result<AgentRules> {
    let manifest = manifest.usable().map_err(|error| match root.path().exists() {
        true => Error {
            code: Code::AgentsOff,
            message: format!("Agents are kept out until workspace.toml is mended. {}", error.message),
            hint: error.hint,
        },
        false => Error::new(Code::NoWorkspace, format!("The workspace {} is gone.", root.path().display()))
            .hint("Tell the user. Calls work again once the folder is back."),
    })?;
    if manifest.agents.disabled {
        return Err(Error::new(Code::AgentsOff, "This workspace turns agents off.")
            .hint("A person can remove `enabled = false` from [agents] in workspace.toml."));
    }
    Ok(manifest.agents.clone())
}
