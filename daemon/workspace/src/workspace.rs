//! A loaded workspace, and its settings files: the manifest, the environments, the MCP servers and the mocks.
//!
//! The methods that read requests are in `requests.rs`.

use std::path::Path;

use echolot_proto::inspect::servers::Launch;
use echolot_proto::workspace::Diagnostic;
use echolot_proto::{Code, Error, Result};

use crate::model::{Environment, Manifest, Mock, Server};
use crate::table::{Parsed, unreadable};
use crate::{HiddenTools, MANIFEST, Root, file_cache, names, transaction};

/// `workspace.toml` and the environments, as they were at one moment. All other files are read when asked for.
#[derive(Debug)]
pub struct Workspace {
    pub root: Root,
    pub manifest: Parsed<Manifest>,
    pub environments: Vec<Parsed<Environment>>,
    /// What whoever has loaded it is not shown. Looking for one of these by name, or in a folder, does not find it. The
    /// whole [tree](Self::tree) still has them, since checks must see every request.
    pub hidden: HiddenTools,
}

impl Workspace {
    /// Reads the manifest and the environments.
    ///
    /// A change that was killed is first completed or undone. If that fails, the manifest is unusable and says why.
    pub fn load(root: Root) -> Self {
        let settled = transaction::settle(&root);
        let mut manifest = Self::load_manifest(&root);
        if let Err(error) = settled {
            manifest.diagnostics.insert(0, transaction::half_changed(error));
        }
        let slugs = toml_slugs(&root, Environment::FOLDER);
        let environments = slugs.iter().map(|slug| Environment::load(&root, slug)).collect();
        Self { root, manifest, environments, hidden: HiddenTools::default() }
    }

    /// Makes a workspace without files, which stands in for one when a URL is sent from outside of any.
    pub fn empty() -> Self {
        Self {
            root: Root::nowhere(),
            manifest: Parsed::default(),
            environments: Vec::new(),
            hidden: HiddenTools::default(),
        }
    }

    /// Makes an empty workspace with a new id. Nothing of it is on the disk until a change that
    /// [makes it](crate::edit::Change::make_workspace) is applied.
    pub fn planned(folder: &Path) -> Result<Self> {
        let root = Root::planned(folder)?;
        // An earlier attempt may have been killed.
        transaction::settle(&root)?;
        let mut manifest = Parsed::<Manifest>::default();
        manifest.value.id = Some(uuid::Uuid::new_v4().to_string());
        Ok(Self { root, manifest, ..Self::empty() })
    }

    /// Reads `workspace.toml` alone.
    pub fn load_manifest(root: &Root) -> Parsed<Manifest> {
        Parsed::read_cached(root, MANIFEST, Manifest::read)
    }

    /// Returns the name in the manifest, or else that of the workspace's folder.
    pub fn name(&self) -> String {
        if let Some(name) = &self.manifest.value.name {
            return name.clone();
        }
        let folder = self.root.path().file_name().unwrap_or_default().to_string_lossy();
        folder.trim_end_matches(".echolot").to_owned()
    }

    /// Returns the number of the first line of `file` that holds `text`, counted from 1.
    pub fn line_of(&self, file: &str, text: &str) -> Option<usize> {
        let content = self.root.read_text(file).ok()?;
        let index = content.lines().position(|line| line.contains(text))?;
        Some(index + 1)
    }

    /// Finds an environment by its slug or its name. An exact match wins over one in another letter case.
    pub fn environment(&self, wanted: &str) -> Result<&Environment> {
        let all = || self.environments.iter();
        let found = all()
            .find(|environment| environment.value.slug == wanted)
            .or_else(|| all().find(|environment| environment.value.name == wanted))
            .or_else(|| all().find(|environment| is_called(wanted, &environment.value.slug, &environment.value.name)));
        if let Some(environment) = found {
            return environment.usable();
        }
        let slugs: Vec<_> = all().map(|environment| environment.value.slug.clone()).collect();
        let hint = hint_for_unknown(wanted, &slugs, "This workspace has none. Add one as environments/<name>.toml.");
        Err(Error::new(Code::UnknownEnvironment, format!("There is no environment `{wanted}`.")).hint(hint))
    }

    /// Reads every file in `mcp-servers/`.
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
        let mut matches = self.servers();
        matches.retain(|server| is_called(wanted, &server.value.slug, &server.value.name));
        if matches.len() == 1 {
            return Ok(matches.remove(0));
        }
        let hint = hint_for_unknown(wanted, &slugs, "Add one with `echolot mcp add` or `echolot mcp import`.");
        Err(Error::new(Code::NotFound, format!("There is no MCP server `{wanted}`.")).hint(hint))
    }

    /// Returns the `url` of each server that has one, as a template.
    pub fn server_urls(&self) -> Vec<String> {
        let mut urls = Vec::new();
        for server in self.servers() {
            if let Launch::Http { url, .. } = server.value.launch {
                urls.push(url);
            }
        }
        urls
    }

    /// Reads every file in `mocks/`.
    pub fn mocks(&self) -> Vec<Parsed<Mock>> {
        toml_slugs(&self.root, Mock::FOLDER).iter().map(|slug| Mock::load(&self.root, slug)).collect()
    }

    /// Finds a mock by its slug or its name, whether or not its file can be used.
    pub fn mock(&self, wanted: &str) -> Result<Parsed<Mock>> {
        let mut mocks = self.mocks();
        let slug = wanted.trim_start_matches("mocks/").trim_end_matches(".toml");
        let found = mocks
            .iter()
            .position(|mock| mock.value.slug == slug)
            .or_else(|| mocks.iter().position(|mock| is_called(slug, &mock.value.slug, &mock.value.name)));
        if let Some(index) = found {
            return Ok(mocks.swap_remove(index));
        }
        let slugs: Vec<_> = mocks.into_iter().map(|mock| mock.value.slug).collect();
        let if_none = "This workspace has none. Add one as mocks/<name>.toml, or name a spec.";
        let hint = hint_for_unknown(wanted, &slugs, if_none);
        Err(Error::new(Code::NotFound, format!("There is no mock `{wanted}`.")).hint(hint))
    }

    /// Returns what is wrong in the manifest, the environments, the servers and the mocks.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.manifest.diagnostics.clone();
        for environment in &self.environments {
            diagnostics.extend_from_slice(&environment.diagnostics);
        }
        if let Err(cause) = self.root.list(Environment::FOLDER) {
            diagnostics.push(unreadable(Environment::FOLDER, &cause));
        }
        diagnostics.extend(self.servers().into_iter().flat_map(|server| server.diagnostics));
        diagnostics.extend(self.mocks().into_iter().flat_map(|mock| mock.diagnostics));
        diagnostics
    }
}

/// Returns the names of the TOML files in `folder`, without their ending.
pub(crate) fn toml_slugs(root: &Root, folder: &str) -> Vec<String> {
    let list_files = || root.list(folder).map(|listing| listing.files);
    let files = file_cache::read(root, folder, list_files).unwrap_or_default();
    files.iter().filter_map(|file| file.strip_suffix(".toml")).map(str::to_owned).collect()
}

/// Whether `wanted` is the slug or the name of something, in any letter case.
fn is_called(wanted: &str, slug: &str, name: &str) -> bool {
    slug.eq_ignore_ascii_case(wanted) || name.eq_ignore_ascii_case(wanted)
}

/// Words the next step for a name that was not found: a similar slug, all slugs, or `if_none` where there are none.
fn hint_for_unknown(wanted: &str, slugs: &[String], if_none: &str) -> String {
    match names::did_you_mean(wanted, slugs) {
        Some(suggestion) => suggestion,
        None if slugs.is_empty() => if_none.to_owned(),
        None => format!("This workspace has: {}.", slugs.join(", ")),
    }
}
