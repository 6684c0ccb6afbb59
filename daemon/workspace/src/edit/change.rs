//! A list of files to write, move and delete, which is put together and shown before any of it happens.

use std::path::{Path, PathBuf};
use std::time::Duration;

use echolot_proto::encoding::decode_text;
use echolot_proto::text::{bytes, count};
use echolot_proto::{Code, Error, Result};

use crate::paths::ensure_plain;
use crate::transaction::{PathContents, WorkspaceFolder, real_path};
use crate::{FORMAT_VERSION, MANIFEST, Root, Workspace};

/// A summary names up to this many written files, and only counts more.
const MAX_NAMED_WRITES: usize = 5;
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// Files to write, move and delete, with what each held when it was read. Paths are relative to the workspace.
///
/// Writes happen first, in the order that they were added, then moves, then deletions. So add a file before the one
/// that names it, and edit a file that moves under its old name.
pub struct Change {
    pub(super) root: Root,
    pub(super) writes: Vec<FileWrite>,
    pub(super) moves: Vec<PathMove>,
    pub(super) deletions: Vec<PathDeletion>,
    pub(super) trash: Option<PathBuf>,
    pub(super) workspace_folder: WorkspaceFolder,
}

/// New bytes for one file, with those that it had when it was read.
pub(super) struct FileWrite {
    pub file: String,
    /// A new file has no bytes before.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

/// The move of a file or a folder.
pub(super) struct PathMove {
    pub from: String,
    pub to: String,
}

/// The deletion of a file or a folder, with what lay there when it was read.
pub(super) struct PathDeletion {
    pub path: String,
    pub contents: PathContents,
}

impl Change {
    pub fn new(root: &Root) -> Self {
        Self {
            root: root.clone(),
            writes: Vec::new(),
            moves: Vec::new(),
            deletions: Vec::new(),
            trash: None,
            workspace_folder: WorkspaceFolder::Exists,
        }
    }

    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Adds a new file, in folders that are made as needed. Fails if the name is taken.
    pub fn create(&mut self, file: &str, content: impl Into<Vec<u8>>) -> Result<()> {
        ensure_plain(file)?;
        refuse_existing(&self.root, file)?;
        self.add_write(file, None, content);
        Ok(())
    }

    /// Gives a file new contents. The file need not exist.
    pub fn replace(&mut self, file: &str, content: impl Into<Vec<u8>>) -> Result<()> {
        ensure_plain(file)?;
        self.add_write(file, current_bytes(&self.root, file)?, content);
        Ok(())
    }

    /// Moves a file or a folder. Fails if `to` is taken.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        ensure_plain(from)?;
        real_path(&self.root, from).map_err(|cause| Error::io(format_args!("move {from}"), cause))?;
        ensure_plain(to)?;
        refuse_existing(&self.root, to)?;
        self.moves.push(PathMove { from: from.to_owned(), to: to.to_owned() });
        Ok(())
    }

    /// Moves a file or a folder into a new folder under `trash`, which may be on another disk.
    pub fn delete(&mut self, path: &str, trash: &Path) -> Result<()> {
        ensure_plain(path)?;
        let contents = PathContents::of(&self.root, path)?;
        self.deletions.push(PathDeletion { path: path.to_owned(), contents });
        self.trash.get_or_insert_with(|| trash.join(new_trash_name()));
        Ok(())
    }

    /// Lets this change make a [planned](Workspace::planned) workspace. `workspace.toml` gets its version, id and name,
    /// and comes last, so that the folder is no workspace until it is whole.
    pub fn make_workspace(&mut self, workspace: &Workspace) {
        let version = format!("echolot = {FORMAT_VERSION}\n");
        let id = workspace.manifest.value.id.as_deref().unwrap_or_default();
        let name = toml_edit::Value::from(workspace.name());
        let head = format!("{version}id = \"{id}\"\nname = {name}\n");

        let planned = self.writes.extract_if(.., |write| write.file == MANIFEST).last();
        let text = planned.map(|write| write.after).unwrap_or_default();
        let rest = text.strip_prefix(version.as_bytes()).unwrap_or(&text);
        self.add_write(MANIFEST, None, [head.as_bytes(), rest].concat());
        self.workspace_folder = WorkspaceFolder::MakeIfMissing;
    }

    /// Adds a write for a file that the caller has read already, unless it would change nothing.
    pub(super) fn add_write(&mut self, file: &str, before: Option<Vec<u8>>, after: impl Into<Vec<u8>>) {
        let after = after.into();
        if before.as_ref() != Some(&after) {
            self.writes.push(FileWrite { file: file.to_owned(), before, after });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.moves.is_empty() && self.deletions.is_empty()
    }

    /// Yields the files that the change writes.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.writes.iter().map(|write| write.file.as_str())
    }

    /// Returns the folder where what is deleted will lie, under the same paths, or `None` if nothing is deleted.
    pub fn trash(&self) -> Option<&Path> {
        self.trash.as_deref()
    }

    /// Describes the change in one line, with the gravest part first.
    pub fn summary(&self) -> String {
        let mut sentences = Vec::new();
        if !self.deletions.is_empty() {
            let paths: Vec<_> = self.deletions.iter().map(|deletion| deletion.path.as_str()).collect();
            sentences.push(format!("Delete {}", paths.join(", ")));
        }
        if !self.moves.is_empty() {
            let moves: Vec<_> = self.moves.iter().map(|PathMove { from, to }| format!("{from} to {to}")).collect();
            sentences.push(format!("Move {}", moves.join(", ")));
        }
        if self.writes.len() > MAX_NAMED_WRITES {
            sentences.push(format!("Write {}", count(self.writes.len(), "file")));
        } else if !self.writes.is_empty() {
            let files: Vec<_> = self.files().collect();
            sentences.push(format!("Write {}", files.join(", ")));
        }
        sentences.join(". ")
    }

    /// Describes the change in full: what is deleted and moved, and then a unified diff of each file that is written.
    pub fn differences(&self) -> Vec<String> {
        let mut removed = String::new();
        for file in self.deletions.iter().flat_map(|deletion| &deletion.contents.files) {
            removed += &format!("delete {} ({})\n", file.path, bytes(file.size));
        }
        for PathMove { from, to } in &self.moves {
            removed += &format!("move {from} to {to}\n");
        }
        // Changed files come before new ones, of which there may be more than anyone reads. Of each, those come first
        // that say where requests go, and of these the outer ones, which hold for more requests.
        let mut writes: Vec<_> = self.writes.iter().collect();
        let is_of_folder = |file: &str| file.ends_with("/_folder.toml") || !file.starts_with("requests/");
        writes
            .sort_by_key(|write| (write.before.is_none(), !write.file.ends_with(".toml"), !is_of_folder(&write.file)));
        let removed = Some(removed).filter(|lines| !lines.is_empty());
        removed.into_iter().chain(writes.into_iter().map(FileWrite::diff)).collect()
    }
}

impl FileWrite {
    fn diff(&self) -> String {
        let Ok(after) = decode_text(&self.after) else {
            return format!("write {} ({}, binary)\n", self.file, bytes(self.after.len() as u64));
        };
        let before = self.before.as_deref().and_then(|bytes| decode_text(bytes).ok()).unwrap_or_default();
        let old_name = if self.before.is_some() { &self.file } else { "/dev/null" };
        let lines = similar::TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&before, &after);
        lines.unified_diff().missing_newline_hint(false).header(old_name, &self.file).to_string()
    }
}

/// Names the trash folder of one change, so that such folders sort by time and never collide.
fn new_trash_name() -> String {
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    let (random, ..) = uuid::Uuid::new_v4().as_fields();
    format!("{time}-{random:08x}")
}

/// Reads what a file holds now. Returns `None` if there is no such file.
pub(super) fn current_bytes(root: &Root, file: &str) -> Result<Option<Vec<u8>>> {
    if !root.holds(file) {
        return Ok(None);
    }
    let content = root.read(file).map_err(|cause| Error::io(format_args!("read {file}"), cause))?;
    Ok(Some(content))
}

pub(super) fn refuse_existing(root: &Root, file: &str) -> Result<()> {
    if root.holds(file) {
        return Err(Error::new(Code::Conflict, format!("{file} exists already."))
            .hint("Nothing was written. Choose another name."));
    }
    Ok(())
}
