//! Compares each client's files with what `setup` would put there.

use std::path::{Path, PathBuf};

use echolot_proto::doctor::{Finding, Topic};
use echolot_proto::marks::marks_its_shell;
use echolot_proto::setup::Purpose;
use echolot_proto::text::shell_word;
use echolot_proto::workspace::Description;
use echolot_proto::{Caller, Home};

use crate::clients::{Client, ServerList, TABLE};
use crate::disk;
use crate::document::{Document, Format};
use crate::edit::FileEdit;
use crate::entries::{Entry, read_entries};
use crate::plan::Plan;
use crate::serve_command::ServeCommand;
use crate::setup::{completion, files_beyond_dialect, rules_of};

/// Says how each installed client stands with the workspace of `serve`, or without one with any workspace.
pub fn inspect_clients(serve: &ServeCommand, home: &Home) -> Vec<Finding> {
    let mut findings = Vec::new();
    let set_up = match (Plan::new(home), &serve.workspace) {
        (Ok(plan), Some(workspace)) => plan.clients_of(&workspace.path),
        (Ok(_), None) => Default::default(),
        (Err(error), _) => {
            findings.push(Finding::fault(Topic::Client, error.message, error.hint.unwrap_or_default()));
            Default::default()
        }
    };
    let installed: Vec<_> = TABLE.iter().filter(|client| client.is_installed(serve.caller)).collect();
    if installed.is_empty() {
        let remedy = "Install one and run `echolot setup`. Any other client can start `echolot mcp serve`.";
        findings.push(Finding::warning(Topic::Client, "No client was found.", remedy));
    }

    let mut without_entry = Vec::new();
    for client in &installed {
        if !inspect_client(client, serve, home, &mut findings) {
            without_entry.push(client);
        }
    }
    // A client that is not in use is no fault, as long as another one is.
    let none_has_entry = without_entry.len() == installed.len() && serve.workspace.is_some();
    for client in without_entry {
        let what = if serve.workspace.is_some() { "this workspace" } else { "Echolot" };
        let message = format!("{} has no entry for {what}.", client.title);
        let remedy = format!("Run `echolot setup {}`.", client.id);
        if none_has_entry || set_up.contains(&client.id) {
            findings.push(Finding::fault(Topic::Client, message, remedy));
        } else {
            findings.push(Finding::warning(Topic::Client, message, remedy));
        }
    }
    findings
}

/// Adds the findings about one client, and returns whether it has an entry for the workspace.
fn inspect_client(client: &Client, serve: &ServeCommand, home: &Home, findings: &mut Vec<Finding>) -> bool {
    let entries = echolot_entries(client, serve, findings);
    let mut has_entry = false;
    for entry in &entries {
        let folder = entry.workspace();
        if let Some(gone) = folder.as_deref().filter(|folder| !folder.exists()) {
            findings.push(orphaned_entry(client, entry, gone));
        } else if serve.workspace.as_ref().is_none_or(|workspace| folder.is_none_or(|it| it == workspace.path)) {
            has_entry = true;
            findings.push(entry_finding(client, entry, serve, home));
            if let Some(workspace) = &serve.workspace {
                findings.extend(rule_findings(client, entry, workspace, home, serve.caller));
            }
        }
    }
    if !has_entry {
        return false;
    }
    for sentence in files_beyond_dialect(client, serve.caller) {
        findings.push(Finding::fault(Topic::Client, sentence, "Take that out, or nothing in the file counts."));
    }
    if !marks_its_shell(client.id.name()) {
        findings.push(Finding::warning(
            Topic::Client,
            format!("{} does not mark its shell, so a command that its agent runs counts as yours.", client.title),
            "Give it no tool that runs commands, or approve each command yourself.",
        ));
    }
    true
}

/// The client's entries that start Echolot. Each of its files that cannot be read is a finding.
fn echolot_entries(client: &Client, serve: &ServeCommand, findings: &mut Vec<Finding>) -> Vec<Entry> {
    let caller = serve.caller;
    let mut lists = client.user_lists(caller);
    if let Some((file, key)) = client.project_list
        && lists.iter().all(|list| list.file != caller.resolve(file))
    {
        lists.push(ServerList { file: caller.resolve(file), keys: vec![key.to_owned()] });
    }
    let mut unreadable = |file: &Path, reason: String| {
        let message = format!("{}'s {} cannot be used, since {reason}.", client.title, file.display());
        findings.push(Finding::fault(
            Topic::Client,
            message,
            format!("Mend it, and run `echolot setup {}`.", client.id),
        ));
    };
    let mut entries = Vec::new();
    for list in &lists {
        match read_entries(list) {
            Ok(of_list) => entries.extend(of_list.into_iter().filter(|entry| entry.is_echolot(&serve.program))),
            Err(reason) => unreadable(&list.file, reason),
        }
    }
    if let Some(file) = (client.settings)(caller).filter(|file| lists.iter().all(|list| list.file != *file))
        && let Err(reason) = Document::load(&file, Format::of_settings(&file))
    {
        unreadable(&file, reason);
    }
    entries
}

fn orphaned_entry(client: &Client, entry: &Entry, folder: &Path) -> Finding {
    let folder = folder.to_string_lossy();
    Finding::fault(
        Topic::Client,
        format!("{}'s entry {} serves {folder}, which is gone.", client.title, entry.name),
        format!(
            "Run `echolot setup` where the workspace is now, or `echolot setup --undo -w {}`. An entry of your own is \
             in {}.",
            shell_word(&folder),
            entry.list.file.display()
        ),
    )
}

fn entry_finding(client: &Client, entry: &Entry, serve: &ServeCommand, home: &Home) -> Finding {
    let subject = format!("{}'s entry {} in {}", client.title, entry.name, entry.list.file.display());
    let run_setup = format!("Run `echolot setup {}`.", client.id);
    if !entry.has_program(serve.caller) {
        return Finding::fault(
            Topic::Client,
            format!("{subject} starts {}, which is gone.", entry.command()),
            run_setup,
        );
    }
    if entry.value["enabled"] == false || entry.value["disabled"] == true {
        return Finding::fault(Topic::Client, format!("{subject} is turned off."), "Turn it on in the client.");
    }
    if state_directory_of(entry, serve.caller).is_some_and(|other| other != disk::real_path(home.path())) {
        let message = format!("{subject} uses another state directory, so its agent does not reach this daemon.");
        return Finding::fault(Topic::Client, message, run_setup);
    }
    if entry.arguments().contains(&"--headless") {
        let message = format!("{subject} has --headless, so whatever needs approval is refused.");
        return Finding::warning(Topic::Client, message, "Take that option out, if you want to be asked.");
    }
    let mut wanted = serve.entry_for(client.id);
    wanted["args"] = entry.value["args"].clone();
    match completion(entry, &wanted, serve.caller).iter().find(|edit| !edit.is_on_disk()) {
        Some(lacking) => {
            let key = lacking.edit.keys[entry.keys().len()..].join(".");
            Finding::warning(Topic::Client, format!("{subject} lacks a value for `{key}`."), run_setup)
        }
        None => Finding::ok(Topic::Client, format!("{subject} starts Echolot.")),
    }
}

/// The state directory of an entry's server, if its client passes on no `ECHOLOT_HOME` of its own.
fn state_directory_of(entry: &Entry, caller: &Caller) -> Option<PathBuf> {
    let mut server = caller.clone();
    let named = entry.value["env"]["ECHOLOT_HOME"].as_str().unwrap_or_default();
    server.environment.insert("ECHOLOT_HOME".to_owned(), named.to_owned());
    Some(disk::real_path(Home::of(&server).ok()?.path()))
}

fn rule_findings(
    client: &Client,
    entry: &Entry,
    workspace: &Description,
    home: &Home,
    caller: &Caller,
) -> Vec<Finding> {
    let Client { id, title, .. } = client;
    let mut findings = Vec::new();
    let rules = rules_of(client, &entry.name, workspace, home, caller, false);
    let is_in_place = |purpose| rules.with_purpose(purpose).all(FileEdit::is_on_disk);
    let run_setup = format!("Run `echolot setup {id}`.");
    if !is_in_place(Purpose::AllowTools) && entry.value["trust"] != true {
        let message = format!("{title} asks before each of Echolot's tools, or refuses it when it cannot ask.");
        findings.push(Finding::warning(Topic::Client, message, &run_setup));
    }
    if !is_in_place(Purpose::DenyState) {
        findings.push(Finding::warning(
            Topic::Client,
            format!("{title} is not denied the state directory."),
            run_setup,
        ));
    }

    let sandbox = rules_of(client, &entry.name, workspace, home, caller, true);
    let turn_on = format!("Run `echolot setup {id} --sandbox`.");
    let exposed = "its shell can reach the keyring, the daemon's socket and the state directory";
    if sandbox.with_purpose(Purpose::Sandbox).next().is_none() {
        if marks_its_shell(id.name()) {
            let message = format!("{title} has no sandbox that Echolot can turn on, so {exposed}.");
            findings.push(Finding::warning(Topic::Sandbox, message, "Approve each of its commands yourself."));
        }
    } else if !sandbox.is_sandbox_on() {
        let message = format!("{title}'s sandbox is not set up, so its shell can get at what Echolot keeps.");
        findings.push(Finding::warning(Topic::Sandbox, message, turn_on));
    } else if !sandbox.with_purpose(Purpose::Sandbox).all(FileEdit::is_on_disk) || !is_in_place(Purpose::DenyState) {
        findings.push(Finding::warning(Topic::Sandbox, format!("{title}'s sandbox lacks some rules."), turn_on));
    } else if let Some(gap) = sandbox.sandbox_gap {
        let message = format!("{title}'s sandbox is no full boundary: {gap}.");
        findings.push(Finding::warning(Topic::Sandbox, message, "Change that if you can, or approve each command."));
    } else {
        let message =
            format!("{title}'s sandbox keeps its shell from the keyring, the socket and the state directory.");
        findings.push(Finding::ok(Topic::Sandbox, message));
    }
    findings
}
