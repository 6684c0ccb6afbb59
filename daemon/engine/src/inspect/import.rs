//! Copies the servers that other MCP clients are set up with into a workspace.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use echolot_client_configs::{CLIENTS, Entry, candidates};
use echolot_proto::inspect::servers::{Added, Import, ImportServers, ImportedFile, ImportedServer, Launch};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Server;
use echolot_workspace::{Root, Workspace, names, replace_credentials};
use regex::Regex;

use super::servers::working_directory;
use crate::Person;

const MAX_SERVERS_PER_FILE: usize = 500;

impl Person {
    pub fn import_servers(&self, order: &ImportServers) -> Result<Import> {
        let root = self.load(&order.workspace)?.root;
        let mut import = Import { ok: true, files: Vec::new() };
        for path in self.config_files(order.source.as_deref())? {
            let entries =
                echolot_workspace::read_named(&path).map_err(unreadable).and_then(|it| parse_config(&it, &path));
            self.import_entries(&root, path, entries, &mut import)?;
        }
        import.ok &= import.files.iter().any(|file| !file.servers.is_empty());
        Ok(import)
    }

    /// Adds what became of one file to `import`.
    pub(crate) fn import_entries(
        &self,
        root: &Root,
        path: PathBuf,
        entries: Result<Vec<Entry>>,
        import: &mut Import,
    ) -> Result<()> {
        let (entries, error) = entries.map_or_else(|error| (Vec::new(), Some(error)), |entries| (entries, None));
        import.ok &= error.is_none() && entries.iter().all(|entry| entry.launch.is_ok());
        let servers = entries.into_iter().map(|entry| self.import_entry(root, entry)).collect::<Result<_>>()?;
        import.files.push(ImportedFile { path, error, servers });
        Ok(())
    }

    fn config_files(&self, source: Option<&str>) -> Result<Vec<PathBuf>> {
        let clients = match source {
            None => CLIENTS.to_vec(),
            Some(client) if CLIENTS.contains(&client) => vec![client],
            Some(file) if self.caller.resolve(file).exists() => return Ok(vec![self.caller.resolve(file)]),
            Some(unknown) => {
                let hint = names::did_you_mean(unknown, CLIENTS)
                    .unwrap_or_else(|| format!("The clients are: {}.", CLIENTS.join(", ")));
                return Err(Error::usage(format!("`{unknown}` is neither a client nor a file.")).hint(hint));
            }
        };
        let (found, missing): (Vec<_>, Vec<_>) =
            clients.iter().flat_map(|client| candidates(client, &self.caller)).partition(|path| path.exists());
        if found.is_empty() {
            let searched: String = missing.iter().map(|path| format!("\n  {}", path.display())).collect();
            return Err(Error::new(Code::NotFound, format!("None of these files exists:{searched}"))
                .hint("Name the file to import."));
        }
        Ok(found)
    }

    fn import_entry(&self, root: &Root, entry: Entry) -> Result<ImportedServer> {
        let Entry { name, launch, inputs, notes } = entry;
        match self.import_launch(root, &name, launch, &inputs)? {
            Ok(added) => Ok(ImportedServer { name, added: Some(added), notes }),
            Err(why) => Ok(ImportedServer { name, added: None, notes: vec![why] }),
        }
    }

    /// The inner result says why the server was left out.
    fn import_launch(
        &self,
        root: &Root,
        name: &str,
        launch: Result<Launch, String>,
        inputs: &[String],
    ) -> Result<Result<Added, String>> {
        let mut launch = match launch {
            Ok(launch) if serves_a_workspace(&launch) => return Ok(Err("It is Echolot itself.".to_owned())),
            Ok(launch) => launch,
            Err(why) => return Ok(Err(why)),
        };
        if let Launch::Stdio { directory, .. } = &mut launch
            && let Some(folder) = directory.take_if(|folder| folder.starts_with('/') && !folder.contains("{{"))
        {
            *directory = working_directory(root, Path::new(&folder));
        }
        let workspace = Workspace::load(root.clone());
        let is_same = |server: &Server| server.name == name && outline(&server.launch) == outline(&launch);
        if let Some(same) = workspace.servers().iter().find(|parsed| is_same(&parsed.value)) {
            return Ok(Err(format!("It is in the workspace already, as {}.", same.value.slug)));
        }
        let slug = names::unique_slug(name, |slug| root.holds(&Server::file_of(slug)));
        let server = Server { slug, name: name.to_owned(), launch, ..Server::default() };
        Ok(Ok(self.write_server(&workspace, server, inputs)?.0))
    }
}

pub(crate) fn parse_config(text: &str, path: &Path) -> Result<Vec<Entry>> {
    match echolot_client_configs::read(text, path).map_err(unreadable)? {
        entries if entries.len() <= MAX_SERVERS_PER_FILE => Ok(entries),
        _ => Err(unreadable(format!("it lists more than {MAX_SERVERS_PER_FILE} servers"))),
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidFile, format!("The file cannot be read: {cause}.")).hint("Correct it, and import again.")
}

fn serves_a_workspace(launch: &Launch) -> bool {
    matches!(launch, Launch::Stdio { command, arguments, .. } if Path::new(command).ends_with("echolot") && arguments.iter().any(|word| word == "serve"))
}

/// The settings without their credentials and variable names, which an import chooses anew each time.
fn outline(launch: &Launch) -> Launch {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{[A-Za-z0-9_-]+\}\}").expect("it is valid"));
    let mut launch = launch.clone();
    replace_credentials(&mut launch, &mut |_, _| "{{secret}}".to_owned());
    launch.texts_mut().into_iter().for_each(|text| *text = VARIABLE.replace_all(text, "{{secret}}").into_owned());
    launch
}
