//! Keeps the journals of a workspace's flow runs, in a folder for each run.
//!
//! In that folder, `run.json` is the run's summary, and `events.jsonl` grows as the run goes. `journal.json` starts
//! with the graph and the inputs, and has everything once the run has ended. A live run holds a lock on its events.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use echolot_platform::files::create_private_folder;
use echolot_proto::flow::{BlockRun, Journal, RunSummary, Status};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::names::did_you_mean;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of the format of a summary and a journal.
const FORMAT: u32 = 1;
const MAX_KEPT_RUNS: usize = 100;
const SUMMARY: &str = "run.json";
const JOURNAL: &str = "journal.json";
const EVENTS: &str = "events.jsonl";

/// The folder that holds the journals of one workspace's runs.
pub struct JournalStore {
    folder: PathBuf,
}

/// Writes the files of a live run.
pub(crate) struct JournalWriter {
    folder: PathBuf,
    events: File,
}

/// One line of a run's `events.jsonl`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum JournalEvent {
    /// A block began. This is noted only for a block that takes time.
    Began(BlockRun),
    Ended(BlockRun),
    /// A loop's round went through. The text is the `within` of the round's blocks.
    Round(String),
}

/// The content of a file, with the version of its format beside its own members.
#[derive(Serialize)]
struct WithFormat<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// The version of a file's format alone, which can be read whatever the rest looks like.
#[derive(Deserialize)]
struct FormatVersion {
    format: u32,
}

impl JournalStore {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Returns the summaries of all runs, the latest first.
    pub fn list(&self) -> Vec<RunSummary> {
        let mut summaries: Vec<_> = self.ids().iter().filter_map(|id| self.summary(id).ok()).collect();
        summaries.sort_by(|one, other| other.started.cmp(&one.started));
        summaries
    }

    /// Reads a run's journal. `wanted` is the run's id, the end of that, or `last`.
    pub fn read(&self, wanted: &str) -> Result<Journal> {
        let id = self.find(wanted.trim())?;
        let folder = self.folder.join(&id);
        let summary = self.summary(&id)?;
        let journal: Journal = read_versioned(&folder.join(JOURNAL))?;
        if journal.summary.status != Status::Running {
            return Ok(journal);
        }
        // The run is still going or was killed, so only its events have its blocks.
        let blocks = blocks_of(read_events(&folder)?, summary.status);
        Ok(Journal { blocks, summary, ..journal })
    }

    /// Returns the rounds of a run that went through, such as `each[2]/`.
    pub(crate) fn rounds(&self, id: &str) -> Result<HashSet<String>> {
        let mut rounds = HashSet::new();
        for event in read_events(&self.folder.join(id))? {
            if let JournalEvent::Round(within) = event {
                rounds.insert(within);
            }
        }
        Ok(rounds)
    }

    /// Returns the other runs that descend from the same first run as `run`, that first run included. The latest comes
    /// first.
    pub(crate) fn relatives(&self, run: &RunSummary) -> Vec<RunSummary> {
        let mut runs = self.list();
        let mut related: HashSet<_> = linked_ids(run).cloned().collect();
        // Version 1 recorded only the run before each rerun, so the links are followed until none is new.
        loop {
            let known = related.len();
            for other in &runs {
                if linked_ids(other).any(|id| related.contains(id)) {
                    related.extend(linked_ids(other).cloned());
                }
            }
            if related.len() == known {
                break;
            }
        }
        runs.retain(|other| other.id != run.id && related.contains(&other.id));
        runs
    }

    /// Begins the journal of a rerun. Fails if a related run other than `known_relatives` has begun, since the rerun's
    /// plan does not know what that one sent.
    pub(crate) fn begin_rerun(&self, journal: &Journal, known_relatives: &BTreeSet<String>) -> Result<JournalWriter> {
        // With the folder locked, one of two reruns that begin at the same moment sees the other.
        let folder = File::open(&self.folder).map_err(unwritable)?;
        folder.lock().map_err(unwritable)?;
        if let Some(new) = self.relatives(&journal.summary).iter().find(|run| !known_relatives.contains(&run.id)) {
            let message = format!("Nothing was sent. The rerun {} of the same run has begun meanwhile.", new.id);
            return Err(Error::new(Code::Conflict, message).hint("See how that one went, and go on from it."));
        }
        self.begin(journal)
    }

    /// Begins the journal of a new run, and removes the oldest runs if there are too many.
    pub(crate) fn begin(&self, journal: &Journal) -> Result<JournalWriter> {
        let recorder = self.create_recorder(&journal.summary.id).map_err(unwritable)?;
        recorder.write(journal)?;
        self.prune();
        Ok(recorder)
    }

    fn create_recorder(&self, id: &str) -> io::Result<JournalWriter> {
        let folder = self.folder.join(id);
        create_private_folder(&self.folder)?;
        fs::create_dir(&folder)?;
        let events = File::options().create_new(true).append(true).open(folder.join(EVENTS))?;
        events.lock()?;
        Ok(JournalWriter { folder, events })
    }

    /// Returns the ids of all runs. An id starts with its time, so the oldest come first, to the second.
    fn ids(&self) -> Vec<String> {
        let Ok(entries) = fs::read_dir(&self.folder) else { return Vec::new() };
        let mut ids: Vec<_> = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        ids.sort();
        ids
    }

    /// Returns the id of the one run that `wanted` means.
    fn find(&self, wanted: &str) -> Result<String> {
        let is_last = wanted == "last";
        let mut ids = if is_last { self.list().into_iter().take(1).map(|run| run.id).collect() } else { self.ids() };
        let suggestion = did_you_mean(wanted, &ids);
        if !is_last {
            ids.retain(|id| wanted.len() >= 4 && id.ends_with(wanted));
        }
        if let [only] = &ids[..] {
            return Ok(only.clone());
        }
        let hint =
            suggestion.unwrap_or(format!("`echolot flow runs` lists them. The latest {MAX_KEPT_RUNS} are kept."));
        Err(Error::new(Code::NotFound, format!("There is no run `{wanted}`.")).hint(hint))
    }

    fn summary(&self, id: &str) -> Result<RunSummary> {
        // In this order, a run that ends meanwhile is never taken for an interrupted one.
        let is_live = self.is_live(id);
        let mut summary: RunSummary = read_versioned(&self.folder.join(id).join(SUMMARY))?;
        if summary.status == Status::Running && !is_live {
            summary.status = Status::Interrupted;
        }
        Ok(summary)
    }

    fn is_live(&self, id: &str) -> bool {
        File::open(self.folder.join(id).join(EVENTS)).is_ok_and(|events| events.try_lock_shared().is_err())
    }

    fn prune(&self) {
        let mut ids = self.ids();
        let surplus = ids.len().saturating_sub(MAX_KEPT_RUNS);
        if surplus > 0 {
            ids.sort_by_cached_key(|id| fs::metadata(self.folder.join(id)).and_then(|folder| folder.modified()).ok());
        }
        for id in ids.iter().filter(|id| !self.is_live(id)).take(surplus) {
            let _ = fs::remove_dir_all(self.folder.join(id));
        }
    }
}

impl JournalWriter {
    /// Appends an event. That takes one write, so that a kill tears at most the last line.
    pub fn note(&self, event: &JournalEvent) -> Result<()> {
        let line = json_line(event)?;
        (&self.events).write_all(line.as_bytes()).map_err(unwritable)
    }

    /// Writes the final journal, with the blocks that the events have. `mask_again` masks the secrets that became known
    /// after a block was recorded, and says whether it changed the block.
    pub fn finish(&self, journal: Journal, mask_again: impl Fn(&mut BlockRun) -> bool) -> Result<()> {
        let mut events = read_events(&self.folder)?;
        let mut has_masked = false;
        for event in &mut events {
            if let JournalEvent::Began(block) | JournalEvent::Ended(block) = event {
                has_masked |= mask_again(block);
            }
        }
        let masked_lines =
            if has_masked { Some(events.iter().map(json_line).collect::<Result<String>>()?) } else { None };
        self.write(&Journal { blocks: blocks_of(events, Status::Interrupted), ..journal })?;
        if let Some(lines) = masked_lines {
            self.replace(EVENTS, &lines)?;
        }
        Ok(())
    }

    fn write(&self, journal: &Journal) -> Result<()> {
        self.replace(JOURNAL, &json_line(&WithFormat { format: FORMAT, content: journal })?)?;
        self.replace(SUMMARY, &json_line(&WithFormat { format: FORMAT, content: &journal.summary })?)
    }

    /// Replaces one of the run's files by a rename, so that no reader sees half of it.
    fn replace(&self, name: &str, text: &str) -> Result<()> {
        let staged = self.folder.join(".new");
        fs::write(&staged, text).map_err(unwritable)?;
        fs::rename(&staged, self.folder.join(name)).map_err(unwritable)
    }
}

/// Returns a run's own id, and those of the runs that it descends from.
fn linked_ids(run: &RunSummary) -> impl Iterator<Item = &String> {
    [Some(&run.id), run.rerun_of.as_ref(), run.first_run.as_ref()].into_iter().flatten()
}

fn json_line(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string(value).map_err(Error::internal)?;
    Ok(text + "\n")
}

fn unwritable(cause: io::Error) -> Error {
    Error::io("write the run's journal", cause)
        .hint("A run does not go on without one. Make room in the state directory.")
}

/// Reads a summary or a journal, unless its format is newer than this version knows.
fn read_versioned<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::io(format_args!("read {}", file.display()), cause);
    let bytes = fs::read(file).map_err(|cause| unreadable(&cause))?;
    if serde_json::from_slice::<FormatVersion>(&bytes).is_ok_and(|version| version.format > FORMAT) {
        let message = "That run was recorded by a newer version of Echolot.";
        return Err(Error::new(Code::Unsupported, message).hint("Upgrade."));
    }
    serde_json::from_slice(&bytes).map_err(|cause| unreadable(&cause))
}

/// Reads the events in a run's folder, and passes over a line that a kill has torn.
fn read_events(folder: &Path) -> Result<Vec<JournalEvent>> {
    let bytes = fs::read(folder.join(EVENTS)).map_err(|cause| Error::io("read the run's events", cause))?;
    let lines = bytes.split(|byte| *byte == b'\n');
    Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

/// Returns the blocks that ended, and then those that only began, which get the status `unended`.
fn blocks_of(events: Vec<JournalEvent>, unended: Status) -> Vec<BlockRun> {
    let mut began = Vec::new();
    let mut blocks = Vec::new();
    for event in events {
        match event {
            JournalEvent::Began(block) => began.push(BlockRun { status: unended, ..block }),
            JournalEvent::Ended(block) => blocks.push(block),
            JournalEvent::Round(_) => {}
        }
    }
    let ended_keys: HashSet<_> = blocks.iter().map(BlockRun::key).collect();
    blocks.extend(began.into_iter().filter(|block| !ended_keys.contains(&block.key())));
    blocks
}
