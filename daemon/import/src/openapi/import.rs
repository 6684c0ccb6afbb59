//! Makes a new folder for a spec.

use std::collections::HashSet;

use echolot_openapi::Spec;
use echolot_openapi::inputs::ensure_within_limits;
use echolot_proto::Result;
use echolot_proto::import::ImportQuestions;
use echolot_redact::Redactor;
use echolot_workspace::edit::slugs_in;
use echolot_workspace::model::SPECS;
use echolot_workspace::spec_links;
use echolot_workspace::{Workspace, names};

use super::choice::AuthChoice;
use super::digest::text_digest;
use super::folder::WantedFolder;
use super::lock::SpecLock;
use super::naming::SharedVariableNames;
use super::offers::AuthOffers;
use super::sync::FolderSync;
use super::{FolderLink, limits, servers};
use crate::{BaseUrl, ImportPlan, StagedImport};

/// Tools are named after their folders, within 64 characters.
const MAX_FOLDER_SLUG: usize = 24;

/// The options for importing a spec.
#[derive(Default)]
pub struct SpecImport {
    /// The spec's file, if that is in `specs/` already. Otherwise the spec is copied there.
    pub in_place: Option<String>,
    /// The URL from which the spec can be fetched again.
    pub url: Option<String>,
    /// The requests become tools for agents.
    pub agent_tools: bool,
    /// An agent asks for the import, so the auth that only a person may write is left out.
    pub by_agent: bool,
    /// The URL that takes the place of the spec's servers.
    pub base_url: Option<BaseUrl>,
    /// The values of `--auth`. With none, the import picks.
    pub auth: Vec<String>,
}

impl SpecImport {
    /// What the spec and the options leave for a person to decide, if anything.
    pub fn questions(&self, spec: &Spec) -> Result<Option<ImportQuestions>> {
        // A mistake in the options is told before anyone answers in vain.
        AuthChoice::parse(spec, &self.auth)?;
        ensure_within_limits(spec)?;
        let offers = AuthOffers::of(spec);
        let lacks_host = self.base_url.is_none() && !servers::names_host(spec);
        let lacks_choice = self.auth.is_empty() && offers.has_several();
        if !lacks_host && !lacks_choice {
            return Ok(None);
        }
        let auth = if lacks_choice { offers.options(&offers.default_choice()) } else { Vec::new() };
        Ok(Some(ImportQuestions { default_base_url: lacks_host.then(|| servers::default_base_url(spec)), auth }))
    }

    /// Works out the change that adds the spec's folder, variables and environments to the workspace.
    pub fn stage(self, spec: &Spec, workspace: &Workspace) -> Result<StagedImport> {
        let folder = self.free_folder_slug(spec, workspace)?;
        let Self { in_place, mut url, agent_tools, by_agent, base_url, auth } = self;
        let copy = if in_place.is_some() {
            Vec::new()
        } else {
            limits::copy_within_limit(spec, &format!("{SPECS}/{folder}"))?
        };
        let (copy_path, copy_text) = copy.first().map(|(path, text)| (path, text)).unzip();
        let file = in_place.or(copy_path.cloned()).unwrap_or_default();
        let link = FolderLink { spec, file, folder, is_fetched: false, agent_tools, by_agent };

        let mut lock = SpecLock::new(SharedVariableNames::for_import(workspace, &link.folder));
        ensure_within_limits(spec)?;
        let offers = AuthOffers::of(spec);
        lock.auth = if auth.is_empty() { offers.default_choice() } else { AuthChoice::parse(spec, &auth)? };
        lock.base_url = base_url.map(|base_url| base_url.in_place_of(&servers::main_url(spec)));
        let WantedFolder { files, variables, mut notes } = WantedFolder::of(&link, &lock)?;
        if url.as_deref().is_some_and(holds_credential) {
            url = None;
            notes.add("", "The URL holds a credential, so it is not kept. `spec check` reads the copy.");
        }
        if let Some(folder) = folder_with_same_spec(spec, workspace) {
            let message =
                format!("The folder {folder} follows the same spec. To update a folder, use `echolot spec apply`.");
            notes.add("", message);
        }
        if url.is_some() {
            lock.copy = copy_text.map(|text| text_digest(text));
        }

        // A credential for the given host is not meant for the spec's.
        let environments = if lock.base_url.is_some() { Vec::new() } else { servers::environments(spec, &lock.names)? };
        let plan = ImportPlan {
            kind: spec.version.name(),
            name: spec.title().unwrap_or(&link.folder).to_owned(),
            variables,
            environments,
            files: copy.into_iter().map(|(path, text)| (path, text.into_bytes())).collect(),
            notes,
            ..ImportPlan::default()
        };
        let mut staged = plan.stage(workspace, None)?;
        staged.report.requests = files.requests.len();
        staged.report.paths = vec![link.folder.clone()];
        staged.report.spec = Some(link.file.clone());
        staged.report.base_url = Some(lock.base_url.clone().unwrap_or_else(|| servers::default_base_url(spec)));
        staged.report.auth = offers.options(&lock.auth);
        FolderSync::new(&link, workspace, &mut staged.change, None).run(files, lock, url)?;
        Ok(staged)
    }

    /// A slug that is free in `requests/`, and also in `specs/` if a copy goes there.
    fn free_folder_slug(&self, spec: &Spec, workspace: &Workspace) -> Result<String> {
        let mut taken: HashSet<_> = slugs_in(workspace, "")?.into_iter().collect();
        // A folder named `requests` would make every path ambiguous.
        taken.insert("requests".into());
        if self.in_place.is_none() {
            let specs = workspace.root.list(SPECS).unwrap_or_default();
            let stems = specs.files.iter().chain(&specs.folders).filter_map(|name| name.split('.').next());
            taken.extend(stems.map(str::to_lowercase));
        }
        Ok(names::unique_slug(&slug_of(spec), |slug| taken.contains(slug)))
    }
}

/// The name of a spec's folder, and of the workspace if there is none yet. A long title is cut after a whole word.
pub fn slug_of(spec: &Spec) -> String {
    let slug = names::slug(spec.title().unwrap_or("api"));
    let word_ends = slug.match_indices('-').map(|(index, _)| index).chain([slug.len()]);
    let end = word_ends.take_while(|end| *end <= MAX_FOLDER_SLUG).last().unwrap_or(MAX_FOLDER_SLUG);
    slug[..end].to_owned()
}

fn holds_credential(url: &str) -> bool {
    let has_user = url.split('/').nth(2).is_some_and(|authority| authority.contains('@'));
    has_user || Redactor::default().text(url) != url
}

fn folder_with_same_spec(spec: &Spec, workspace: &Workspace) -> Option<String> {
    let has_same_text = |file: &str| workspace.root.read_text(file).is_ok_and(|text| text == spec.text());
    let link = spec_links(workspace).into_iter().find(|link| has_same_text(&link.spec))?;
    Some(link.folder)
}
