//! What `setup` is about to do, and what it has done.

use std::collections::BTreeSet;

use echolot_proto::secrets::SecretSource;
use echolot_proto::setup::{FileChange, McpClient, Purpose, SetupPlan, UnsettledSecret, secret_words};
use echolot_proto::text::{count, shell_word, visible_line};
use serde::Serialize;
use serde_json::Value;

use crate::output::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

/// All that one `setup` has to tell. `--json` prints it as it is.
#[derive(Serialize)]
pub struct SetupReport {
    /// Whether the changes were made, and not only shown.
    pub applied: bool,
    pub undo: bool,
    #[serde(flatten)]
    pub plan: SetupPlan,
    pub daemon: Option<DaemonOutcome>,
    pub secrets: Vec<SecretOutcome>,
}

#[derive(Serialize)]
pub struct DaemonOutcome {
    pub pid: u32,
    /// Whether this command has started the daemon.
    pub started: bool,
    pub at_login: bool,
}

#[derive(Serialize)]
pub struct SecretOutcome {
    #[serde(flatten)]
    pub secret: UnsettledSecret,
    /// Where this command has stored the value, if it has.
    pub kept_in: Option<SecretSource>,
}

impl SetupReport {
    pub fn has_secrets_to_store(&self) -> bool {
        self.secrets.iter().any(|outcome| outcome.secret.variable.is_some() && !outcome.secret.is_stored)
    }
}

/// Each change under its file, then the other steps, and then what is skipped.
pub fn preview(report: &SetupReport, starts_daemon: bool) -> String {
    let plan = &report.plan;
    let verb = if report.undo { "Undoing the setup of" } else { "Setting up" };
    let mut lines = vec![format!("{verb} {}", paint(STRONG, plan.workspace.display()))];
    let mut last_file = None;
    for change in &plan.changes {
        if last_file.replace(&change.file) != Some(&change.file) {
            let owner = change.client.map_or("daemon", McpClient::name);
            lines.push(format!("\n{}  {}", paint(STRONG, change.file.display()), paint(FAINT, owner)));
        }
        lines.extend(change_lines(change));
    }
    lines.push(String::new());
    if plan.changes.is_empty() {
        lines.push("No file needs a change.".to_owned());
    }
    for server in &plan.adopted {
        let secrets = match server.secrets.as_slice() {
            [] => String::new(),
            names => format!(", and keep {} in the keyring", names.join(", ")),
        };
        lines.push(visible_line(&format!("Run {} behind Echolot, as reviewed{secrets}.", server.name)));
        lines.extend(server.notes.iter().map(|note| format!("  {}", visible_line(note))));
    }
    if starts_daemon {
        lines.push("Start the daemon.".to_owned());
    }
    for SecretOutcome { secret, .. } in report.secrets.iter().filter(|outcome| !outcome.secret.is_stored) {
        let words = secret_words(&secret.name, secret.environment.as_deref());
        lines.push(visible_line(&match &secret.variable {
            Some(variable) => format!("Store the secret {words} from {variable}."),
            None => format!("Ask on a terminal for the secret {words}. A request to a mock needs none."),
        }));
        if !secret.origins.is_empty() {
            lines.push(visible_line(&format!("  It may go to {}.", secret.origins.join(", "))));
        }
    }
    lines.extend(remarks(&plan.skipped, &plan.problems));
    lines.join("\n").trim_end().to_owned()
}

fn change_lines(change: &FileChange) -> Vec<String> {
    let mut lines = Vec::new();
    for (sign, style, value) in [("-", BAD, &change.before), ("+", GOOD, &change.after)] {
        let texts = match value {
            None => Vec::new(),
            Some(Value::String(text)) if change.keys.is_empty() => whole_file_lines(change.purpose, text),
            Some(value) => vec![format!("{}: {value}", change.keys.join("."))],
        };
        lines.extend(texts.iter().map(|text| format!("  {} {}", paint(style, sign), visible_line(text))));
    }
    lines
}

/// Rules are shown in full. The skill and the service are the same for everyone, and `--json` has their text.
fn whole_file_lines(purpose: Purpose, text: &str) -> Vec<String> {
    let length = count(text.lines().count(), "line");
    match purpose {
        Purpose::Skill => vec![format!("a skill that tells an agent how to use Echolot ({length})")],
        Purpose::Service => vec![format!("a service that starts the daemon at login ({length})")],
        _ => text.lines().map(str::to_owned).collect(),
    }
}

fn remarks(skipped: &[String], problems: &[String]) -> Vec<String> {
    let skipped = skipped.iter().map(|text| format!("{} {}", paint(CAUTION, "skipped:"), visible_line(text)));
    let problems = problems.iter().map(|text| format!("{} {}", paint(BAD, "problem:"), visible_line(text)));
    skipped.chain(problems).collect()
}

/// The last line of a command that has changed nothing.
pub fn only_shown(is_agent: bool, is_undo: bool) -> String {
    if !is_agent {
        return "\nNothing was changed. To go ahead, run this in a terminal, or add --yes.".to_owned();
    }
    let command = if is_undo { "echolot setup --undo" } else { "echolot setup" };
    format!(
        "\nNothing was changed, since this is an agent's shell. The person can run `{command}` in their own terminal."
    )
}

/// What was done. The first of the plan's remarks were in the preview, and are not repeated.
pub fn outcome(report: &SetupReport, shown_skips: usize, shown_problems: usize) -> String {
    let plan = &report.plan;
    let mut lines = vec![String::new()];
    let new_problems = plan.problems.get(shown_problems..).unwrap_or_default();
    lines.extend(remarks(plan.skipped.get(shown_skips..).unwrap_or_default(), new_problems));
    if let Some(DaemonOutcome { pid, at_login, .. }) = &report.daemon {
        lines.push(format!("The daemon runs (pid {pid}){}.", if *at_login { ", and starts at login" } else { "" }));
    }
    lines.extend(report.secrets.iter().map(|outcome| visible_line(&secret_sentences(outcome))));
    for client in &plan.clients {
        let more = if client.client == McpClient::Gemini { ", in folders that it trusts" } else { "" };
        lines.push(visible_line(&format!("{} has the server {}{more}.", client.title, client.name)));
    }
    if !plan.problems.is_empty() {
        lines.push(format!("Mend the {} above, and run this again.", count(plan.problems.len(), "problem")));
    } else if report.undo && plan.changes.is_empty() {
        lines.push("There is nothing to undo.".to_owned());
    } else if !plan.discarded.is_empty() {
        lines.push(
            "Undone. The servers are back in their clients, with their tokens. Start each client anew.".to_owned(),
        );
    } else if report.undo {
        lines.push(
            "Undone. Stored secrets stay, and a daemon that runs goes on until `echolot daemon stop`.".to_owned(),
        );
    } else if !plan.clients.is_empty() {
        lines
            .push("Start your client anew, and keep `echolot approvals` or `echolot ui` open to answer it.".to_owned());
        if plan.adopted.is_empty() {
            lines.push("`echolot doctor` checks the whole setup.".to_owned());
        }
        for folder in BTreeSet::from_iter(plan.adopted.iter().map(|server| &server.workspace)) {
            let folder = shell_word(&folder.to_string_lossy());
            lines.push(visible_line(&format!("`echolot mcp check --all -w {folder}` checks its servers.")));
        }
    }
    lines.join("\n")
}

/// A person is told to delete a line only once its value is in a place that outlasts the daemon.
fn secret_sentences(SecretOutcome { secret, kept_in }: &SecretOutcome) -> String {
    let words = secret_words(&secret.name, secret.environment.as_deref());
    let store_command = format!("`echolot secret set {words} --command '…'`");
    let in_memory = format!("The secret {words} is in the daemon's memory, until that stops.");
    let Some(variable) = &secret.variable else {
        return match kept_in {
            Some(SecretSource::Memory) => format!("{in_memory} To have it after that, use {store_command}."),
            Some(_) => format!("Stored the secret {words} in the keyring."),
            None => format!("The secret {words} has no value yet. Run `echolot secret set {words}`."),
        };
    };
    let lines = secret.lines.join(", ");
    let removal = if lines.is_empty() {
        format!("run `unset {variable}` before you start a client, and take it out of whatever sets it")
    } else {
        format!("delete it at {lines}, and run `unset {variable}` before you start a client")
    };
    match kept_in {
        Some(SecretSource::Memory) => {
            let source = if lines.is_empty() { "your own copy".to_owned() } else { lines };
            format!(
                "{in_memory} So keep {source} until you have stored a command that prints it, with {store_command}. An \
                 agent's shell inherits {variable}, so run `unset {variable}` before you start a client."
            )
        }
        Some(_) => {
            format!("Stored the secret {words} in the keyring. An agent's shell inherits {variable}, so {removal}.")
        }
        None if secret.is_stored => format!(
            "The secret {words} is stored already, and was not replaced. An agent's shell inherits {variable}, so if the \
             stored value is the right one, {removal}."
        ),
        None => format!("An agent's shell inherits {variable}. In its place, use {store_command}."),
    }
}
