use echolot_proto::{Code, Error, Result};

use super::{Change, Document, auth_entry};
use crate::model::{Auth, Folder};
use crate::requests::{MAX_DEPTH, REQUESTS, join};
use crate::{Workspace, names};

impl Workspace {
    /// Also returns its path.
    pub fn create_folder(&self, parent: &str, name: &str, docs: Option<String>) -> Result<(Change, String)> {
        let parent = self.folder_path(parent)?;
        let path = self.free_path(&parent, &names::slug(name))?;
        let (mut change, mut document) = (Change::new(&self.root), Document::new(&folder_file(&path)));
        document.set(vec![("name", Some(name.into())), ("docs", docs.filter(|it| !it.is_empty()).map(Into::into))]);
        document.add_to(&mut change);
        Ok((change, path))
    }

    /// Also returns the folder as it was.
    pub fn save_folder_auth(&self, path: &str, auth: &Auth) -> Result<(Change, Folder)> {
        let path = self.existing_folder(path)?;
        let before = Folder::load(&self.root, &join(REQUESTS, &path)).usable()?.clone();
        let (mut change, mut document) = (Change::new(&self.root), Document::open(&self.root, &folder_file(&path))?);
        document.set_table("auth", (*auth != Auth::Inherit).then(|| auth_entry(auth)));
        document.add_to(&mut change);
        Ok((change, before))
    }

    /// Never `requests/` itself.
    pub(super) fn existing_folder(&self, wanted: &str) -> Result<String> {
        let path = self.tidy_path(wanted)?;
        if path.is_empty() {
            return Err(Error::usage("That is the top of the workspace.").hint("Name a folder or a request in it."));
        }
        if !self.root.confine(&join(REQUESTS, &path)).is_ok_and(|real| real.is_dir()) {
            self.select(std::slice::from_ref(&path))?;
            return Err(Error::new(Code::NotFound, format!("`{path}` is no folder.")).hint("Name a folder."));
        }
        Ok(path)
    }

    /// The parts that do not exist yet become slugs.
    pub fn folder_path(&self, wanted: &str) -> Result<String> {
        let mut path = String::new();
        for part in self.tidy_path(wanted)?.split('/').filter(|part| !part.is_empty()) {
            let exists = self.root.holds(&format!("{REQUESTS}/{}", join(&path, part)));
            path = join(&path, &if exists { part.to_owned() } else { names::slug(part) });
        }
        Ok(path)
    }

    /// Any file of a slug takes it: a script or a body left behind would become part of a new request.
    pub fn slugs_in(&self, folder: &str) -> Result<Vec<String>> {
        let directory = join(REQUESTS, folder);
        let listing = self.root.list(&directory).map_err(|cause| Error::io(format_args!("read {directory}"), cause))?;
        let stems = listing.files.iter().chain(&listing.folders).filter_map(|name| name.split('.').next());
        Ok(stems.map(str::to_lowercase).collect())
    }

    pub(super) fn free_path(&self, folder: &str, slug: &str) -> Result<String> {
        let path = join(folder, slug);
        if self.slugs_in(folder)?.contains(&slug.to_lowercase()) {
            return Err(Error::new(Code::Conflict, format!("`{path}` exists already."))
                .hint("Nothing was written. Choose another name."));
        }
        ensure_shallow(&path).map(|()| path)
    }
}

/// What lies deeper would not be listed.
pub(super) fn ensure_shallow(path: &str) -> Result<()> {
    if path.split('/').count() >= MAX_DEPTH {
        return Err(Error::new(Code::Limit, format!("`{path}` would lie {MAX_DEPTH} or more deep."))
            .hint("Choose a folder nearer the top."));
    }
    Ok(())
}

pub(super) fn folder_file(path: &str) -> String {
    join(&join(REQUESTS, path), Folder::FILE)
}
