//! What of a person's environment may be written down, for work that goes on after the daemon has restarted.

use std::collections::BTreeMap;

use echolot_proto::Caller;
use echolot_request::is_basic;

/// The variables that decide whether and where secrets are looked for in the keyring, and where agents look for the
/// daemon.
const SETTINGS: [&str; 5] = ["ECHOLOT_HOME", "ECHOLOT_KEYCHAIN", "CI", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];

/// Returns the caller's `PATH` and the like, and no secret.
pub fn persistable_env(caller: &Caller) -> BTreeMap<String, String> {
    let mut variables = caller.environment.clone();
    variables.retain(|name, value| {
        let is_needed = is_basic(name) || SETTINGS.contains(&name.as_str());
        is_needed && !is_proxy_with_password(name, value)
    });
    variables
}

pub fn is_proxy_with_password(name: &str, value: &str) -> bool {
    name.to_uppercase().ends_with("_PROXY") && value.contains('@')
}
