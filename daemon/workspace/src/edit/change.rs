use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use echolot_proto::{Code, Error, Result};

use crate::Root;
use crate::root::decode;

/// New contents for some files, with what each held when it was read.
pub struct Change {
    root: Root,
    files: Vec<FileChange>,
}

struct FileChange {
    file: String,
    before: Option<Vec<u8>>,
    after: String,
}

impl Change {
    pub(crate) fn new(root: &Root) -> Self {
        Self { root: root.clone(), files: Vec::new() }
    }

    /// Files are written in the order that they are added, so add a file before the one that names it.
    pub(crate) fn add(&mut self, file: &str, before: Option<Vec<u8>>, after: String) {
        if before.as_deref() != Some(after.as_bytes()) {
            self.files.push(FileChange { file: file.to_owned(), before, after });
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|change| change.file.as_str())
    }

    /// A unified diff.
    pub fn diff(&self) -> String {
        let diff = |change: &FileChange| {
            let before = change.before.as_deref().and_then(|bytes| decode(bytes).ok()).unwrap_or_default();
            let old_name = if change.before.is_some() { &change.file } else { "/dev/null" };
            let after = change.after.trim_start_matches('\u{feff}');
            let lines = similar::TextDiff::from_lines(before.as_str(), after);
            lines.unified_diff().missing_newline_hint(false).header(old_name, &change.file).to_string()
        };
        self.files.iter().map(diff).collect()
    }

    /// Replaces each file atomically, unless one of them changed since it was read.
    pub fn apply(&self) -> Result<()> {
        let failed = |file: &str, cause: io::Error| Error::io(format_args!("write {file}"), cause);
        // Keeps other Echolot processes out between the check and the write. Not every file system can lock.
        let _lock = File::open(self.root.path()).inspect(|folder| drop(folder.lock()));
        for change in &self.files {
            if current(&self.root, &change.file)? != change.before {
                return Err(Error::new(Code::Conflict, format!("{} changed after it was read.", change.file))
                    .hint("Nothing was written. Read it again, and repeat the change if it still applies."));
            }
        }
        // Everything that can run out of space happens before the first file is replaced.
        let staged = self.files.iter().map(|change| self.stage(change).map_err(|cause| failed(&change.file, cause)));
        for ((temporary, target), change) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(&self.files) {
            temporary.persist(target).map_err(|cause| failed(&change.file, cause.error))?;
        }
        Ok(())
    }

    fn stage(&self, change: &FileChange) -> io::Result<(tempfile::NamedTempFile, PathBuf)> {
        let (directory, name) = change.file.rsplit_once('/').unwrap_or(("", &change.file));
        let directory = self.make_directory(directory)?;
        let target = directory.join(name);
        let mut temporary = tempfile::Builder::new()
            .prefix(".echolot-")
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(directory)?;
        if let Ok(existing) = target.symlink_metadata() {
            if existing.is_symlink() || existing.permissions().readonly() {
                return Err(io::Error::other("it is a link or is read-only"));
            }
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        temporary.write_all(change.after.as_bytes())?;
        temporary.as_file().sync_data()?;
        Ok((temporary, target))
    }

    /// Makes one level at a time, so that nothing is made behind a link that leads outside.
    fn make_directory(&self, directory: &str) -> io::Result<PathBuf> {
        let mut real = self.root.path().to_owned();
        let mut so_far = PathBuf::new();
        for part in Path::new(directory).components() {
            so_far.push(part);
            if !real.join(part).exists() {
                fs::create_dir(real.join(part))?;
            }
            real = self.root.confine(&so_far.to_string_lossy())?;
        }
        Ok(real)
    }
}

/// What a file holds now, or `None` if there is none.
pub(super) fn current(root: &Root, file: &str) -> Result<Option<Vec<u8>>> {
    let read = || root.read(file).map_err(|cause| Error::io(format_args!("read {file}"), cause));
    root.holds(file).then(read).transpose()
}
