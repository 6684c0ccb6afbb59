//! `folder.json` among a workspace's state: where it was seen last, and how to know it again.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use echolot_proto::Home;
use echolot_workspace::{MANIFEST, Root, Workspace};
use serde::{Deserialize, Serialize};

const FILE: &str = "folder.json";
const FORMAT_VERSION: u32 = 1;
const MAX_EARLIER_FOLDERS: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct LastSeen {
    echolot: u32,
    pub folder: PathBuf,
    pub id: Option<String>,
    /// `None` for state from a version that left no sighting.
    pub birth: Option<FolderIdentity>,
    /// What its state is keyed by, since another workspace has taken `folder`.
    pub aside: Option<PathBuf>,
    /// The latest first. By them a daemon finds the workspace that its watches were for.
    pub earlier_folders: Vec<PathBuf>,
}

/// What a folder keeps when it is renamed or moved on its disk, and no copy of it has.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct FolderIdentity {
    inode: u64,
    /// In microseconds since 1970. An inode alone is soon given to another folder.
    pub time: i64,
}

impl FolderIdentity {
    pub fn of(folder: &Path) -> Option<Self> {
        let metadata = folder.metadata().ok()?;
        // Not every file system knows when a folder was made. A move keeps the manifest's time too.
        let time = metadata.created().or_else(|_| folder.join(MANIFEST).metadata()?.modified()).ok()?;
        Some(Self { inode: metadata.ino(), time: time.duration_since(UNIX_EPOCH).ok()?.as_micros().try_into().ok()? })
    }
}

impl LastSeen {
    /// `None` while its manifest is broken, since its id is then unknown.
    pub fn of(workspace: &Workspace) -> Option<Self> {
        let id = workspace.manifest.usable().ok()?.id.clone().filter(|id| !id.trim().is_empty());
        let folder = workspace.root.path();
        Some(Self { id, birth: Some(FolderIdentity::of(folder)?), ..Self::at(folder.to_owned()) })
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { echolot: FORMAT_VERSION, folder, ..Self::default() }
    }

    /// What the state directory has its state under.
    pub fn key(&self) -> Root {
        Root::remembered(self.aside.clone().unwrap_or_else(|| self.folder.clone()))
    }

    pub fn is_current(&self, now: &Self) -> bool {
        self.aside.is_none() && self.folder == now.folder && self.id == now.id && self.birth == now.birth
    }

    /// A new folder with the same id is the same workspace, checked out again, unless one of the two is known to have
    /// moved.
    pub fn is_replaced_by(&self, now: &Self, has_moved_here: bool) -> bool {
        self.birth != now.birth && (self.id != now.id || has_moved_here || self.lies_beside(&self.folder))
    }

    /// Whether the very folder that was seen is `path` or one of its neighbours.
    pub fn lies_beside(&self, path: &Path) -> bool {
        let neighbours = path.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten().flatten();
        self.birth.is_some()
            && neighbours.map(|entry| FolderIdentity::of(&entry.path())).any(|birth| birth == self.birth)
    }

    pub fn continue_from(&mut self, earlier: Self) {
        let folders = [earlier.folder].into_iter().chain(earlier.earlier_folders);
        self.earlier_folders = folders.filter(|folder| *folder != self.folder).take(MAX_EARLIER_FOLDERS).collect();
    }

    /// `state` is one workspace's folder in the state directory. A damaged file counts as none.
    pub fn read(state: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(state.join(FILE)).ok()?).ok()
    }

    /// Leaves out those of a newer version, whose state this one might not carry whole.
    pub fn all(states: &Path) -> Vec<Self> {
        let all = fs::read_dir(states).into_iter().flatten().flatten().filter_map(|entry| Self::read(&entry.path()));
        all.filter(|sighting| sighting.echolot <= FORMAT_VERSION).collect()
    }

    pub fn write(&self, state: &Path) -> io::Result<()> {
        Home::create_private(state)?;
        let mut temporary = tempfile::NamedTempFile::new_in(state)?;
        temporary.write_all(&serde_json::to_vec_pretty(self)?)?;
        Ok(temporary.persist(state.join(FILE)).map(drop)?)
    }
}
