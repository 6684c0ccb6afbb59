//! Makes the stored form of `secret set --command`: the command, and what it keeps of its person's surroundings.
//!
//! The environment is written to a file. So it holds only variables that are known to say where a tool finds its
//! settings and its agents, and none that may hold a credential.

use echolot_auth::store::SecretCommand;
use echolot_proto::text::bytes;
use echolot_proto::{Caller, Code, Error, Result};

use crate::persistable_env::persistable_env;

const MAX_LINE: usize = 8_000;

/// The variables that a command keeps, besides the basic ones such as `PATH` and `HOME`, and `XDG_…`.
const TOOL_SETTINGS: [&str; 24] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "SSH_AUTH_SOCK",
    "GNUPGHOME",
    "PASSWORD_STORE_DIR",
    "OP_ACCOUNT",
    "OP_CONFIG_DIR",
    "VAULT_ADDR",
    "VAULT_NAMESPACE",
    "VAULT_CACERT",
    "AWS_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "CLOUDSDK_CONFIG",
    "CLOUDSDK_ACTIVE_CONFIG_NAME",
    "CLOUDSDK_CORE_PROJECT",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "AZURE_CONFIG_DIR",
    "KUBECONFIG",
    "GH_HOST",
    "GH_CONFIG_DIR",
];

/// Programs, each with how the name of a variable starts from which it would take a credential.
const TOOL_CREDENTIALS: [(&str, &str); 5] = [
    ("op", "OP_SESSION_"),
    ("op", "OP_SERVICE_ACCOUNT_TOKEN"),
    ("vault", "VAULT_TOKEN"),
    ("aws", "AWS_SECRET_ACCESS_KEY"),
    ("bw", "BW_SESSION"),
];

/// Checks a command line, and joins it with the caller's folder and settings.
pub fn new_command(line: &str, lifetime_seconds: Option<u64>, caller: &Caller) -> Result<SecretCommand> {
    if line.trim().is_empty() {
        return Err(Error::usage("The command is empty, so nothing was stored.")
            .hint("Give one that prints the value, as in --command 'pass show shop'."));
    }
    if line.len() > MAX_LINE {
        let message = format!("The command is longer than the limit of {}.", bytes(MAX_LINE as u64));
        return Err(Error::new(Code::Limit, message).hint("Put it in a script, and store the command that runs that."));
    }
    if !caller.directory.is_dir() || caller.directory.to_str().is_none() {
        return Err(Error::usage("The command would run in this folder, which is gone or has no UTF-8 name.")
            .hint("Store it from another folder."));
    }
    let mut environment = persistable_env(caller);
    for (name, value) in &caller.environment {
        if name.starts_with("XDG_") || TOOL_SETTINGS.contains(&name.as_str()) {
            environment.insert(name.clone(), value.clone());
        }
    }
    Ok(SecretCommand { line: line.to_owned(), directory: caller.directory.clone(), environment, lifetime_seconds })
}

/// Returns a warning if the command seems to need variables that the caller has, and that it will not get.
pub fn left_out_warning(command: &SecretCommand, caller: &Caller) -> Option<String> {
    let left_out = caller.environment.keys().filter(|name| !command.environment.contains_key(*name));
    let needed: Vec<_> = left_out.map(String::as_str).filter(|name| seems_to_need(&command.line, name)).collect();
    if needed.is_empty() {
        return None;
    }
    Some(format!(
        "The command will run without {}. Write a setting into the command, and let its tool keep a sign-in itself.",
        needed.join(", ")
    ))
}

fn seems_to_need(line: &str, variable: &str) -> bool {
    let is_outside_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let names_program = |program: &str| line.split(is_outside_name).any(|word| word == program);
    let is_credential =
        TOOL_CREDENTIALS.iter().any(|(program, start)| variable.starts_with(start) && names_program(program));
    let mut after_dollars = line.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
    let is_expanded = after_dollars.any(|rest| rest.split(is_outside_name).next() == Some(variable));
    // The shell sets `PWD` itself.
    is_credential || (is_expanded && variable != "PWD")
}

#[cfg(test)]
mod tests {
    use super::seems_to_need;

    #[test]
    fn a_command_needs_what_it_expands_and_what_its_tool_signs_in_with() {
        for (line, variable, is_needed) in [
            ("cat $KEY_FILE", "KEY_FILE", true),
            ("cat \"${KEY_FILE}\"", "KEY_FILE", true),
            ("cat $KEY_FILE", "KEY", false),
            ("cat $PWD/key", "PWD", false),
            ("/usr/bin/vault read x", "VAULT_TOKEN", true),
            ("op read op://a/b", "OP_SESSION_shop", true),
            ("pass show shop", "OP_SESSION_shop", false),
        ] {
            assert_eq!(seems_to_need(line, variable), is_needed, "{line}, {variable}");
        }
    }
}
