//! Folders that are linked to an OpenAPI document.
//!
//! What a spec says about a file is a list of named `parts`. The folder's `lock` has a digest of each part as it was
//! last written, so `sync` can tell a person's edit from a change in the spec, part by part. An import is the first
//! sync of an empty folder, which is why its requests do not go through a plan's items.

mod auth;
mod body;
mod broken;
mod folder;
mod import;
mod limits;
mod lock;
mod merge;
mod parts;
mod places;
mod provenance;
mod request;
mod servers;
mod spelling;
mod sync;
mod variables;

use std::collections::HashSet;
use std::path::Path;

use echolot_openapi::Spec;
use echolot_proto::specs::{Comparison, Difference, Verdict};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::edit::{Change, FIRST_VARIABLE, TomlDocument, append};
use echolot_workspace::model::Folder;
use echolot_workspace::{MANIFEST, Workspace, names};

use crate::write::variable_entry;
use folder::Wanted;
pub use import::{SpecImport, slug_of};
use lock::{Lock, Names, digest};
pub use provenance::{Provenance, is_sample_upload};
use sync::{Outcome, Syncer};

/// A folder, and what it is to follow.
pub struct Link<'a> {
    pub spec: &'a Spec,
    /// The spec's file, from the workspace's folder.
    pub file: String,
    /// Under `requests/`.
    pub folder: String,
    /// The spec has just come from its URL, and replaces that file.
    pub is_fetched: bool,
    pub agent_tools: bool,
    /// Leaves out the auth that only a person may write.
    pub by_agent: bool,
}

pub struct Synced {
    pub change: Change,
    pub comparison: Comparison,
    /// The URL of each request that is written, as it is written.
    pub urls: Vec<String>,
    /// The names and values that the workspace gains.
    pub variables: Vec<(String, String)>,
}

impl Link<'_> {
    /// Brings the folder in step, and makes it if there is none. Requests that are gone from the spec and that nobody
    /// edited go to `trash`.
    pub fn sync(&self, workspace: &Workspace, trash: &Path) -> Result<Synced> {
        workspace.manifest.usable()?;
        let mut change = Change::new(&workspace.root);
        let read = Lock::read(&workspace.root, &self.directory())?;
        let is_first = read.is_none() && workspace.root.holds(&self.directory());
        let mut lock = read.unwrap_or_else(|| Lock::new(Names::for_existing(workspace, &self.folder)));
        let is_copied = self.is_fetched && self.replace_copy(workspace, &mut lock, &mut change)?;
        let mut wanted = Wanted::of(self, &lock)?;
        let (mut notes, mut variables) = (std::mem::take(&mut wanted.notes), std::mem::take(&mut wanted.variables));
        if is_first {
            notes.add("", "The folder has no _spec.lock yet, so its requests stay as they are. Applying makes one.");
        }
        let syncer = Syncer::new(self, workspace, &mut change, Some(trash));
        let Outcome { mut differences, urls, names } = syncer.run(wanted, lock, None)?;
        let copy = || Difference {
            verdict: Verdict::Updated,
            path: self.file.clone(),
            operation: String::new(),
            parts: vec![],
        };
        differences.extend(is_copied.then(copy));

        // One that a person has removed or renamed comes back only with a request that uses it.
        let folders = workspace.folders_to(&self.folder);
        let of_folders = folders.iter().flat_map(|it| &it.value.variables).map(|it| &*it.name);
        let declared: HashSet<_> = declared(workspace).chain(of_folders).collect();
        variables.retain(|it| names.contains(&it.field.name) && !declared.contains(&*it.field.name));
        let mut manifest = TomlDocument::open(&workspace.root, MANIFEST)?;
        append(manifest.toml.as_table_mut(), "variables", variables.iter().map(variable_entry));
        manifest.add_to(&mut change);

        let variables: Vec<_> = variables.into_iter().map(|it| (it.field.name, it.field.value)).collect();
        let comparison = Comparison {
            folder: self.directory(),
            spec: self.file.clone(),
            in_step: differences.is_empty(),
            applied: false,
            differences,
            variables: variables.iter().map(|(name, _)| name.clone()).collect(),
            trash: None,
            notes: notes.into_list(),
        };
        Ok(Synced { change, comparison, urls, variables })
    }

    /// Says whether it differs.
    fn replace_copy(&self, workspace: &Workspace, lock: &mut Lock, change: &mut Change) -> Result<bool> {
        let text = limits::copy_of(self.spec, "")?.into_iter().next().map(|(_, text)| text).unwrap_or_default();
        let (new, current) = (digest(&text.as_str().into()), workspace.root.read_text(&self.file).ok());
        let current = current.map(|text| digest(&text.into()));
        let differs = current.as_ref() != Some(&new);
        if differs {
            if current.is_some() && lock.copy.is_some() && current != lock.copy {
                let folder = format!("{}/{}", self.directory(), Folder::FILE);
                return Err(Error::new(Code::Conflict, format!("{} was edited after it was fetched.", self.file))
                    .hint(format!(
                        "To follow that file, remove `spec-url` from {folder}. To follow the URL, remove the file."
                    )));
            }
            change.replace(&self.file, text)?;
        }
        lock.copy = Some(new);
        Ok(differs)
    }

    fn directory(&self) -> String {
        format!("requests/{}", self.folder).trim_end_matches('/').to_owned()
    }
}

impl Names {
    /// Nothing that is there already gets the new requests' secrets, or gives them its address.
    fn free_in(workspace: &Workspace, folder: &str) -> Self {
        let (usual, sample) = FIRST_VARIABLE;
        let is_untouched = workspace.environments.is_empty()
            && !workspace.has_more_files_than(1)
            && workspace.manifest.value.variables.iter().any(|it| it.name == usual && it.value == sample);
        let names = Self::for_existing(workspace, folder);
        let is_free = is_untouched || !declared(workspace).any(|name| name == usual);
        if is_free { names } else { Self { base: format!("{}-url", names.prefix), ..names } }
    }

    fn for_existing(workspace: &Workspace, folder: &str) -> Self {
        let is_taken =
            |prefix: &str| declared(workspace).any(|name| names::slug(name).starts_with(&format!("{prefix}-")));
        Self {
            base: FIRST_VARIABLE.0.into(),
            prefix: names::unique_slug(if folder.is_empty() { "api" } else { folder }, is_taken),
        }
    }
}

fn declared(workspace: &Workspace) -> impl Iterator<Item = &str> {
    let of_environments = workspace.environments.iter().flat_map(|it| &it.value.variables);
    workspace.manifest.value.variables.iter().chain(of_environments).map(|variable| variable.name.as_str())
}
