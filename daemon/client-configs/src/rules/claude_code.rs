//! Claude Code's rules, in `settings.json`. Its sandbox applies the rules for `Read` and `Edit` to the shell too.

use std::path::Path;

use echolot_proto::setup::Purpose;
use serde_json::json;

use super::target::{Rules, Target};
use crate::edit::Wanted;

/// A rule's path is a pattern as in `.gitignore`, where these characters have a meaning.
const WILDCARDS: [char; 5] = ['*', '?', '[', ']', '\\'];
const ALLOW: &[&str] = &["permissions", "allow"];
const DENY: &[&str] = &["permissions", "deny"];

pub(crate) fn claude_code(target: &Target) -> Rules {
    let mut rules = Rules::default();
    rules.add(target, Purpose::AllowTools, ALLOW, Wanted::Item(claude_code_allow_rule(target.name).into()));
    let state = if target.has_default_state { "~/.echolot/**".to_owned() } else { all_below(target.state_directory) };
    for tool in ["Read", "Edit"] {
        rules.add(target, Purpose::DenyState, DENY, Wanted::Item(format!("{tool}({state})").into()));
    }
    if !target.sandbox {
        return rules;
    }

    for (key, is_on) in [("enabled", true), ("failIfUnavailable", true), ("allowUnsandboxedCommands", false)] {
        rules.add(target, Purpose::Sandbox, &["sandbox", key], Wanted::Value(is_on.into()));
    }
    rules.add(target, Purpose::Sandbox, DENY, Wanted::Item(format!("Edit({})", all_below(target.workspace)).into()));
    for folder in &target.keyring_folders {
        rules.add(target, Purpose::Sandbox, DENY, Wanted::Item(format!("Read({})", all_below(folder)).into()));
    }
    // Each variable is named, since a wildcard here makes Claude Code ignore the whole file.
    for name in target.secret_variables {
        let denial = Wanted::Item(json!({"name": name, "mode": "deny"}));
        rules.add(target, Purpose::Sandbox, &["sandbox", "credentials", "envVars"], denial);
    }
    rules.sandbox_gap = sandbox_gap(target);
    rules
}

/// The rule that allows all tools of a server.
pub(crate) fn claude_code_allow_rule(server: &str) -> String {
    format!("mcp__{}", server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"))
}

/// The pattern for all that lies in a folder. Two slashes start at the root, and one at the settings' own folder.
fn all_below(folder: &Path) -> String {
    let mut pattern = "/".to_owned();
    for character in folder.to_string_lossy().chars() {
        if WILDCARDS.contains(&character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern + "/**"
}

fn sandbox_gap(target: &Target) -> Option<&'static str> {
    let sandbox = &target.settings["sandbox"];
    let has_wildcard = |folder: &Path| folder.to_string_lossy().contains(WILDCARDS);
    if sandbox["network"]["allowAllUnixSockets"] == true {
        Some("`allowAllUnixSockets` lets the shell reach the keyring")
    } else if sandbox["filesystem"]["disabled"] == true {
        Some("`filesystem.disabled` lets the shell reach the state directory")
    } else if sandbox["excludedCommands"].as_array().is_some_and(|commands| !commands.is_empty()) {
        Some("its `excludedCommands` run outside of it")
    } else if has_wildcard(target.state_directory) || has_wildcard(target.workspace) {
        Some("it may not cover a folder whose path has one of * ? [ ] in it")
    } else {
        None
    }
}
