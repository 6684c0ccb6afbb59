//! Carries a change out, and takes back what was done if a step fails.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use echolot_proto::{Code, Error, Home, Result};
use tempfile::TempPath;

use super::change::{Change, Contents, current, place};
use crate::Root;

impl Change {
    /// Refuses if a file has changed since it was read. Each file is replaced atomically.
    pub fn apply(&self) -> Result<()> {
        // Keeps other Echolot processes out between the check and the write. Not every file system can lock.
        let _lock = File::open(self.root.path()).inspect(|folder| drop(folder.lock()));
        if let Some(file) = self.first_changed()? {
            return Err(Error::new(Code::Conflict, format!("{file} changed after it was read."))
                .hint("Nothing was written. Read it again, and repeat the change if it still applies."));
        }
        let mut journal = Journal { root: &self.root, folders: HashMap::new(), done: Vec::new() };
        journal.carry_out(self).map_err(|error| match journal.take_back() {
            Ok(()) => error.hint("The workspace is as it was."),
            Err(cause) => error.hint(format!("Not all of the change could be taken back: {cause}.")),
        })
    }

    fn first_changed(&self) -> Result<Option<&str>> {
        for write in &self.writes {
            if current(&self.root, &write.file)? != write.before {
                return Ok(Some(&write.file));
            }
        }
        let taken = self.moves.iter().map(|(_, to)| to).find(|to| self.root.holds(to));
        let differs = |(path, was): &&(String, Contents)| !Contents::of(&self.root, path).is_ok_and(|now| now == *was);
        Ok(taken.or_else(|| self.deletions.iter().find(differs).map(|(path, _)| path)).map(String::as_str))
    }
}

struct Journal<'a> {
    root: &'a Root,
    /// The real place of each folder that was written to.
    folders: HashMap<&'a str, PathBuf>,
    done: Vec<Step<'a>>,
}

enum Step<'a> {
    MadeFolder(PathBuf),
    RemovedFolder(PathBuf),
    Wrote { target: PathBuf, before: Option<&'a [u8]> },
    Moved { from: PathBuf, to: PathBuf },
}

impl<'a> Journal<'a> {
    fn carry_out(&mut self, change: &'a Change) -> Result<()> {
        // Everything that can run out of space happens before the first file is replaced.
        let mut staged = Vec::new();
        for write in &change.writes {
            let ready = self.target(&write.file).and_then(|target| Ok((stage(&target, &write.after)?, target)));
            staged.push(ready.map_err(|cause| Error::io(format_args!("write {}", write.file), cause))?);
        }
        for ((temporary, target), write) in staged.into_iter().zip(&change.writes) {
            // Two new files can have one name where the file system ignores case.
            let put = if write.before.is_none() && target.symlink_metadata().is_ok() {
                Err(io::ErrorKind::AlreadyExists.into())
            } else {
                temporary.persist(&target).map_err(|cause| cause.error)
            };
            put.map_err(|cause| Error::io(format_args!("write {}", write.file), cause))?;
            self.done.push(Step::Wrote { target, before: write.before.as_deref() });
        }
        for (from, to) in &change.moves {
            let moved = self.target(to).and_then(|to| self.relocate(from, to));
            moved.map_err(|cause| Error::io(format_args!("move {from}"), cause))?;
        }
        for ((path, contents), trash) in change.deletions.iter().zip(change.trash.iter().cycle()) {
            self.discard(contents, trash)
                .map_err(|cause| Error::io(format_args!("move {path} to the trash"), cause))?;
        }
        Ok(())
    }

    fn target(&mut self, file: &'a str) -> io::Result<PathBuf> {
        let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
        Ok(self.folder(folder)?.join(name))
    }

    /// Makes one level at a time, so that nothing is made behind a link that leads outside.
    fn folder(&mut self, folder: &'a str) -> io::Result<PathBuf> {
        if let Some(real) = self.folders.get(folder) {
            return Ok(real.clone());
        }
        if !folder.is_empty() && !self.root.holds(folder) {
            let new = self.target(folder)?;
            fs::create_dir(&new)?;
            self.done.push(Step::MadeFolder(new));
        }
        let real = self.root.confine(folder)?;
        self.folders.insert(folder, real.clone());
        Ok(real)
    }

    fn relocate(&mut self, from: &str, to: PathBuf) -> io::Result<()> {
        let from = place(self.root, from)?;
        transfer(&from, &to)?;
        self.done.push(Step::Moved { from, to });
        Ok(())
    }

    fn discard(&mut self, contents: &Contents, trash: &Path) -> io::Result<()> {
        Home::create_private(trash)?;
        for (file, ..) in &contents.files {
            let target = trash.join(file);
            fs::create_dir_all(target.parent().unwrap_or(trash))?;
            self.relocate(file, target)?;
        }
        for folder in contents.folders.iter().rev() {
            let real = place(self.root, folder)?;
            fs::remove_dir(&real)?;
            self.done.push(Step::RemovedFolder(real));
        }
        Ok(())
    }

    /// Goes on after a failure, and reports the first.
    fn take_back(&mut self) -> io::Result<()> {
        let undo = |step| match step {
            Step::MadeFolder(folder) => fs::remove_dir(folder),
            Step::RemovedFolder(folder) => fs::create_dir(folder),
            Step::Wrote { target, before: None } => fs::remove_file(target),
            Step::Wrote { target, before: Some(bytes) } => Ok(stage(&target, bytes)?.persist(target)?),
            Step::Moved { from, to } => transfer(&to, &from),
        };
        self.done.drain(..).rev().map(undo).collect::<Vec<_>>().into_iter().collect()
    }
}

/// A hidden file beside `target`, ready to take its place.
fn stage(target: &Path, content: &[u8]) -> io::Result<TempPath> {
    let mut temporary = tempfile::Builder::new()
        .prefix(".echolot-")
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(target.parent().unwrap_or(target))?;
    temporary.write_all(content)?;
    if let Ok(existing) = target.symlink_metadata() {
        if existing.is_symlink() || existing.permissions().readonly() {
            return Err(io::Error::other("it is a link or is read-only"));
        }
        temporary.as_file().set_permissions(existing.permissions())?;
        // Only here can a power cut lose something, and waiting for each of an import's new files would take long.
        temporary.as_file().sync_data()?;
    }
    Ok(temporary.into_temp_path())
}

/// A file or a link also gets to another disk.
fn transfer(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices && (from.is_file() || from.is_symlink()) => {
            if from.is_symlink() { symlink(fs::read_link(from)?, to) } else { fs::copy(from, to).map(drop) }?;
            fs::remove_file(from)
        }
        outcome => outcome,
    }
}
