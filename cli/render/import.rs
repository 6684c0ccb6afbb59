//! What an import has added, what it has left out, and what to do next.

use std::collections::BTreeSet;
use std::path::Path;

use echolot_proto::import::{Imported, ImportedSecret, Note};
use echolot_proto::text::{count, shell_word, shorten, visible_line};

use super::secrets::{HOW_TO_STORE, set_command_line};
use super::workspace::as_typed;
use crate::output::{CAUTION, FAINT, STRONG, paint};

/// Models choose worse among more tools than this.
const MANY_TOOLS: usize = 40;
const MAX_DESTINATIONS_LENGTH: usize = 200;

/// The whole report. `agent_tools` is the option of that name, and paths are relative to `directory`.
pub fn report(imported: &Imported, agent_tools: bool, directory: &Path) -> String {
    let folder = as_typed(&imported.workspace, directory);
    let mut lines = Vec::new();
    if imported.made_workspace {
        lines.push(format!("Made the workspace {folder}."));
    }
    if let Some(servers) = &imported.servers {
        lines.push(super::servers::import(servers));
        return lines.join("\n");
    }
    lines.push(headline(imported));
    lines.extend(secrets(&imported.secrets));
    if !imported.notes.is_empty() {
        lines.push(format!("\n{}", paint(CAUTION, "Not carried over as it was")));
        lines.extend(imported.notes.iter().flat_map(note));
    }
    if let Some(command) = next_step(imported, &folder) {
        lines.push(format!("\nNext: {command}"));
    }
    if agent_tools && imported.requests > MANY_TOOLS {
        lines.push("  These are many tools. With `mcp setup --tools meta`, an agent searches them instead.".into());
    }
    lines.join("\n")
}

fn headline(imported: &Imported) -> String {
    let name = paint(STRONG, &imported.name);
    format!("Imported {name} ({}) as {}: {}.", imported.kind, destinations(imported), counts(imported))
}

/// Where in the workspace the import has gone.
fn destinations(imported: &Imported) -> String {
    let requests = imported.paths.iter().map(|path| format!("requests/{path}"));
    let environments = imported.environments.iter().map(|slug| format!("environments/{slug}.toml"));
    let paths: Vec<_> = requests.chain(environments).collect();
    if paths.is_empty() {
        "workspace variables".to_owned()
    } else {
        shorten(&paths.join(", "), MAX_DESTINATIONS_LENGTH)
    }
}

fn counts(imported: &Imported) -> String {
    let mut counts = Vec::new();
    for (number, noun) in
        [(imported.requests, "request"), (imported.scripts, "script"), (imported.variables, "variable")]
    {
        if number > 0 {
            counts.push(count(number, noun));
        }
    }
    if counts.is_empty() { "nothing new".to_owned() } else { counts.join(", ") }
}

/// The credentials that were taken out, and where each now gets its value from.
fn secrets(secrets: &[ImportedSecret]) -> Vec<String> {
    if secrets.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!("\n{}", paint(STRONG, "Secrets, whose values are in no file"))];
    for ImportedSecret { secret, environment } in secrets {
        let command = set_command_line(&secret.name, environment.as_deref());
        let environment = environment.as_ref().map(|slug| format!(" in {slug}")).unwrap_or_default();
        let state = if secret.stored {
            format!("{} is now in the keyring", secret.replaces)
        } else if secret.not_stored.is_some() {
            format!("give it {} with {command}", secret.replaces)
        } else {
            format!("it came without a value; run {command}")
        };
        lines.push(visible_line(&format!("  {}{environment}: {state}", secret.name)));
    }
    let reasons: BTreeSet<_> = secrets.iter().filter_map(|imported| imported.secret.not_stored.as_ref()).collect();
    for reason in &reasons {
        lines.push(visible_line(&format!("  Not stored: {reason}")));
    }
    if !reasons.is_empty() {
        lines.push(format!("  {HOW_TO_STORE}"));
    }
    lines
}

/// One thing that was not carried over as it was, and the places where that happened.
pub(super) fn note(Note { message, places }: &Note) -> Vec<String> {
    let mut lines = vec![format!("  - {}", visible_line(message))];
    if !places.is_empty() {
        lines.push(format!("    {}", paint(FAINT, places.join(", "))));
    }
    lines
}

/// The command with which to try what was imported.
fn next_step(imported: &Imported, folder: &str) -> Option<String> {
    // Running all of an API's operations is nothing to suggest.
    if let Some(spec) = &imported.spec {
        let spec = visible_line(&shell_word(spec));
        let set_up_agent = format!("echolot mcp setup claude-code -w {folder}");
        return Some(format!("{set_up_agent}\n  To try it without the API: echolot mock serve {spec} -w {folder}"));
    }
    match (&imported.paths[..], &imported.environments[..]) {
        ([path], _) if imported.kind != "cURL" => Some(format!("echolot run {folder} --folder {path}")),
        ([path, ..], _) => Some(format!("echolot send {path} -w {folder}")),
        ([], [slug, ..]) => Some(format!("echolot run {folder} --env {slug}")),
        ([], []) => None,
    }
}
