//! A new folder for a spec.

use std::collections::HashSet;

use echolot_openapi::Spec;
use echolot_proto::Result;
use echolot_redact::Redactor;
use echolot_workspace::model::SPECS;
use echolot_workspace::{Workspace, names};

use super::folder::Wanted;
use super::lock::{Lock, Names, digest};
use super::sync::Syncer;
use super::{Link, limits, servers};
use crate::Staged;
use crate::plan::{Environment, Plan, Variable};

/// Tools are named after their folders, within 64 characters.
const MAX_FOLDER_SLUG: usize = 24;

#[derive(Default)]
pub struct SpecImport {
    /// The spec's file, if that is in `specs/` already. Otherwise it is copied there.
    pub in_place: Option<String>,
    /// Where to fetch it again.
    pub url: Option<String>,
    pub agent_tools: bool,
    pub by_agent: bool,
}

/// The name of the folder, and of the workspace if there is none yet.
pub fn slug_of(spec: &Spec) -> String {
    let slug = names::slug(spec.title().unwrap_or("api"));
    let ends = slug.match_indices('-').map(|(at, _)| at).chain([slug.len()]);
    slug[..ends.take_while(|end| *end <= MAX_FOLDER_SLUG).last().unwrap_or(MAX_FOLDER_SLUG)].to_owned()
}

impl SpecImport {
    pub fn stage(self, spec: &Spec, workspace: &Workspace) -> Result<Staged> {
        let Self { in_place, url, agent_tools, by_agent } = self;
        let specs = workspace.root.list(SPECS).unwrap_or_default();
        let specs = specs.files.iter().chain(&specs.folders).filter(|_| in_place.is_none());
        let specs = specs.filter_map(|name| Some(name.split('.').next()?.to_lowercase()));
        let taken: HashSet<_> = workspace.slugs_in("")?.into_iter().chain(specs).chain(["requests".into()]).collect();
        let folder = names::unique_slug(&slug_of(spec), |slug| taken.contains(slug));
        let copy = if in_place.is_some() { Vec::new() } else { limits::copy_of(spec, &format!("{SPECS}/{folder}"))? };
        let file = in_place.or_else(|| Some(copy.first()?.0.clone())).unwrap_or_default();
        let link = Link { spec, file, folder, is_fetched: false, agent_tools, by_agent };

        let mut lock = Lock::new(Names::free_in(workspace, &link.folder));
        let mut wanted = Wanted::of(&link, &lock)?;
        let url = url.filter(|url| {
            let has_user = url.split('/').nth(2).is_some_and(|host| host.contains('@'));
            let is_plain = Redactor::default().text(url) == *url && !has_user;
            if !is_plain {
                wanted.notes.add("", "The URL holds a credential, so it is not kept. `spec check` reads the copy.");
            }
            is_plain
        });
        let twin = workspace
            .linked_folders()
            .into_iter()
            .find(|(_, file)| workspace.root.read_text(file).is_ok_and(|it| it == spec.text()));
        if let Some((folder, _)) = twin {
            wanted.notes.add(
                "",
                format!("The folder {folder} follows the same spec. To update a folder, use `echolot spec apply`."),
            );
        }
        lock.copy = url.as_ref().and(copy.first()).map(|(_, text)| digest(&text.as_str().into()));
        let environment = |(name, url)| Environment { name, variables: vec![Variable::new(&lock.names.base, url)] };
        let plan = Plan {
            kind: spec.version.name(),
            name: spec.title().unwrap_or(&link.folder).to_owned(),
            variables: std::mem::take(&mut wanted.variables),
            environments: servers::environments(spec)?.into_iter().map(environment).collect(),
            files: copy.into_iter().map(|(file, text)| (file, text.into_bytes())).collect(),
            notes: std::mem::take(&mut wanted.notes),
            ..Plan::default()
        };
        let mut staged = plan.stage(workspace, None)?;
        (staged.report.requests, staged.report.paths) = (wanted.requests.len(), vec![link.folder.clone()]);
        staged.report.spec = Some(link.file.clone());
        staged.urls = Syncer::new(&link, workspace, &mut staged.change, None).run(wanted, lock, url)?.urls;
        Ok(staged)
    }
}
