//! The files in `specs/`, and the folders that follow one.

use std::sync::Arc;

use echolot_proto::{Code, Error, Result};

use crate::model::{Folder, Request, SPECS};
use crate::requests::REQUESTS;
use crate::{Parsed, Workspace, names};

/// The most files that are listed.
const MAX_FILES: usize = 2_000;

impl Workspace {
    /// Whatever may be an OpenAPI document by its ending, from the workspace's folder.
    pub fn spec_files(&self) -> Vec<String> {
        let (mut files, mut folders) = (Vec::new(), vec![SPECS.to_owned()]);
        // A link can make a circle of folders.
        for _ in 0..MAX_FILES {
            let Some(folder) = folders.pop() else { break };
            let listing = self.root.list(&folder).unwrap_or_default();
            files.extend(listing.files.iter().filter(|it| has_spec_ending(it)).map(|it| format!("{folder}/{it}")));
            folders.extend(listing.folders.iter().rev().map(|name| format!("{folder}/{name}")));
        }
        files.truncate(MAX_FILES);
        files
    }

    /// Takes `shop`, `shop.yaml` or `specs/shop.yaml`.
    pub fn spec_file(&self, wanted: &str) -> Result<String> {
        let file = crate::model::spec_path(wanted)?;
        // One spec can have more files than are listed.
        if has_spec_ending(&file) && self.root.regular_file(&file).is_ok() {
            return Ok(file);
        }
        let all = self.spec_files();
        let has_stem = |it: &&String| it.rsplit_once('.').is_some_and(|(stem, _)| stem == file);
        all.iter().find(|it| **it == file).or(all.iter().find(has_stem)).cloned().ok_or_else(|| {
            let hint = names::did_you_mean(&file, &all).unwrap_or("Specs are JSON or YAML files in specs/.".into());
            Error::new(Code::NotFound, format!("There is no spec {file}.")).hint(hint)
        })
    }

    /// The path of each folder that names a spec, with that spec's file.
    pub fn linked_folders(&self) -> Vec<(String, String)> {
        let link = |folder: &Arc<Parsed<Folder>>| {
            let path = folder.value.directory.split_once('/').map_or(".", |(_, path)| path);
            Some((path.to_owned(), folder.value.spec.clone()?))
        };
        self.tree().folders.iter().filter_map(link).collect()
    }

    /// Its path under `requests/`, what its file says, and its spec.
    pub fn linked_folder(&self, wanted: &str) -> Result<(String, Folder, String)> {
        let inside = wanted.split_once(&format!(".echolot/{REQUESTS}")).map_or(wanted, |(_, inside)| inside);
        let path = Some(self.tidy_path(inside)?).filter(|path| path != REQUESTS).unwrap_or_default();
        let folder = self.folders_to(&path).pop().unwrap_or_default().usable()?.clone();
        let Some(spec) = folder.spec.clone() else {
            let linked: Vec<_> = self.linked_folders().into_iter().map(|(path, _)| path).collect();
            let hint = match linked.join(", ") {
                none if none.is_empty() => {
                    "Add spec = \"specs/shop.yaml\" to its _folder.toml, or import a spec.".into()
                }
                all => format!("These do: {all}."),
            };
            return Err(Error::new(Code::NotFound, format!("No folder `{wanted}` follows a spec.")).hint(hint));
        };
        Ok((path, folder, spec))
    }
}

impl Request {
    /// Its own, or else that of the nearest of the folders around it.
    pub fn spec_within<'a>(&'a self, folders: &'a [Arc<Parsed<Folder>>]) -> Option<&'a str> {
        self.spec.as_deref().or_else(|| folders.iter().rev().find_map(|folder| folder.value.spec.as_deref()))
    }
}

pub fn has_spec_ending(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, ending)| ["json", "yaml", "yml"].contains(&&*ending.to_lowercase()))
}
