//! Finds the servers that `setup --adopt` can move behind Echolot, and plans what that does to the clients' files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use echolot_proto::Caller;
use echolot_proto::setup::{FileChange, McpClient, Purpose, RegisteredClient, ServiceFile};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::clients::{Client, ServerList, TABLE, in_home};
use crate::edit::{FileEdit, Wanted};
use crate::entries::{Entry, read_entries};
use crate::locations::ListOrigin;
use crate::permissions::add_permissions;
use crate::placeholders::Placeholders;
use crate::plan::{Owner, Plan};
use crate::serve_command::ServeCommand;
use crate::server::ConfiguredServer;
use crate::setup::{free_name, rules_of};
use crate::{disk, locations};

/// One list of a client. Its servers get one workspace, whose entry takes their place, so they reach as far as they did.
pub struct AdoptableList {
    pub place: EntryPlace,
    /// `Servers` for a person's own, `Project` for a project's file, and `Local` for a person's own in one project.
    pub reach: &'static str,
    /// The name of Echolot's entry in the list.
    pub entry_name: String,
    pub servers: Vec<AdoptableServer>,
}

/// Where a client lists entries by their names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct EntryPlace {
    pub client: McpClient,
    pub file: PathBuf,
    pub keys: Vec<String>,
}

/// A server that would work behind Echolot as it does directly.
pub struct AdoptableServer {
    /// The entry as the client has it, credentials included.
    pub entry: Value,
    pub configured: ConfiguredServer,
}

impl EntryPlace {
    fn keys_of(&self, name: &str) -> Vec<String> {
        [self.keys.as_slice(), &[name.to_owned()]].concat()
    }

    fn change(&self, name: &str, before: Option<&Value>, after: Option<&Value>) -> FileChange {
        FileChange {
            file: self.file.clone(),
            client: Some(self.client),
            purpose: Purpose::Server,
            keys: self.keys_of(name),
            before: before.cloned(),
            after: after.cloned(),
        }
    }

    fn entry_in(&self, plan: &Plan, name: &str) -> Option<Value> {
        let settings = plan.settings_in(&self.file);
        self.keys_of(name).iter().try_fold(&settings, |value, key| value.get(key)).cloned()
    }
}

/// The lists of these clients, or with none of all, that have servers to adopt. The plan is told what stays, and why.
pub fn adoptable_lists(plan: &mut Plan, clients: &[McpClient], program: &str, caller: &Caller) -> Vec<AdoptableList> {
    let mut lists: Vec<AdoptableList> = Vec::new();
    for client in TABLE.iter().filter(|client| clients.is_empty() || clients.contains(&client.id)) {
        let mut names_of_user_lists = Vec::new();
        let all_lists = lists_of(plan, client, caller);
        let overriding = names_that_override(&all_lists);
        for (list, reach, project) in all_lists {
            let (own, others): (Vec<_>, Vec<_>) = match read_entries(&list) {
                Ok(entries) => entries.into_iter().partition(|entry| entry.is_echolot(program)),
                Err(reason) => {
                    plan.leave_alone(&list.file, &reason);
                    continue;
                }
            };
            if !others.is_empty() && is_in_git(&list.file, caller) {
                plan.skipped.push(format!("{} is in Git, where others may need it as it is.", list.file.display()));
                continue;
            }
            let earlier = own.iter().find(|entry| entry.arguments().contains(&"plugins"));
            let mut wanted_name = format!("echolot-{}", reach.to_lowercase());
            if project.is_none() && names_of_user_lists.contains(&wanted_name) {
                wanted_name += "-2";
            }
            names_of_user_lists.push(wanted_name.clone());
            let is_earlier = |entry: &&Entry| entry.name.starts_with(&wanted_name);
            let entry_name = match earlier.filter(is_earlier) {
                Some(entry) => entry.name.clone(),
                None => free_name(&free_name(&wanted_name, &own), &others),
            };
            let mut servers = Vec::new();
            for entry in others {
                if overriding.contains(&entry.name) {
                    let why =
                        "Another list has that name too, and behind Echolot one would no longer override the other.";
                    plan.skipped.push(format!("{} stays in {}. {why}", entry.name, list.file.display()));
                } else {
                    servers.extend(adoptable(plan, client, entry, project.as_deref(), caller));
                }
            }
            if !servers.is_empty() {
                let place = EntryPlace { client: client.id, file: list.file, keys: list.keys };
                lists.push(AdoptableList { place, reach, entry_name, servers });
            }
        }
    }
    lists
}

/// The names that stand in two lists which count in the same project.
fn names_that_override(lists: &[(ServerList, &str, Option<PathBuf>)]) -> Vec<String> {
    let mut seen: Vec<(String, &Option<PathBuf>)> = Vec::new();
    let mut names = Vec::new();
    for (list, _, project) in lists {
        for Entry { name, .. } in read_entries(list).unwrap_or_default() {
            // A person's own lists come first.
            if seen
                .iter()
                .any(|(other, its_project)| *other == name && (its_project.is_none() || *its_project == project))
            {
                names.push(name.clone());
            }
            seen.push((name, project));
        }
    }
    names
}

/// Each list of a client with its reach, and with the project that it belongs to.
fn lists_of(plan: &Plan, client: &Client, caller: &Caller) -> Vec<(ServerList, &'static str, Option<PathBuf>)> {
    let user_lists = client.user_lists(caller);
    let mut lists: Vec<_> = user_lists.iter().map(|list| (list.clone(), "Servers", None)).collect();
    if let Some((file, key)) = client.project_list {
        let file = caller.resolve(file);
        if user_lists.iter().all(|list| disk::real_path(&list.file) != disk::real_path(&file)) {
            lists.push((ServerList { file, keys: vec![key.to_owned()] }, "Project", Some(caller.directory.clone())));
        }
    }
    for list in user_lists.iter().filter(|_| client.id == McpClient::ClaudeCode) {
        for (folder, settings) in plan.settings_in(&list.file)["projects"].as_object().into_iter().flatten() {
            if settings["mcpServers"].as_object().is_some_and(|servers| !servers.is_empty()) {
                let keys = ["projects", folder, "mcpServers"].map(str::to_owned).to_vec();
                lists.push((ServerList { file: list.file.clone(), keys }, "Local", Some(folder.into())));
            }
        }
    }
    lists
}

fn adoptable(
    plan: &mut Plan,
    client: &Client,
    entry: Entry,
    project: Option<&Path>,
    caller: &Caller,
) -> Option<AdoptableServer> {
    let home = in_home("", caller);
    let placeholders = match client.id {
        McpClient::Codex => Placeholders::None,
        _ => locations::placeholders_in(&entry.list.file),
    };
    let origin = ListOrigin { project, home: home.as_deref(), placeholders };
    let mut configured = ConfiguredServer::read(&entry.name, &entry.value, origin);
    configured.read_env_file();
    add_permissions(plan, client, &mut configured, project, caller);
    if entry.list.file.ends_with(".mcp.json") {
        configured.notes.push(
            "It comes with the project, and is started whether or not you have approved it in Claude Code.".to_owned(),
        );
    }
    let obstacle = match (&configured.launch, configured.settings.losses.first()) {
        (Err(why), _) | (_, Some(why)) => why.as_str(),
        _ if configured.settings.is_off => "It is turned off there, for all projects or for one.",
        _ if !configured.inputs.is_empty() => "Its client holds one of its values, as ${input:…}.",
        _ => return Some(AdoptableServer { entry: entry.value, configured }),
    };
    plan.skipped.push(format!("{} stays in {}. {obstacle}", entry.name, entry.list.file.display()));
    None
}

/// Whether Git tracks the file. If Git cannot say, any file in a repository is taken to be tracked.
fn is_in_git(file: &Path, caller: &Caller) -> bool {
    let file = disk::real_path(file);
    let Some(repository) = file.ancestors().find(|folder| folder.join(".git").exists()) else { return false };
    let mut git = Command::new("git");
    git.env_clear().envs(&caller.environment).current_dir(repository).stdout(Stdio::null()).stderr(Stdio::null());
    git.args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(&file);
    !git.status().is_ok_and(|status| status.code() == Some(1))
}

/// Plans to replace entries by that of `serve`. Each of the `removed` has its name, and its entry without credentials.
pub fn plan_adoption(
    plan: &mut Plan,
    place: &EntryPlace,
    removed: &[(String, Value)],
    serve: &ServeCommand,
    service: Option<&ServiceFile>,
) -> Option<RegisteredClient> {
    let client = Client::of(place.client)?;
    let workspace = serve.workspace.as_ref()?;
    if let Some(ServiceFile { file, text }) = service {
        let owner = Owner { workspace: workspace.path.clone(), client: None };
        plan.want(&owner, &[FileEdit::whole_file(file.clone(), Purpose::Service, text.clone())]);
    }
    for (name, shown) in removed {
        plan.change_unrecorded(place.change(name, Some(shown), None), None);
    }
    let mut entry = serve.entry_for(client.id);
    // A second run never loosens the policy that the first has set.
    if let Some(earlier) = place.entry_in(plan, &serve.name)
        && !serve.options.iter().any(|option| option == "--policy")
    {
        entry["args"] = earlier["args"].clone();
    }
    let mut rules = rules_of(client, &serve.name, workspace, plan.home(), serve.caller, false);
    let mut edits =
        vec![FileEdit::new(&place.file, Purpose::Server, &place.keys_of(&serve.name), Wanted::Value(entry))];
    edits.append(&mut rules.edits);
    plan.want(&Owner { workspace: workspace.path.clone(), client: Some(client.id) }, &edits);
    rules.skipped.retain(|sentence| !plan.skipped.contains(sentence));
    plan.skipped.append(&mut rules.skipped);
    Some(RegisteredClient { client: client.id, title: client.title.to_owned(), name: serve.name.clone() })
}

/// Plans to put an adopted server's `entry` back, and says whether the client then has it. `shown` is the same without
/// credentials.
pub fn plan_return(plan: &mut Plan, place: &EntryPlace, name: &str, entry: &Value, shown: &Value) -> bool {
    let Some(present) = place.entry_in(plan, name) else {
        plan.change_unrecorded(place.change(name, None, Some(shown)), Some(entry));
        return true;
    };
    plan.skipped.push(format!("{} has a server named {name} again, which stays as it is.", place.file.display()));
    present == *entry
}
