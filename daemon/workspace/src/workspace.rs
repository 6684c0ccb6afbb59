use echolot_proto::inspect::servers::Launch;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Code, Error, Result};

use crate::edit::PENDING;
use crate::model::{Environment, Manifest, Server};
use crate::table::{Parsed, unreadable};
use crate::{MANIFEST, Root, names};

/// `workspace.toml` and the environments, as they were at one moment. Requests are read when asked for.
#[derive(Debug)]
pub struct Workspace {
    pub root: Root,
    pub manifest: Parsed<Manifest>,
    pub environments: Vec<Parsed<Environment>>,
}

impl Workspace {
    /// A change that was killed is first completed or undone. If that fails, the manifest is unusable and says why.
    pub fn load(root: Root) -> Self {
        let settled = root.settle();
        let mut manifest = Self::load_manifest(&root);
        if let Err(error) = settled {
            manifest.diagnostics.insert(0, half_changed(error));
        }
        let slugs = toml_slugs(&root, "environments");
        let environments = slugs.iter().map(|slug| Environment::load(&root, slug)).collect();
        Self { root, manifest, environments }
    }

    /// See [`Root::nowhere`].
    pub fn empty() -> Self {
        Self { root: Root::nowhere(), manifest: Parsed::default(), environments: Vec::new() }
    }

    /// Reads `workspace.toml` alone.
    pub fn load_manifest(root: &Root) -> Parsed<Manifest> {
        Parsed::recall(root, MANIFEST, Manifest::read)
    }

    /// The first line of `file` that holds `text`.
    pub fn line_of(&self, file: &str, text: &str) -> Option<usize> {
        Some(1 + self.root.read_text(file).ok()?.lines().position(|line| line.contains(text))?)
    }

    pub fn name(&self) -> String {
        let folder = || self.root.path().file_name().unwrap_or_default().to_string_lossy();
        self.manifest.value.name.clone().unwrap_or_else(|| folder().trim_end_matches(".echolot").to_owned())
    }

    /// Finds an environment by its slug or its name.
    pub fn environment(&self, wanted: &str) -> Result<&Environment> {
        let find = |matches: &dyn Fn(&Environment) -> bool| self.environments.iter().find(|each| matches(&each.value));
        let found = find(&|each| each.slug == wanted)
            .or_else(|| find(&|each| each.name == wanted))
            .or_else(|| find(&|each| [&each.slug, &each.name].iter().any(|name| name.eq_ignore_ascii_case(wanted))));
        if let Some(environment) = found {
            return environment.usable();
        }
        let slugs: Vec<_> = self.environments.iter().map(|each| each.value.slug.as_str()).collect();
        let hint = match (names::did_you_mean(wanted, &slugs), slugs.join(", ")) {
            (Some(suggestion), _) => suggestion,
            (None, all) if all.is_empty() => "This workspace has none. Add one as environments/<name>.toml.".into(),
            (None, all) => format!("This workspace has: {all}."),
        };
        Err(Error::new(Code::UnknownEnvironment, format!("There is no environment `{wanted}`.")).hint(hint))
    }

    /// The `url` of each file in `mcp-servers/`, as a template.
    pub fn server_urls(&self) -> Vec<String> {
        let url = |server: Parsed<Server>| match server.value.launch {
            Launch::Http { url, .. } => Some(url),
            Launch::Stdio { .. } => None,
        };
        self.servers().into_iter().filter_map(url).collect()
    }

    /// What is wrong in every file outside `requests/`.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = self.manifest.diagnostics.clone();
        all.extend(self.environments.iter().flat_map(|environment| environment.diagnostics.clone()));
        all.extend(self.root.list("environments").err().map(|cause| unreadable("environments", &cause)));
        all.extend(self.servers().into_iter().flat_map(|server| server.diagnostics));
        all.extend(self.mocks().into_iter().flat_map(|mock| mock.diagnostics));
        all
    }
}

pub(crate) fn half_changed(error: Error) -> Diagnostic {
    let remedy = error.hint.unwrap_or_default();
    Diagnostic { severity: Severity::Error, file: PENDING.into(), line: None, message: error.message, remedy }
}

pub(crate) fn toml_slugs(root: &Root, folder: &str) -> Vec<String> {
    let files = root.recall(folder, || root.list(folder).map(|listing| listing.files)).unwrap_or_default();
    files.iter().filter_map(|file| file.strip_suffix(".toml")).map(str::to_owned).collect()
}
