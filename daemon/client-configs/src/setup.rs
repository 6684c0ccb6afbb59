//! Plans what `setup` and `setup --undo` do to each client.

use std::path::Path;

use echolot_platform::system;
use echolot_proto::setup::{McpClient, Purpose, RegisteredClient, ServiceFile};
use echolot_proto::workspace::Description;
use echolot_proto::{Caller, Home};
use serde_json::Value;

use crate::clients::{Client, ServerList, TABLE, in_home};
use crate::disk;
use crate::document::{Document, Format};
use crate::edit::{FileEdit, Wanted};
use crate::entries::{Entry, read_entries};
use crate::plan::{Owner, Plan};
use crate::rules::{self, Rules, Target};
use crate::serve_command::{ServeCommand, list_only_meta};

/// What a person has asked of `setup`.
pub struct SetupOptions<'a> {
    pub serve: &'a ServeCommand<'a>,
    pub workspace: &'a Description,
    /// With none, every client that is installed is set up.
    pub clients: &'a [McpClient],
    /// Whether the server's name is the person's choice, and must not give way to another.
    pub is_name_given: bool,
    pub sandbox: bool,
    pub service: Option<&'a ServiceFile>,
}

/// Plans the daemon's service and each client's edits, and returns the clients that get the server.
pub fn plan_setup(plan: &mut Plan, options: &SetupOptions) -> Vec<RegisteredClient> {
    if let Some(ServiceFile { file, text }) = options.service {
        let owner = Owner { workspace: options.workspace.path.clone(), client: None };
        plan.want(&owner, &[FileEdit::whole_file(file.clone(), Purpose::Service, text.clone())]);
    }
    let is_meant = |client: &&Client| match options.clients {
        [] => client.is_installed(options.serve.caller),
        named => named.contains(&client.id),
    };
    let clients: Vec<_> = TABLE.iter().filter(is_meant).collect();
    if clients.is_empty() {
        let names: Vec<_> = TABLE.iter().map(|client| client.id.name()).collect();
        plan.skipped.push(format!(
            "No client was found, so none is set up. Name one, as in `echolot setup codex`. The clients are: {}.",
            names.join(", ")
        ));
    }
    clients.into_iter().filter_map(|client| plan_client(plan, client, options)).collect()
}

/// Plans to take back a workspace's edits in these clients, or with none in all. The service goes with the last.
pub fn plan_undo(plan: &mut Plan, workspace: &Path, clients: &[McpClient], caller: &Caller) {
    let mut remaining = plan.clients_of(workspace);
    for id in remaining.clone().into_iter().filter(|id| clients.is_empty() || clients.contains(id)) {
        remaining.remove(&id);
        let owner = Owner { workspace: workspace.to_owned(), client: Some(id) };
        let mut undone = plan.clone();
        undone.want(&owner, &[]);
        let settings_file = Client::of(id).and_then(|client| (client.settings)(caller)).unwrap_or_default();
        if id == McpClient::Codex && !rules::codex_can_start_with(&undone.settings_in(&settings_file)) {
            let sandbox = plan.edits_of(&owner, Purpose::Sandbox);
            plan.want(&owner, &sandbox);
            plan.skipped.push(format!(
                "Codex's sandbox stays, since you have added to [permissions] in {}, and Codex would not start \
                 without `default_permissions`.",
                settings_file.display()
            ));
        } else {
            *plan = undone;
        }
    }
    if remaining.is_empty() {
        plan.want(&Owner { workspace: workspace.to_owned(), client: None }, &[]);
    }
}

fn plan_client(plan: &mut Plan, client: &Client, options: &SetupOptions) -> Option<RegisteredClient> {
    let caller = options.serve.caller;
    let title = client.title;
    let owner = Owner { workspace: options.workspace.path.clone(), client: Some(client.id) };
    // A client's tools are allowed by their server's name, so nothing is allowed unless that name is Echolot's.
    let (list, name, mut edits) = plan_entry(plan, client, &owner, options)?;

    let rules_with = |sandbox| rules_of(client, &name, options.workspace, plan.home(), caller, sandbox);
    let keeps_sandbox = !plan.edits_of(&owner, Purpose::Sandbox).is_empty() && rules_with(true).is_sandbox_on();
    let mut rules = rules_with(options.sandbox || keeps_sandbox);
    if options.sandbox && rules.with_purpose(Purpose::Sandbox).next().is_none() {
        rules.skip(&format!("{title} has no sandbox that Echolot can turn on."));
    }
    if let Some(gap) = rules.sandbox_gap {
        rules.skip(&format!("{title}'s sandbox is no full boundary: {gap}."));
    }
    edits.append(&mut rules.edits);
    if let Some(skills) = (client.skills)(caller) {
        edits.push(rules::skill(&skills, &name, options.workspace));
    }

    plan.want(&owner, &edits);
    plan.skipped.append(&mut rules.skipped);
    plan.skipped.extend(files_beyond_dialect(client, caller));
    let has_entry = plan.settings_in(&list.file)[&list.keys[0]].get(&name).is_some();
    has_entry.then(|| RegisteredClient { client: client.id, title: title.to_owned(), name })
}

/// Returns the list that gets the server, its name there, and the edits for its entry.
fn plan_entry(
    plan: &mut Plan,
    client: &Client,
    owner: &Owner,
    options: &SetupOptions,
) -> Option<(ServerList, String, Vec<FileEdit>)> {
    let serve = options.serve;
    let lists = client.user_lists(serve.caller);
    let Some(usual_list) = lists.iter().find(|list| list.file.exists()).or(lists.first()) else {
        plan.problems.push(format!("{} is not set up, since HOME is not set.", client.title));
        return None;
    };
    let mut entries = Vec::new();
    for list in &lists {
        match read_entries(list) {
            Ok(of_list) => entries.extend(of_list),
            Err(reason) => {
                plan.leave_alone(&list.file, &reason);
                return None;
            }
        }
    }

    let written = plan.edits_of(owner, Purpose::Server);
    let is_as_written =
        |entry: &Entry| written.iter().any(|it| it.edit.keys == entry.keys() && it.edit.value() == &entry.value);
    let serves_workspace = |entry: &Entry| {
        is_as_written(entry) || entry.is_echolot(&serve.program) && entry.workspace().as_ref() == Some(&owner.workspace)
    };
    let has_fitting_name = |entry: &Entry| !options.is_name_given || entry.name == serve.name;
    let existing = entries.iter().find(|entry| serves_workspace(entry) && has_fitting_name(entry));

    let mut wanted = serve.entry_for(client.id);
    // Options that a server has are kept unless others are given, so that a second run never loosens a policy.
    if let Some(earlier) = existing.or_else(|| entries.iter().find(|entry| serves_workspace(entry)))
        && serve.options.is_empty()
    {
        let workspace = wanted["args"][2].clone();
        let renew = |word: &str| if Path::new(word).is_absolute() { workspace.clone() } else { word.into() };
        let has_moved = earlier.workspace().as_ref() != Some(&owner.workspace);
        wanted["args"] = match has_moved {
            true => earlier.arguments().into_iter().map(renew).collect(),
            false => earlier.value["args"].clone(),
        };
    }
    if let Some(reason) = serve.why_only_meta(client.id) {
        list_only_meta(&mut wanted);
        if wanted["args"].as_array().is_some_and(|words| words.contains(&"meta".into())) {
            plan.skipped.push(reason);
        }
    }

    let (list, name) = match existing {
        Some(entry) if !is_as_written(entry) => {
            return Some((entry.list.clone(), entry.name.clone(), completion(entry, &wanted, serve.caller)));
        }
        Some(entry) => (entry.list.clone(), entry.name.clone()),
        None => (usual_list.clone(), free_name(&serve.name, &entries)),
    };
    if options.is_name_given && name != serve.name {
        plan.problems.push(format!("{} has another server named {}. Give another --name.", client.title, serve.name));
        return None;
    }
    let edit = FileEdit::new(&list.file, Purpose::Server, &list.keys_of(&name), Wanted::Value(wanted));
    Some((list, name, vec![edit]))
}

/// The edits that give an entry of the person's own what it lacks. The rest of it stays theirs.
pub(crate) fn completion(entry: &Entry, wanted: &Value, caller: &Caller) -> Vec<FileEdit> {
    let mut edits = Vec::new();
    let mut add = |inner_keys: &[&str], wanted: Wanted| {
        let mut keys = entry.keys();
        keys.extend(inner_keys.iter().map(|key| (*key).to_owned()));
        edits.push(FileEdit::new(&entry.list.file, Purpose::Server, &keys, wanted));
    };
    for (key, value) in wanted.as_object().into_iter().flatten() {
        match (key.as_str(), value) {
            ("type", _) => {}
            ("command", _) if entry.has_program(caller) => add(&[key], Wanted::Value(entry.command().into())),
            ("env", Value::Object(variables)) => {
                for (name, value) in variables {
                    // What the person has given a variable may be a credential, which must not get into the record.
                    let own_value = entry.value["env"].get(name).filter(|_| name != "ECHOLOT_HOME");
                    add(&[key, name], Wanted::Value(own_value.unwrap_or(value).clone()));
                }
            }
            ("env_vars", Value::Array(names)) => {
                for name in names {
                    add(&[key], Wanted::Item(name.clone()));
                }
            }
            _ => add(&[key], Wanted::Value(value.clone())),
        }
    }
    edits
}

pub(crate) fn free_name(wanted: &str, entries: &[Entry]) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while entries.iter().any(|entry| entry.name == name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}

/// A client's rules for one server, given what its settings say now.
pub(crate) fn rules_of(
    client: &Client,
    name: &str,
    workspace: &Description,
    home: &Home,
    caller: &Caller,
    sandbox: bool,
) -> Rules {
    let settings_file = (client.settings)(caller).unwrap_or_default();
    let settings = Document::load(&settings_file, Format::of_settings(&settings_file));
    (client.rules)(&Target {
        name,
        workspace: &workspace.path,
        state_directory: &disk::real_path(home.path()),
        has_default_state: in_home(".echolot", caller).as_deref() == Some(home.path()),
        keyring_folders: system::keyring_folders(|name| caller.variable(name).map(|folder| caller.resolve(folder))),
        secret_variables: &workspace.secret_variables,
        settings: settings.map_or(Value::Null, |document| document.value().clone()),
        settings_file,
        sandbox,
    })
}

/// A sentence for each of a client's files that Echolot can read and the client cannot.
pub(crate) fn files_beyond_dialect(client: &Client, caller: &Caller) -> Vec<String> {
    let mut files: Vec<_> = client.user_lists(caller).into_iter().map(|list| list.file).collect();
    files.extend((client.settings)(caller));
    files.dedup();
    files.retain(|file| {
        Document::load(file, Format::of_settings(file)).is_ok_and(|document| !document.is_written_in(client.dialect))
    });
    let title = client.title;
    let sentence = |file: &Path| format!("{title} cannot read {}, for a comment or a trailing comma.", file.display());
    files.iter().map(|file| sentence(file)).collect()
}
