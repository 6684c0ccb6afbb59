//! `folder.json` among a workspace's state: where it was seen last, and how to know it again.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use echolot_platform::files::create_private_folder;
use echolot_platform::files::file_identity;
use echolot_workspace::{MANIFEST, Root, Workspace};
use serde::{Deserialize, Serialize};

const FILE: &str = "folder.json";
const FORMAT_VERSION: u32 = 1;
const MAX_EARLIER_FOLDERS: usize = 8;

/// Where a workspace was when it was last used, and what it can be recognised by.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct LastSeen {
    /// The version of the file's format.
    echolot: u32,
    pub folder: PathBuf,
    /// The id in the workspace's manifest.
    pub id: Option<String>,
    /// The identity of the folder, or `None` for state from a version that did not write this file.
    pub birth: Option<FolderIdentity>,
    /// The path that the state is keyed by instead, since another workspace has taken `folder`.
    pub aside: Option<PathBuf>,
    /// The folders that the workspace has left, the latest first. By them a daemon finds the workspace that its watches
    /// were for.
    pub earlier_folders: Vec<PathBuf>,
}

impl LastSeen {
    /// Describes a workspace as it is now. Returns `None` while its manifest is broken, since its id is then unknown.
    pub fn of(workspace: &Workspace) -> Option<Self> {
        let id = workspace.manifest.usable().ok()?.id.clone().filter(|id| !id.trim().is_empty());
        let folder = workspace.root.path();
        Some(Self { id, birth: Some(FolderIdentity::of(folder)?), ..Self::at(folder.to_owned()) })
    }

    /// Describes a workspace of which only the folder is known.
    pub fn at(folder: PathBuf) -> Self {
        Self { echolot: FORMAT_VERSION, folder, ..Self::default() }
    }

    /// Returns the root that the state directory has the workspace's state under.
    pub fn key(&self) -> Root {
        Root::remembered(self.aside.clone().unwrap_or_else(|| self.folder.clone()))
    }

    /// Says whether nothing has changed between this and `now`.
    pub fn is_current(&self, now: &Self) -> bool {
        self.aside.is_none() && self.folder == now.folder && self.id == now.id && self.birth == now.birth
    }

    /// Says whether `now` is another workspace at the same path. A new folder with the same id is the same workspace,
    /// checked out again, unless one of the two is known to have moved.
    pub fn is_replaced_by(&self, now: &Self, has_moved_here: bool) -> bool {
        self.birth != now.birth && (self.id != now.id || has_moved_here || self.lies_beside(&self.folder))
    }

    /// Says whether the very folder that was seen is `path` or one of its neighbours.
    pub fn lies_beside(&self, path: &Path) -> bool {
        if self.birth.is_none() {
            return false;
        }
        let Some(parent) = path.parent() else { return false };
        let Ok(neighbours) = fs::read_dir(parent) else { return false };
        neighbours.flatten().any(|neighbour| FolderIdentity::of(&neighbour.path()) == self.birth)
    }

    /// Notes that the workspace has come from `earlier`, and from where that had come.
    pub fn continue_from(&mut self, earlier: Self) {
        let folders = [earlier.folder].into_iter().chain(earlier.earlier_folders);
        self.earlier_folders = folders.filter(|folder| *folder != self.folder).take(MAX_EARLIER_FOLDERS).collect();
    }

    /// Reads the file in `state`, which is one workspace's folder in the state directory. A damaged file counts as
    /// none.
    pub fn read(state: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(state.join(FILE)).ok()?).ok()
    }

    /// Reads the file of each workspace. It leaves out those of a newer version, whose state this one might not carry
    /// whole.
    pub fn all(states: &Path) -> Vec<Self> {
        let Ok(entries) = fs::read_dir(states) else { return Vec::new() };
        let all = entries.flatten().filter_map(|entry| Self::read(&entry.path()));
        all.filter(|last_seen| last_seen.echolot <= FORMAT_VERSION).collect()
    }

    pub fn write(&self, state: &Path) -> io::Result<()> {
        create_private_folder(state)?;
        let mut temporary = tempfile::NamedTempFile::new_in(state)?;
        temporary.write_all(&serde_json::to_vec_pretty(self)?)?;
        temporary.persist(state.join(FILE))?;
        Ok(())
    }
}

/// What a folder keeps when it is renamed or moved on its disk, and no copy of it has.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct FolderIdentity {
    inode: u64,
    /// When the folder was made, in microseconds since 1970. An inode alone is soon given to another folder.
    pub time: i64,
}

impl FolderIdentity {
    pub fn of(folder: &Path) -> Option<Self> {
        let metadata = folder.metadata().ok()?;
        // Not every file system knows when a folder was made. A move keeps the manifest's time too.
        let time = metadata.created().or_else(|_| folder.join(MANIFEST).metadata()?.modified()).ok()?;
        let since_epoch = time.duration_since(UNIX_EPOCH).ok()?;
        Some(Self { inode: file_identity(&metadata), time: since_epoch.as_micros().try_into().ok()? })
    }
}
