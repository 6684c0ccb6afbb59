//! The files in `mcp-servers/`.

use std::collections::BTreeSet;

use echolot_proto::inspect::call::Subject;
use echolot_proto::inspect::servers::Review;
use echolot_proto::{Code, Error, Result};
use sha2::{Digest, Sha256};

use crate::model::{Environment, Kind, McpCall, Request, Server};
use crate::table::Parsed;
use crate::template::variable_names;
use crate::workspace::toml_slugs;
use crate::{MANIFEST, Saved, Workspace, names};

impl Workspace {
    pub fn servers(&self) -> Vec<Parsed<Server>> {
        toml_slugs(&self.root, Server::FOLDER).iter().map(|slug| Server::load(&self.root, slug)).collect()
    }

    /// Finds a server by its slug or its name, whether or not its file can be used.
    pub fn server(&self, wanted: &str) -> Result<Parsed<Server>> {
        let slugs = toml_slugs(&self.root, Server::FOLDER);
        let slug = wanted.trim_start_matches("mcp-servers/").trim_end_matches(".toml");
        if slugs.iter().any(|known| known == slug) {
            return Ok(Server::load(&self.root, slug));
        }
        let is_named =
            |it: &Parsed<Server>| [&it.value.slug, &it.value.name].iter().any(|name| name.eq_ignore_ascii_case(wanted));
        let mut named: Vec<_> = self.servers().into_iter().filter(is_named).collect();
        if named.len() == 1 {
            return Ok(named.remove(0));
        }
        let hint = match names::did_you_mean(wanted, &slugs) {
            Some(suggestion) => suggestion,
            None if slugs.is_empty() => "Add one with `echolot mcp add` or `echolot mcp import`.".into(),
            None => format!("This workspace has: {}.", slugs.join(", ")),
        };
        Err(Error::new(Code::NotFound, format!("There is no MCP server `{wanted}`.")).hint(hint))
    }

    /// A request for a server's list of tools. It stands for all that connecting to the server sends.
    pub fn listing_of(server: &Server) -> Saved {
        let mcp = McpCall { server: server.slug.clone(), subject: Subject::Method("tools/list".into()) };
        let value = Request { kind: Kind::Mcp, mcp: Some(mcp), ..Request::default() };
        let (file, request) = (Server::file_of(&server.slug), Parsed { value, diagnostics: Vec::new() });
        Saved { path: file.clone(), file, request, folders: Vec::new(), scripts: Vec::new() }
    }

    /// The paths of the requests that call a server.
    pub fn callers_of(&self, slug: &str) -> Vec<String> {
        let names_it = |call: &McpCall| self.server(&call.server).is_ok_and(|server| server.value.slug == slug);
        let calls = self.requests_of(Kind::Mcp).into_iter();
        calls.filter(|saved| saved.request.value.mcp.as_ref().is_some_and(names_it)).map(|saved| saved.path).collect()
    }

    /// The digest covers the variables that the settings use, in every environment: a command can hide in one.
    /// It also covers the workspace's place, on which a relative command depends.
    pub fn review(&self, server: &Server) -> Review {
        let environments =
            self.environments.iter().map(|it| (Environment::file_of(&it.value.slug), &it.value.variables));
        let files: Vec<_> =
            [(MANIFEST.to_owned(), &self.manifest.value.variables)].into_iter().chain(environments).collect();
        let (mut templates, mut seen, mut definitions) = (server.launch.texts(), BTreeSet::new(), BTreeSet::new());
        while let Some(template) = templates.pop() {
            for name in variable_names(template).unwrap_or_default().into_iter().filter(|name| seen.insert(*name)) {
                for (file, variables) in &files {
                    // The last one in a file is the one that counts.
                    let Some(variable) = variables.iter().rfind(|variable| variable.name == name) else { continue };
                    let value = if variable.secret && variable.value.is_empty() {
                        "a secret".into()
                    } else {
                        format!("{:?}", variable.value)
                    };
                    definitions.insert(format!("{name} is {value} in {file}"));
                    templates.push(&variable.value);
                }
            }
        }
        let reviewed = serde_json::json!([self.root.path().to_string_lossy(), server.launch, definitions]);
        Review {
            digest: hex::encode(Sha256::digest(reviewed.to_string())),
            variables: definitions.into_iter().collect(),
        }
    }
}
