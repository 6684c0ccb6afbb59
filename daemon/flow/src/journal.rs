//! A folder for each run of a workspace's flows.
//!
//! `run.json` is its summary, `events.jsonl` grows as it goes, and `journal.json` has the graph and the inputs, and at
//! the end everything. A live run holds a lock on its events.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use echolot_proto::flow::{BlockRun, Journal, RunSummary, Status};
use echolot_proto::{Code, Error, Home, Result};
use echolot_workspace::names::did_you_mean;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const MAX_KEPT: usize = 100;
const SUMMARY: &str = "run.json";
const JOURNAL: &str = "journal.json";
const EVENTS: &str = "events.jsonl";

pub struct Runs(PathBuf);

/// A live run's files.
pub(crate) struct Recorder {
    folder: PathBuf,
    events: File,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Event {
    /// Only for a block that takes time.
    Began(BlockRun),
    Ended(BlockRun),
    /// A loop's round went through. This is the `within` of its blocks.
    Round(String),
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

impl Runs {
    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// The latest first.
    pub fn list(&self) -> Vec<RunSummary> {
        let mut all: Vec<_> = self.ids().iter().filter_map(|id| self.summary(id).ok()).collect();
        all.sort_by(|a, b| b.started.cmp(&a.started));
        all
    }

    /// Takes a run's id, the end of one, or `last`.
    pub fn read(&self, wanted: &str) -> Result<Journal> {
        let id = self.find(wanted.trim())?;
        let (summary, journal) = (self.summary(&id)?, read::<Journal>(&self.0.join(&id).join(JOURNAL))?);
        if journal.summary.status != Status::Running {
            return Ok(journal);
        }
        Ok(Journal { blocks: blocks(events(&self.0.join(&id))?, summary.status), summary, ..journal })
    }

    pub(crate) fn rounds(&self, id: &str) -> Result<HashSet<String>> {
        let round = |event| if let Event::Round(within) = event { Some(within) } else { None };
        Ok(events(&self.0.join(id))?.into_iter().filter_map(round).collect())
    }

    /// The other runs that descend from the same first run as `run`, that one included. The latest comes first.
    pub(crate) fn relatives(&self, run: &RunSummary) -> Vec<RunSummary> {
        let links = |run: &RunSummary| [Some(run.id.clone()), run.rerun_of.clone(), run.first_run.clone()];
        let mut all = self.list();
        let mut related: HashSet<_> = links(run).into_iter().flatten().collect();
        // Version 1 recorded only the run before each rerun, so the links are followed until none is new.
        loop {
            let known = related.len();
            for other in &all {
                if links(other).iter().flatten().any(|id| related.contains(id)) {
                    related.extend(links(other).into_iter().flatten());
                }
            }
            if related.len() == known {
                break;
            }
        }
        all.retain(|other| other.id != run.id && related.contains(&other.id));
        all
    }

    /// Fails if a related run other than `known_relatives` has begun, since the plan does not know what that one sent.
    pub(crate) fn begin_rerun(&self, journal: &Journal, known_relatives: &BTreeSet<String>) -> Result<Recorder> {
        // With the folder locked, one of two reruns that begin at the same moment sees the other.
        let folder = File::open(&self.0).map_err(unwritable)?;
        folder.lock().map_err(unwritable)?;
        if let Some(new) = self.relatives(&journal.summary).iter().find(|run| !known_relatives.contains(&run.id)) {
            let message = format!("Nothing was sent. The rerun {} of the same run has begun meanwhile.", new.id);
            return Err(Error::new(Code::Conflict, message).hint("See how that one went, and go on from it."));
        }
        self.begin(journal)
    }

    pub(crate) fn begin(&self, journal: &Journal) -> Result<Recorder> {
        let folder = self.0.join(&journal.summary.id);
        let create = || {
            Home::create_private(&self.0)?;
            fs::create_dir(&folder)?;
            let events = File::options().create_new(true).append(true).open(folder.join(EVENTS))?;
            events.lock().map(|()| events)
        };
        let recorder = Recorder { events: create().map_err(unwritable)?, folder };
        recorder.write(journal)?;
        self.prune();
        Ok(recorder)
    }

    /// Oldest first, to the second.
    fn ids(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut ids: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        ids.sort();
        ids
    }

    fn find(&self, wanted: &str) -> Result<String> {
        let mut ids =
            if wanted == "last" { self.list().into_iter().take(1).map(|it| it.id).collect() } else { self.ids() };
        let suggestion = did_you_mean(wanted, &ids);
        ids.retain(|id| wanted == "last" || (wanted.len() >= 4 && id.ends_with(wanted)));
        ids.pop().filter(|_| ids.is_empty()).ok_or_else(|| {
            Error::new(Code::NotFound, format!("There is no run `{wanted}`."))
                .hint(suggestion.unwrap_or(format!("`echolot flow runs` lists them. The latest {MAX_KEPT} are kept.")))
        })
    }

    fn summary(&self, id: &str) -> Result<RunSummary> {
        // In this order, a run that ends meanwhile is never taken for an interrupted one.
        let is_live = self.is_live(id);
        let mut summary: RunSummary = read(&self.0.join(id).join(SUMMARY))?;
        if summary.status == Status::Running && !is_live {
            summary.status = Status::Interrupted;
        }
        Ok(summary)
    }

    fn is_live(&self, id: &str) -> bool {
        File::open(self.0.join(id).join(EVENTS)).is_ok_and(|events| events.try_lock_shared().is_err())
    }

    fn prune(&self) {
        let mut ids = self.ids();
        let surplus = ids.len().saturating_sub(MAX_KEPT);
        if surplus > 0 {
            ids.sort_by_cached_key(|id| fs::metadata(self.0.join(id)).and_then(|folder| folder.modified()).ok());
        }
        for id in ids.iter().filter(|id| !self.is_live(id)).take(surplus) {
            let _ = fs::remove_dir_all(self.0.join(id));
        }
    }
}

impl Recorder {
    /// With one write, so that a kill tears at most the last line.
    pub fn note(&self, event: &Event) -> Result<()> {
        (&self.events).write_all(line(event)?.as_bytes()).map_err(unwritable)
    }

    /// `mask_again` is for secrets that became known after a block was recorded. It says whether it changed one.
    pub fn finish(&self, journal: Journal, mask_again: impl Fn(&mut BlockRun) -> bool) -> Result<()> {
        let (mut events, mut changed) = (events(&self.folder)?, false);
        for event in &mut events {
            if let Event::Began(block) | Event::Ended(block) = event {
                changed |= mask_again(block);
            }
        }
        let lines = changed.then(|| events.iter().map(line).collect::<Result<String>>()).transpose()?;
        self.write(&Journal { blocks: blocks(events, Status::Interrupted), ..journal })?;
        lines.map_or(Ok(()), |lines| self.replace(EVENTS, &lines))
    }

    fn write(&self, journal: &Journal) -> Result<()> {
        self.replace(JOURNAL, &line(&Versioned { format: FORMAT, content: journal })?)?;
        self.replace(SUMMARY, &line(&Versioned { format: FORMAT, content: &journal.summary })?)
    }

    fn replace(&self, name: &str, text: &str) -> Result<()> {
        let new = self.folder.join(".new");
        fs::write(&new, text).and_then(|()| fs::rename(&new, self.folder.join(name))).map_err(unwritable)
    }
}

fn line(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map(|text| text + "\n").map_err(Error::internal)
}

fn unwritable(cause: io::Error) -> Error {
    Error::io("write the run's journal", cause)
        .hint("A run does not go on without one. Make room in the state directory.")
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let failed = |cause: &dyn std::fmt::Display| Error::io(format_args!("read {}", file.display()), cause);
    let bytes = fs::read(file).map_err(|cause| failed(&cause))?;
    if serde_json::from_slice::<Version>(&bytes).is_ok_and(|version| version.format > FORMAT) {
        return Err(
            Error::new(Code::Unsupported, "That run was recorded by a newer version of Echolot.").hint("Upgrade.")
        );
    }
    serde_json::from_slice(&bytes).map_err(|cause| failed(&cause))
}

/// A torn line is passed over.
fn events(folder: &Path) -> Result<Vec<Event>> {
    let bytes = fs::read(folder.join(EVENTS)).map_err(|cause| Error::io("read the run's events", cause))?;
    Ok(bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

/// `unended` is the status of a block that only began.
fn blocks(events: Vec<Event>, unended: Status) -> Vec<BlockRun> {
    let (mut began, mut ended) = (Vec::new(), Vec::new());
    for event in events {
        match event {
            Event::Began(block) => began.push(BlockRun { status: unended, ..block }),
            Event::Ended(block) => ended.push(block),
            Event::Round(_) => {}
        }
    }
    let done: HashSet<_> = ended.iter().map(BlockRun::key).collect();
    ended.extend(began.into_iter().filter(|block| !done.contains(&block.key())));
    ended
}
