//! Reads and writes a client's files. An error is the second half of a sentence about the file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use echolot_proto::text::bytes;

/// Claude Code keeps much more than its settings in its file, so this is generous.
const MAX_FILE: u64 = 64_000_000;

/// Returns a file's text with its byte order mark, or `None` if there is no such file.
pub(crate) fn read(file: &Path) -> Result<Option<String>, String> {
    let metadata = match file.metadata() {
        Ok(metadata) => metadata,
        Err(_) if file.is_symlink() => return Err("it is a link that leads nowhere".to_owned()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(format!("it cannot be read: {cause}")),
    };
    if !metadata.is_file() {
        return Err("it is not a plain file".to_owned());
    }
    if metadata.len() > MAX_FILE {
        return Err(format!("it is larger than the limit of {}", bytes(MAX_FILE)));
    }
    let content = fs::read(file).map_err(|cause| format!("it cannot be read: {cause}"))?;
    String::from_utf8(content).map(Some).map_err(|_| "it is not UTF-8 text".to_owned())
}

/// Follows the links in a path as far as it exists, so that a write changes the file behind a link and keeps the link.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    }
}

/// The folders that writing `file` would make.
pub(crate) fn missing_folders(file: &Path) -> Vec<PathBuf> {
    file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned).collect()
}

pub(crate) fn is_read_only(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.permissions().readonly())
}

/// Replaces a file in one step, and keeps its permissions. A new file is its owner's alone.
pub(crate) fn write(file: &Path, text: &str) -> io::Result<()> {
    let folder = file.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().prefix(".echolot-").tempfile_in(folder)?;
    staged.write_all(text.as_bytes())?;
    if let Ok(metadata) = file.metadata() {
        staged.as_file().set_permissions(metadata.permissions())?;
    }
    staged.as_file().sync_all()?;
    staged.persist(file)?;
    Ok(())
}
