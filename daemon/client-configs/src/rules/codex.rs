//! Codex's rules, in `config.toml`. Only a profile of permissions can keep it from a folder.

use echolot_proto::setup::Purpose;
use serde_json::Value;

use super::target::{Rules, Target};
use crate::edit::Wanted;

/// The profile that is made for a person who has none of their own.
const OWN_PROFILE: &str = "echolot";
const SECRET_VARIABLES: &str = "ECHOLOT_SECRET_*";

pub(crate) fn codex(target: &Target) -> Rules {
    let mut rules = Rules::default();
    let settings = &target.settings;
    let state = target.state_directory.to_string_lossy();
    let workspace = target.workspace.to_string_lossy();
    // The names of the built-in profiles start with a colon, and those cannot be changed.
    let current_profile = settings["default_permissions"].as_str().filter(|name| !name.starts_with(':'));
    let profile = current_profile.unwrap_or(OWN_PROFILE);
    let deny_state = ["permissions", profile, "filesystem", &state];

    if !target.sandbox {
        if current_profile.is_none() {
            rules.skip("Only its sandbox can keep Codex from the state directory. To turn that on, add --sandbox.");
        } else if profile != OWN_PROFILE {
            rules.add(target, Purpose::DenyState, &deny_state, value("deny"));
        }
        return rules;
    }

    // This wins over the older `sandbox_mode`, which can stay.
    rules.add(target, Purpose::Sandbox, &["default_permissions"], value(profile));
    if profile == OWN_PROFILE {
        rules.add(target, Purpose::Sandbox, &["permissions", profile, "extends"], value(base_profile(settings)));
    }
    rules.add(target, Purpose::Sandbox, &deny_state, value("deny"));
    for folder in &target.keyring_folders {
        let folder = folder.to_string_lossy();
        rules.add(target, Purpose::Sandbox, &["permissions", profile, "filesystem", &folder], value("deny"));
    }
    // A person's own denial of the workspace is the stricter rule.
    if settings["permissions"][profile]["filesystem"][&*workspace] != "deny" {
        rules.add(target, Purpose::Sandbox, &["permissions", profile, "filesystem", &workspace], value("read"));
    }
    // Codex does not start with both `filters` and `exclude`.
    if settings["shell_environment_policy"].get("filters").is_some() {
        let keys = ["shell_environment_policy", "filters", SECRET_VARIABLES];
        rules.add(target, Purpose::Sandbox, &keys, value("exclude"));
    } else {
        let keys = ["shell_environment_policy", "exclude"];
        rules.add(target, Purpose::Sandbox, &keys, Wanted::Item(SECRET_VARIABLES.into()));
    }
    if settings["permissions"][profile]["network"]["enabled"] == true {
        rules.sandbox_gap = Some("its profile allows the network, so the shell may reach the keyring");
    }
    rules
}

/// Codex does not start with profiles of which none is the default.
pub(crate) fn codex_can_start_with(settings: &Value) -> bool {
    settings.get("permissions").is_none() || settings.get("default_permissions").is_some()
}

/// The built-in profile to start from, which is no looser than one that the person has chosen.
fn base_profile(settings: &Value) -> &str {
    let is_read_only = settings["sandbox_mode"] == "read-only" || settings["default_permissions"] == ":read-only";
    let fitting = if is_read_only { ":read-only" } else { ":workspace" };
    settings["permissions"][OWN_PROFILE]["extends"].as_str().unwrap_or(fitting)
}

fn value(text: &str) -> Wanted {
    Wanted::Value(text.into())
}
