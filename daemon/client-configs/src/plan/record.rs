//! `setup.json` in the state directory: each edit that `setup` has made, what it replaced, and who needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use echolot_proto::setup::{McpClient, Purpose};
use echolot_proto::{Code, Error, Home, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::disk;
use crate::document::Format;
use crate::document::layout::Layout;
use crate::edit::Edit;

const VERSION: u64 = 1;

/// All that `setup` has done, for every workspace.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    version: u64,
    /// The slug of each workspace, by which one that has moved is recognised.
    pub workspaces: BTreeMap<PathBuf, String>,
    /// The files, by their paths without links.
    pub files: BTreeMap<PathBuf, FileRecord>,
    /// The folders that were made for those files.
    pub folders: BTreeSet<PathBuf>,
}

/// What `setup` has done to one file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FileRecord {
    pub format: Format,
    /// Whether `setup` has made the file.
    pub is_new: bool,
    /// The keys of the tables and lists that `setup` has made.
    pub containers: BTreeSet<Vec<String>>,
    /// The edits in the order in which they were made. What a file said already is not among them.
    pub edits: Vec<RecordedEdit>,
    pub layout: Option<Layout>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct RecordedEdit {
    pub edit: Edit,
    pub purpose: Purpose,
    pub replaced: Option<Value>,
    /// The edit is taken back when the last of these no longer needs it.
    pub owners: BTreeSet<Owner>,
}

/// One workspace's use of one client, or with no client of the daemon's service.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub workspace: PathBuf,
    pub client: Option<McpClient>,
}

impl FileRecord {
    pub fn new(format: Format) -> Self {
        Self { format, is_new: false, containers: BTreeSet::new(), edits: Vec::new(), layout: None }
    }
}

impl Record {
    pub fn load(home: &Home) -> Result<Self> {
        let file = file_in(home);
        let damaged = |reason: String| {
            Error::new(Code::InvalidFile, format!("{} cannot be used: {reason}.", file.display()))
                .hint("Move it away. Entries that it lists then count as your own, and `setup --undo` leaves them.")
        };
        let Some(text) = disk::read(&file).map_err(damaged)? else { return Ok(Self::default()) };
        let value: Value = serde_json::from_str(&text).map_err(|error| damaged(error.to_string()))?;
        if value["version"].as_u64().is_some_and(|version| version > VERSION) {
            let message = format!("{} is from a newer version of Echolot.", file.display());
            return Err(Error::new(Code::Unsupported, message).hint("Run this command with that version."));
        }
        let mut record: Self = serde_json::from_value(value).map_err(|error| damaged(error.to_string()))?;
        record.follow_links();
        Ok(record)
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        let file = file_in(home);
        let text = serde_json::to_string_pretty(&Self { version: VERSION, ..self.clone() }).map_err(Error::internal)?;
        disk::write(&file, &text).map_err(|cause| Error::io(format_args!("write {}", file.display()), cause))
    }

    pub fn owners(&self) -> impl Iterator<Item = &Owner> {
        self.files.values().flat_map(|file| &file.edits).flat_map(|recorded| &recorded.owners)
    }

    /// This record, together with the edits of an `earlier` one that it has dropped.
    pub fn with_edits_of(&self, earlier: &Self) -> Self {
        let mut both = self.clone();
        for (path, earlier_file) in &earlier.files {
            let file = both.files.entry(path.clone()).or_insert_with(|| earlier_file.clone());
            for recorded in &earlier_file.edits {
                if file.edits.iter().all(|other| other.edit != recorded.edit) {
                    file.edits.push(recorded.clone());
                }
            }
        }
        both
    }

    /// Hands the edits of a workspace to the same workspace at another path.
    pub fn move_workspace(&mut self, from: &Path, to: &Path) {
        for recorded in self.files.values_mut().flat_map(|file| &mut file.edits) {
            let moved: Vec<_> = recorded.owners.extract_if(.., |owner| owner.workspace == from).collect();
            recorded.owners.extend(moved.into_iter().map(|owner| Owner { workspace: to.to_owned(), ..owner }));
        }
    }

    /// Follows each file that has since become a link. The file behind it is the person's, and is never deleted.
    fn follow_links(&mut self) {
        for (path, mut file) in std::mem::take(&mut self.files) {
            file.is_new &= !path.is_symlink();
            self.files.insert(disk::real_path(&path), file);
        }
    }
}

fn file_in(home: &Home) -> PathBuf {
    home.path().join("setup.json")
}
