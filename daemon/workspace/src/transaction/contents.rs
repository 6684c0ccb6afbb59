//! Describes what lies at a path, so that a later look can tell whether anything there has changed.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use echolot_proto::{Error, Result};
use sha2::{Digest, Sha256};

use crate::{Root, paths};

const MAX_FILES_IN_FOLDER: usize = 100_000;

/// All that lies at or under a path, hidden files too. Links are not followed.
#[derive(Default, PartialEq)]
pub(crate) struct PathContents {
    pub files: Vec<ContainedFile>,
    /// Each folder comes before those in it.
    folders: Vec<String>,
}

/// One file of a [`PathContents`].
#[derive(PartialEq)]
pub(crate) struct ContainedFile {
    /// The file's path, relative to the workspace.
    pub path: String,
    pub size: u64,
    modified: SystemTime,
}

impl PathContents {
    pub fn of(root: &Root, path: &str) -> Result<Self> {
        Self::walk(root, path).map_err(|cause| Error::io(format_args!("read {path}"), cause))
    }

    fn walk(root: &Root, top: &str) -> io::Result<Self> {
        let mut contents = Self::default();
        let mut unvisited = vec![(top.to_owned(), real_path(root, top)?)];
        while let Some((path, real)) = unvisited.pop() {
            let metadata = real.symlink_metadata()?;
            if metadata.is_dir() {
                for name in sorted_names(&real)?.iter().rev() {
                    unvisited.push((format!("{path}/{}", name.display()), real.join(name)));
                }
                contents.folders.push(path);
            } else {
                contents.files.push(ContainedFile { path, size: metadata.len(), modified: metadata.modified()? });
            }
            if contents.files.len() > MAX_FILES_IN_FOLDER {
                return Err(io::Error::other(format!("it holds more than {MAX_FILES_IN_FOLDER} files")));
            }
        }
        Ok(contents)
    }

    /// Returns a digest of the files' names, sizes and times. It stays the same when the whole is moved.
    pub fn digest(&self) -> String {
        let top_folder = self.folders.first();
        let mut description = String::new();
        for ContainedFile { path, size, modified } in &self.files {
            let name = top_folder.and_then(|top| path.strip_prefix(top.as_str())).unwrap_or_default();
            let time = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
            description += &format!("{name}\0{size}\0{time}\0");
        }
        digest(description.as_bytes())
    }
}

fn sorted_names(folder: &Path) -> io::Result<Vec<std::ffi::OsString>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name());
    }
    names.sort();
    Ok(names)
}

/// Returns the digest by which a step recognises a file's bytes.
pub(crate) fn digest(content: &[u8]) -> String {
    hex::encode(&Sha256::digest(content)[..16])
}

/// Returns the real path of something that exists. For a link, that is the path of the link itself.
pub(crate) fn real_path(root: &Root, path: &str) -> io::Result<PathBuf> {
    let real = root.confine(paths::parent(path))?.join(paths::last_name(path));
    real.symlink_metadata()?;
    Ok(real)
}
