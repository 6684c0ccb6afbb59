//! The only way to a workspace's files. No path, `..` or link leads out of it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use echolot_proto::text::bytes;
use echolot_proto::{Error, Result};

/// In bytes. A larger file of a workspace cannot be read.
pub const MAX_FILE: u64 = 16_000_000;

/// A workspace's folder. Files are named relative to it, with `/`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Root(PathBuf);

/// The visible entries of a folder, sorted.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<String>,
    pub folders: Vec<String>,
}

impl Root {
    pub fn at(folder: &Path) -> Result<Self> {
        fs::canonicalize(folder).map(Self).map_err(|cause| Error::io(format_args!("open {}", folder.display()), cause))
    }

    /// Like [`Root::at`], for a folder that need not exist yet.
    pub(crate) fn planned(folder: &Path) -> Result<Self> {
        match folder.parent().zip(folder.file_name()) {
            Some((parent, name)) if !folder.exists() => Ok(Self(Self::planned(parent)?.0.join(name))),
            _ => Self::at(folder),
        }
    }

    /// From the [`Root::path`] of an earlier one. The folder may be gone since.
    pub fn remembered(path: PathBuf) -> Self {
        Self(path)
    }

    /// Holds no files. It stands in for a workspace when a URL is sent from outside of one.
    pub fn nowhere() -> Self {
        Self("/dev/null".into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The real place of something that exists inside the workspace.
    pub(crate) fn confine(&self, file: &str) -> io::Result<PathBuf> {
        let real = fs::canonicalize(self.0.join(file))?;
        if !real.starts_with(&self.0) {
            return Err(io::Error::other("it leads outside the workspace"));
        }
        Ok(real)
    }

    /// True for a broken link too.
    pub fn holds(&self, file: &str) -> bool {
        self.0.join(file).symlink_metadata().is_ok()
    }

    pub(crate) fn regular_file(&self, file: &str) -> io::Result<(PathBuf, fs::Metadata)> {
        let real = self.confine(file)?;
        let metadata = fs::metadata(&real)?;
        // Opening a named pipe would wait for ever.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok((real, metadata))
    }

    pub(crate) fn read(&self, file: &str) -> io::Result<Vec<u8>> {
        let (opened, metadata) = match self.open_without_links(file) {
            Some(found) => found,
            None => self.regular_file(file).and_then(|(real, metadata)| Ok((fs::File::open(real)?, metadata)))?,
        };
        if metadata.len() > MAX_FILE {
            let message = format!("it is larger than the limit of {}", bytes(MAX_FILE));
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let mut content = Vec::with_capacity(metadata.len() as usize + 1);
        opened.take(MAX_FILE).read_to_end(&mut content).map(|_| content)
    }

    /// The usual case in one step, where [`Self::confine`] takes one for each folder on the way.
    #[cfg(target_os = "linux")]
    fn open_without_links(&self, file: &str) -> Option<(fs::File, fs::Metadata)> {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        if !Path::new(file).components().all(|part| matches!(part, std::path::Component::Normal(_))) {
            return None;
        }
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        let opened = openat2(CWD, self.0.join(file), flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).ok()?;
        let opened = fs::File::from(opened);
        opened.metadata().ok().filter(fs::Metadata::is_file).map(|metadata| (opened, metadata))
    }

    #[cfg(not(target_os = "linux"))]
    fn open_without_links(&self, _: &str) -> Option<(fs::File, fs::Metadata)> {
        None
    }

    pub fn read_text(&self, file: &str) -> io::Result<String> {
        decode(&self.read(file)?)
    }

    /// A folder that does not exist is empty.
    pub fn list(&self, folder: &str) -> io::Result<Listing> {
        let mut listing = Listing::default();
        if !self.holds(folder) {
            return Ok(listing);
        }
        for entry in fs::read_dir(self.confine(folder)?)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.starts_with('.') {
                let kind = entry.file_type()?;
                let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
                if is_folder { &mut listing.folders } else { &mut listing.files }.push(name);
            }
        }
        listing.files.sort();
        listing.folders.sort();
        Ok(listing)
    }
}

/// Reads a file that a person named, wherever it is, as leniently and within the same limit as a workspace's.
pub fn read_named(file: &Path) -> io::Result<String> {
    Root("/".into()).read_text(&file.to_string_lossy())
}

/// UTF-8 with or without a byte order mark, or UTF-16 with one, as Windows tools save it.
pub(crate) fn decode(bytes: &[u8]) -> io::Result<String> {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = units.as_chunks().0.iter().map(|pair| unit(*pair)).collect();
        String::from_utf16(&units).map_err(|_| io::Error::other("it is not valid UTF-16"))
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => std::str::from_utf8(rest).map(str::to_owned).map_err(|cause| {
            let line = 1 + rest[..cause.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
            io::Error::other(format!("line {line} is not UTF-8 text"))
        }),
    }
}
