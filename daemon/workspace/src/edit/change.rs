//! Files to write, move and delete: all of them, or none.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io};

use echolot_proto::text::{bytes, count};
use echolot_proto::{Code, Error, Result};

use super::step::digest;
use crate::Root;
use crate::root::decode;

const MAX_FILES_IN_FOLDER: usize = 100_000;

/// Worked out in memory, with what each file held when it was read. Paths are relative to the workspace.
///
/// Writes happen first, in the order that they were added, then moves, then deletions. So add a file before the one
/// that names it, and edit a file that moves under its old name.
pub struct Change {
    pub(super) root: Root,
    pub(super) writes: Vec<Write>,
    pub(super) moves: Vec<(String, String)>,
    pub(super) deletions: Vec<(String, Contents)>,
    pub(super) trash: Option<PathBuf>,
    /// The workspace's folder need not exist yet.
    pub(super) makes_workspace: bool,
}

pub(super) struct Write {
    pub file: String,
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

/// All that lies at or under a path, hidden files too. Links are not followed.
#[derive(Default, PartialEq)]
pub(super) struct Contents {
    pub files: Vec<(String, u64, SystemTime)>,
    /// Each before those in it.
    pub folders: Vec<String>,
}

impl Change {
    pub fn new(root: &Root) -> Self {
        Self {
            root: root.clone(),
            writes: Vec::new(),
            moves: Vec::new(),
            deletions: Vec::new(),
            trash: None,
            makes_workspace: false,
        }
    }

    /// A new file, in folders that are made as needed. Fails if the name is taken.
    pub fn create(&mut self, file: &str, content: impl Into<Vec<u8>>) -> Result<()> {
        refuse_existing(&self.root, plain(file)?)?;
        self.add(file, None, content);
        Ok(())
    }

    /// New contents for a file, which need not exist.
    pub fn replace(&mut self, file: &str, content: impl Into<Vec<u8>>) -> Result<()> {
        self.add(file, current(&self.root, plain(file)?)?, content);
        Ok(())
    }

    /// Moves a file or a folder. Fails if `to` is taken.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        place(&self.root, plain(from)?).map_err(|cause| Error::io(format_args!("move {from}"), cause))?;
        refuse_existing(&self.root, plain(to)?)?;
        self.moves.push((from.to_owned(), to.to_owned()));
        Ok(())
    }

    /// Moves a file or a folder into a new folder under `trash`, which may be on another disk.
    pub fn delete(&mut self, path: &str, trash: &Path) -> Result<()> {
        self.deletions.push((path.to_owned(), Contents::of(&self.root, plain(path)?)?));
        self.trash.get_or_insert_with(|| {
            let (time, random) = (jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), uuid::Uuid::new_v4().as_fields().0);
            trash.join(format!("{time}-{random:08x}"))
        });
        Ok(())
    }

    pub(crate) fn add(&mut self, file: &str, before: Option<Vec<u8>>, after: impl Into<Vec<u8>>) {
        let after = after.into();
        if before.as_ref() != Some(&after) {
            self.writes.push(Write { file: file.to_owned(), before, after });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.moves.is_empty() && self.deletions.is_empty()
    }

    /// The files that it writes.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.writes.iter().map(|write| write.file.as_str())
    }

    /// Where what it deletes will lie, under the same paths. `None` if it deletes nothing.
    pub fn trash(&self) -> Option<&Path> {
        self.trash.as_deref()
    }

    /// One line, with the gravest part first.
    pub fn summary(&self) -> String {
        let deleted: Vec<_> = self.deletions.iter().map(|(path, _)| path.clone()).collect();
        let moved = self.moves.iter().map(|(from, to)| format!("{from} to {to}")).collect();
        let written = match self.writes.len() {
            0..=5 => self.files().map(str::to_owned).collect(),
            many => vec![count(many, "file")],
        };
        let parts = [("Delete", deleted), ("Move", moved), ("Write", written)].into_iter();
        let parts =
            parts.filter(|(_, paths)| !paths.is_empty()).map(|(verb, all)| format!("{verb} {}", all.join(", ")));
        parts.collect::<Vec<_>>().join(". ")
    }

    /// A line for each file that is deleted or moved, and a unified diff of what is written.
    pub fn diff(&self) -> String {
        let deleted = self.deletions.iter().flat_map(|(_, contents)| &contents.files);
        let deleted = deleted.map(|(file, size, _)| format!("delete {file} ({})\n", bytes(*size)));
        let moved = self.moves.iter().map(|(from, to)| format!("move {from} to {to}\n"));
        // Changed files come before new ones, of which there may be more than anyone reads.
        let (changed, new): (Vec<_>, Vec<_>) = self.writes.iter().partition(|write| write.before.is_some());
        deleted.chain(moved).chain(changed.into_iter().chain(new).map(Write::diff)).collect()
    }
}

impl Write {
    fn diff(&self) -> String {
        let Ok(after) = decode(&self.after) else {
            return format!("write {} ({}, binary)\n", self.file, bytes(self.after.len() as u64));
        };
        let before = self.before.as_deref().and_then(|bytes| decode(bytes).ok()).unwrap_or_default();
        let old_name = if self.before.is_some() { &self.file } else { "/dev/null" };
        let lines = similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&before, &after);
        lines.unified_diff().missing_newline_hint(false).header(old_name, &self.file).to_string()
    }
}

impl Contents {
    pub fn of(root: &Root, path: &str) -> Result<Self> {
        let walk = || {
            let (mut contents, mut open) = (Self::default(), vec![(path.to_owned(), place(root, path)?)]);
            while let Some((path, real)) = open.pop() {
                let metadata = real.symlink_metadata()?;
                if metadata.is_dir() {
                    let mut names =
                        fs::read_dir(&real)?.map(|it| Ok(it?.file_name())).collect::<io::Result<Vec<_>>>()?;
                    names.sort();
                    open.extend(names.iter().rev().map(|name| (format!("{path}/{}", name.display()), real.join(name))));
                    contents.folders.push(path);
                } else {
                    contents.files.push((path, metadata.len(), metadata.modified()?));
                }
                if contents.files.len() > MAX_FILES_IN_FOLDER {
                    return Err(io::Error::other(format!("it holds more than {MAX_FILES_IN_FOLDER} files")));
                }
            }
            Ok(contents)
        };
        walk().map_err(|cause| Error::io(format_args!("read {path}"), cause))
    }

    /// Of its files' names, sizes and times. It stays the same when the whole is moved.
    pub fn digest(&self) -> String {
        let top = self.folders.first();
        let mut described = String::new();
        for (file, size, modified) in &self.files {
            let name = top.and_then(|top| file.strip_prefix(top.as_str())).unwrap_or_default();
            let time = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
            described += &format!("{name}\0{size}\0{time}\0");
        }
        digest(described.as_bytes())
    }
}

/// The real place of something that exists. Of a link, that is the link itself.
pub(super) fn place(root: &Root, path: &str) -> io::Result<PathBuf> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let real = root.confine(folder)?.join(name);
    real.symlink_metadata().map(|_| real)
}

/// What a file holds now, or `None` if there is none.
pub(super) fn current(root: &Root, file: &str) -> Result<Option<Vec<u8>>> {
    let read = || root.read(file).map_err(|cause| Error::io(format_args!("read {file}"), cause));
    root.holds(file).then(read).transpose()
}

pub(super) fn refuse_existing(root: &Root, file: &str) -> Result<()> {
    if root.holds(file) {
        return Err(Error::new(Code::Conflict, format!("{file} exists already."))
            .hint("Nothing was written. Choose another name."));
    }
    Ok(())
}

pub(super) fn plain(path: &str) -> Result<&str> {
    if path.split('/').any(|part| matches!(part, "" | "." | "..") || part.contains('\0')) {
        return Err(Error::usage(format!("`{path}` is not a path inside the workspace."))
            .hint("Give it from the workspace's folder, without `..`."));
    }
    Ok(path)
}
