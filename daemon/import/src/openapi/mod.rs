//! Folders that are linked to an OpenAPI document.
//!
//! What a spec says about a file is a list of named `parts`. The folder's `lock` has a digest of each part as it was
//! last written, so `sync` can tell a person's edit from a change in the spec, part by part. An import is the first
//! sync of an empty folder, which is why its requests do not go through a plan's items.

mod auth;
mod body;
mod broken;
mod choice;
mod digest;
mod existing;
mod folder;
mod import;
mod limits;
mod lock;
mod merge;
mod naming;
mod offers;
mod parts;
mod placement;
mod provenance;
mod request;
mod sample;
mod schemes;
mod selection;
mod servers;
mod spelling;
mod sync;
mod tables;
mod variables;
mod wording;

use std::collections::HashSet;
use std::path::Path;

use echolot_openapi::Spec;
use echolot_openapi::inputs::ensure_within_limits;
use echolot_proto::specs::{Comparison, Difference, Verdict};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::edit::{Change, TomlDocument, append};
use echolot_workspace::model::Folder;
use echolot_workspace::{MANIFEST, Workspace};

use crate::plan::PlannedVariable;
use crate::stage::variable_entry;
use choice::AuthChoice;
use digest::text_digest;
use folder::WantedFolder;
pub use import::{SpecImport, slug_of};
use lock::SpecLock;
use naming::{SharedVariableNames, declared_variables};
pub use provenance::Provenance;
pub use sample::is_sample_upload;
use sync::{FolderSync, SyncOutcome};

/// A folder of requests, and the spec that it is to follow.
pub struct FolderLink<'a> {
    pub spec: &'a Spec,
    /// The path of the spec's file, from the workspace's folder.
    pub file: String,
    /// The path of the folder, from `requests/`.
    pub folder: String,
    /// The spec has just come from its URL, and replaces `file`.
    pub is_fetched: bool,
    /// The requests are tools for agents, so each takes its body as an argument.
    pub agent_tools: bool,
    /// An agent asks for the sync, so the auth that only a person may write is left out.
    pub by_agent: bool,
}

/// A sync that is worked out and not yet applied.
pub struct StagedSync {
    pub change: Change,
    pub comparison: Comparison,
    /// The names and values of the variables that the workspace gains.
    pub variables: Vec<(String, String)>,
}

impl FolderLink<'_> {
    /// Works out the change that brings the folder in step, or makes it if there is none. Requests that are gone from
    /// the spec and that nobody edited go to `trash`.
    pub fn sync(&self, workspace: &Workspace, trash: &Path) -> Result<StagedSync> {
        self.sync_with_auth(workspace, trash, &[])
    }

    /// Like [`Self::sync`]. If `auth` has any values of `--auth`, the folder signs in by those from now on.
    pub fn sync_with_auth(&self, workspace: &Workspace, trash: &Path, auth: &[String]) -> Result<StagedSync> {
        workspace.manifest.usable()?;
        let mut change = Change::new(&workspace.root);
        let existing_lock = SpecLock::read(&workspace.root, &self.directory())?;
        let lacks_lock = existing_lock.is_none() && workspace.root.holds(&self.directory());
        let mut lock =
            existing_lock.unwrap_or_else(|| SpecLock::new(SharedVariableNames::for_linking(workspace, &self.folder)));
        let is_copy_replaced = self.is_fetched && self.replace_copy(workspace, &mut lock, &mut change)?;
        ensure_within_limits(self.spec)?;
        let mut earlier_secrets = Vec::new();
        if auth.is_empty() {
            lock.auth.ensure_still_offered(self.spec, &self.folder)?;
        } else if lacks_lock {
            return Err(Error::usage("--auth needs the folder's _spec.lock, to tell your own auth from the spec's.")
                .hint("Apply once without it."));
        } else {
            earlier_secrets = WantedFolder::of(self, &lock)?.variables;
            lock.auth = AuthChoice::parse(self.spec, auth)?;
        }
        let WantedFolder { files, mut variables, mut notes } = WantedFolder::of(self, &lock)?;
        for PlannedVariable { field, .. } in &earlier_secrets {
            if variables.iter().all(|variable| variable.field.name != field.name) {
                notes.add(&field.name, "The spec's requests no longer need these secrets of workspace.toml.");
            }
        }
        if lacks_lock {
            notes.add("", "The folder has no _spec.lock yet, so its requests stay as they are. Applying makes one.");
        }

        let sync = FolderSync::new(self, workspace, &mut change, Some(trash));
        let SyncOutcome { mut differences, used_variables } = sync.run(files, lock, None)?;
        if is_copy_replaced {
            let path = self.file.clone();
            differences.push(Difference {
                verdict: Verdict::Updated,
                path,
                operation: String::new(),
                parts: Vec::new(),
            });
        }
        // A variable that a person has removed or renamed comes back only with a request that uses it.
        variables.retain(|variable| used_variables.contains(&variable.field.name));
        let variables = self.declare_missing(workspace, variables, &mut change)?;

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
        Ok(StagedSync { change, comparison, variables })
    }

    /// Adds to the workspace those of `variables` that the folder does not see yet, and returns their names and values.
    fn declare_missing(
        &self,
        workspace: &Workspace,
        mut variables: Vec<PlannedVariable>,
        change: &mut Change,
    ) -> Result<Vec<(String, String)>> {
        let folders = workspace.folders_to(&self.folder);
        let of_folders = folders.iter().flat_map(|folder| &folder.value.variables).map(|variable| &*variable.name);
        let declared: HashSet<_> = declared_variables(workspace).chain(of_folders).collect();
        variables.retain(|variable| !declared.contains(&*variable.field.name));
        let mut manifest = TomlDocument::open(&workspace.root, MANIFEST)?;
        append(manifest.toml.as_table_mut(), "variables", variables.iter().map(variable_entry));
        manifest.add_to(change);
        Ok(variables.into_iter().map(|variable| (variable.field.name, variable.field.value)).collect())
    }

    /// Puts the fetched spec in the place of its copy, and returns whether the two differ. A copy that was edited
    /// stays, and is an error.
    fn replace_copy(&self, workspace: &Workspace, lock: &mut SpecLock, change: &mut Change) -> Result<bool> {
        let files = limits::copy_within_limit(self.spec, "")?;
        let fetched_text = files.into_iter().next().map(|(_, text)| text).unwrap_or_default();
        let fetched = text_digest(&fetched_text);
        let on_disk = workspace.root.read_text(&self.file).ok().map(|text| text_digest(&text));
        let differs = on_disk.as_ref() != Some(&fetched);
        if differs {
            let is_edited = on_disk.is_some() && lock.copy.is_some() && on_disk != lock.copy;
            if is_edited {
                let folder = format!("{}/{}", self.directory(), Folder::FILE);
                let message = format!("{} was edited after it was fetched.", self.file);
                let hint = format!(
                    "To follow that file, remove `spec-url` from {folder}. To follow the URL, remove the file."
                );
                return Err(Error::new(Code::Conflict, message).hint(hint));
            }
            change.replace(&self.file, fetched_text)?;
        }
        lock.copy = Some(fetched);
        Ok(differs)
    }

    /// The path of the folder, from the workspace's folder.
    fn directory(&self) -> String {
        format!("requests/{}", self.folder).trim_end_matches('/').to_owned()
    }
}
