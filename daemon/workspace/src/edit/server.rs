use std::collections::{BTreeMap, BTreeSet};

use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::{Launch, NewSecret};
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use toml_edit::Value;

use super::change::{Change, refuse_existing};
use super::document::{Document, Entry, set_all};
use crate::model::{Kind, Server, Variable};
use crate::requests::REQUESTS;
use crate::{MANIFEST, Workspace, names, replace_credentials};

/// Each with the value that was taken out, if there was one.
pub type NewSecrets = Vec<(NewSecret, Option<String>)>;

pub struct ServerChange {
    pub change: Change,
    pub secrets: NewSecrets,
}

pub struct NewServer {
    pub server: Server,
    /// The variables in its settings that are to become secrets.
    pub inputs: Vec<String>,
}

impl Workspace {
    /// Each literal credential in `server` becomes a secret with a name of its own. No name in use is taken again,
    /// since the server would then get a secret that was not meant for it.
    pub fn add_server(&self, server: Server) -> Result<ServerChange> {
        refuse_existing(&self.root, &Server::file_of(&server.slug))?;
        self.save_server(server)
    }

    /// Like [`Workspace::add_server`], also over a file that exists. Its comments and other keys stay.
    pub fn save_server(&self, server: Server) -> Result<ServerChange> {
        let (change, secrets) = self.save_servers(vec![NewServer { server, inputs: Vec::new() }])?;
        Ok(ServerChange { change, secrets: secrets.concat() })
    }

    /// Several in one change. Also returns the secrets of each.
    pub fn save_servers(&self, mut servers: Vec<NewServer>) -> Result<(Change, Vec<NewSecrets>)> {
        self.manifest.usable()?;
        let mut taken = self.secret_keys_in_use();
        let secrets: Vec<_> = servers.iter_mut().map(|new| take_out_secrets(new, &mut taken)).collect();

        let mut change = Change::new(&self.root);
        let entry = |(secret, _): &(NewSecret, _)| -> Entry {
            vec![("name", Some(secret.name.as_str().into())), ("secret", Some(true.into()))]
        };
        let declarations: Vec<_> = secrets.iter().flatten().map(entry).collect();
        if !declarations.is_empty() {
            let mut manifest = Document::open(&self.root, MANIFEST)?;
            manifest.set_list("variables", &["name"], declarations, true);
            manifest.add_to(&mut change);
        }
        for NewServer { server, .. } in servers {
            let mut document = Document::open(&self.root, &Server::file_of(&server.slug))?;
            write_server(&mut document, server);
            document.add_to(&mut change);
        }
        Ok((change, secrets))
    }

    /// The `ECHOLOT_SECRET_…` form of every name that is declared or captured.
    pub fn secret_keys_in_use(&self) -> BTreeSet<String> {
        let tree = self.tree();
        let of_environments = self.environments.iter().flat_map(|environment| &environment.value.variables);
        let of_folders = tree.folders.iter().flat_map(|folder| &folder.value.variables);
        let requests = || tree.requests.iter().map(|saved| &saved.request.value);
        let declared = self.manifest.value.variables.iter().chain(of_environments).chain(of_folders);
        let declared = declared.chain(requests().flat_map(|request| &request.variables)).map(|variable| &variable.name);
        let captured = requests().flat_map(|request| &request.captures).map(|capture| &capture.variable);
        declared.chain(captured).map(|name| Variable::secret_key(name, None)).collect()
    }

    /// A new `.mcp.toml` request at `path`, with the checks that a call makes by itself.
    pub fn save_call(
        &self,
        path: &str,
        server: &str,
        subject: &Subject,
        arguments: Option<&str>,
        has_schema: bool,
    ) -> Result<Change> {
        let path = self.tidy_path(path)?;
        let name = path.rsplit('/').next().filter(|name| !name.is_empty());
        let name =
            name.ok_or_else(|| Error::usage("The path to save at is empty.").hint("Give one such as shop/search."))?;
        Kind::ALL
            .iter()
            .try_for_each(|(_, ending, _)| refuse_existing(&self.root, &format!("{REQUESTS}/{path}{ending}")))?;
        let mut document = Document::open(&self.root, &format!("{REQUESTS}/{path}{}", Kind::Mcp.ending()))?;
        let texts = [
            ("name", Some(name)),
            ("server", Some(server)),
            (subject.key(), Some(subject.name())),
            ("arguments", arguments),
        ];
        set_all(document.toml.as_table_mut(), texts.map(|(key, text)| (key, text.map(Value::from))).into());
        let mut assertions = vec![vec![("target", Some("mcp-error".into())), ("expected", Some(false.into()))]];
        assertions.extend(has_schema.then(|| vec![("target", Some("mcp-output-schema".into()))]));
        document.set_list("assertions", &["target"], assertions, false);
        let mut change = Change::new(&self.root);
        document.add_to(&mut change);
        Ok(change)
    }
}

/// Puts a variable in the place of each credential and input. `taken` has the keys of the names in use.
fn take_out_secrets(NewServer { server, inputs }: &mut NewServer, taken: &mut BTreeSet<String>) -> NewSecrets {
    let mut secrets = Vec::new();
    let mut by_value = BTreeMap::new();
    let mut declare = |label: &str, value: &str, is_literal: bool, replaces: String| {
        let new_name = || {
            let label = names::slug(label);
            let wanted = if label.starts_with(&server.slug) { label } else { format!("{}-{label}", server.slug) };
            let name = names::unique_slug(&wanted, |name| taken.contains(&Variable::secret_key(name, None)));
            let set_with = Variable::secret_key(&name, None);
            taken.insert(set_with.clone());
            let secret = NewSecret { name: name.clone(), set_with, replaces, stored: false, not_stored: None };
            secrets.push((secret, is_literal.then(|| value.replace("{{'{'}}", "{"))));
            format!("{{{{{name}}}}}")
        };
        by_value.entry(value.to_owned()).or_insert_with(new_name).clone()
    };
    for input in inputs {
        let (placeholder, id) = (format!("{{{{{input}}}}}"), input.trim_start_matches("input-"));
        let secret = declare(id, &placeholder, false, format!("the input {id}"));
        server.launch.texts_mut().into_iter().for_each(|text| *text = text.replace(&placeholder, &secret));
    }
    replace_credentials(&mut server.launch, &mut |label, value| {
        declare(label, value, true, format!("the value of {label}"))
    });
    secrets
}

fn write_server(document: &mut Document, server: Server) {
    let mut keys: Entry = vec![("name", Some(server.name.into()))];
    let (list, pairs) = match server.launch {
        Launch::Http { url, headers } => {
            keys.extend([("transport", Some("http".into())), ("url", Some(url.into()))]);
            ("headers", headers)
        }
        Launch::Stdio { command, arguments, directory, environment } => {
            let arguments = (!arguments.is_empty()).then(|| Value::from_iter(arguments));
            keys.extend([
                ("transport", Some("stdio".into())),
                ("command", Some(command.into())),
                ("arguments", arguments),
            ]);
            keys.push(("working-directory", directory.map(Value::from)));
            ("environment", environment)
        }
    };
    keys.push(("agent-tools", server.agent_tools.then(|| true.into())));
    set_all(document.toml.as_table_mut(), keys);
    let entry = |pair: Pair| vec![("name", Some(pair.name.into())), ("value", Some(pair.value.into()))];
    document.set_list(list, &["name"], pairs.into_iter().map(entry).collect(), false);
}
