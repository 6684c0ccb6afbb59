//! Words what a person can do about a variable or a secret that has no value.

use echolot_workspace::model::{Capture, Environment};
use echolot_workspace::template::Variables;
use echolot_workspace::{MANIFEST, Root, names};

use super::{ActorKind, Scope};

/// Says where to define a variable that has no value.
pub fn remedy_for_variable(scope: &Scope, name: &str, variables: &Variables) -> String {
    if scope.workspace.root == Root::nowhere() {
        return format!("Give it with --var {name}=VALUE, or name a workspace with -w.");
    }
    let slugs = environments_that_define(scope, name);
    if !slugs.is_empty() {
        return format!("Choose an environment that defines it: {}.", slugs.join(", "));
    }
    for saved in &scope.workspace.shown_tree().requests {
        if let Some(capture) = saved.request.value.captures.iter().find(|capture| capture.variable == name) {
            return remedy_for_capture(scope, &saved.path, capture);
        }
    }
    if let Some(suggestion) = names::did_you_mean(name, variables.names()) {
        return suggestion;
    }
    let file = scope.slug().map_or_else(|| MANIFEST.to_owned(), Environment::file_of);
    format!(
        "Define it under [[variables]] in {file}, or give it with the call. For literal braces, write {{{{'{{{{'}}}}."
    )
}

fn environments_that_define<'a>(scope: &'a Scope, name: &str) -> Vec<&'a str> {
    let environments = scope.workspace.environments.iter().map(|parsed| &parsed.value);
    environments
        .filter(|environment| environment.variables.iter().any(|variable| variable.name == name))
        .map(|environment| environment.slug.as_str())
        .collect()
}

/// Says how to get a variable that the request at `path` captures.
fn remedy_for_capture(scope: &Scope, path: &str, capture: &Capture) -> String {
    let ends_with_command = scope.actor == ActorKind::Person && scope.is_headless;
    if !ends_with_command {
        return format!("The request `{path}` captures it, so send or run that one first.");
    }
    let name = &capture.variable;
    let is_secret = scope.captured(capture, None, None).secret;
    let save = if is_secret { "" } else { "send that one with --save-captures, " };
    format!(
        "The request `{path}` captures it, but only the daemon keeps a capture between commands. \
         Send both in one `echolot run`, {save}give --var {name}=VALUE, or run `echolot daemon start` first."
    )
}

/// Says how to set a secret. `keys` are the process variables that would give it, which an agent is not told: what is
/// set for its client, its shell can print.
pub(super) fn remedy_for_unset_secret(scope: &Scope, name: &str, environment: Option<&str>, keys: &[String]) -> String {
    let command = command_line(scope, &["secret", "set", name], environment);
    match scope.actor {
        ActorKind::Person => format!("Store it with `{command}`. Set {} only in CI.", keys.join(" or ")),
        ActorKind::Agent => format!("A person can store it with `{command}`."),
    }
}

/// Says what became of a secret that was kept in a daemon's memory, and how to set it again.
pub(super) fn remedy_for_lost_secret(scope: &Scope, name: &str, environment: Option<&str>) -> String {
    let command = command_line(scope, &["secret", "set", name], environment);
    let loss = if scope.is_headless {
        "It was kept in the daemon's memory, and this runs without the daemon. If that has stopped, start it."
    } else {
        "It was kept in the daemon's memory, and the daemon has restarted since."
    };
    format!("{loss} A person can set it again with `{command}`, and with --command it outlasts a restart.")
}

/// An `echolot` command for a person to copy. It names the workspace, since an agent's person may be anywhere.
pub fn command_line(scope: &Scope, arguments: &[&str], environment: Option<&str>) -> String {
    let root = scope.workspace.root.path().to_string_lossy();
    let mut words = vec!["echolot"];
    words.extend(arguments);
    if let Some(slug) = environment {
        words.extend(["--env", slug]);
    }
    words.extend(["-w", &root]);
    let quoted: Vec<_> = words.into_iter().map(|word| shlex::try_quote(word).unwrap_or_default()).collect();
    quoted.join(" ")
}
