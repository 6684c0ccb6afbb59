//! What holds an agent's shell back, kept in the state directory: its block, and how much it has sent.
//!
//! A shell has no shim that carries these from host to host. Without the record, `--headless` or a restart of the
//! daemon would lift both.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::time::Duration;

use echolot_platform::files::create_private_folder;
use echolot_policy::{AgentConnection, SendCount};
use echolot_proto::{Code, Error, Home, Result};
use serde::{Deserialize, Serialize};

const FOLDER: &str = "shells";
const FORMAT_VERSION: u32 = 1;
/// A record that has not changed for so long is deleted. Only the daemon sees a client end, so others stay behind.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The file of one agent that runs under a mark.
pub struct ShellRecord<'a> {
    agent: &'a AgentConnection,
    folder: PathBuf,
    file: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct RecordContent {
    version: u32,
    blocked: bool,
    sends: SendCount,
}

impl<'a> ShellRecord<'a> {
    /// Returns the record of an agent whose process carries a mark. Other agents have none.
    pub fn of(home: &Home, agent: &'a AgentConnection) -> Option<Self> {
        agent.at_connect.caller.agent_mark()?;
        let folder = home.path().join(FOLDER);
        Some(Self { agent, file: folder.join(format!("{}.json", agent.id)), folder })
    }

    /// Gives the connection the block and the sends that other hosts have recorded.
    pub fn take_up(&self) -> Result<()> {
        let RecordContent { blocked, sends, .. } = self.read()?;
        if blocked && !self.agent.status().blocked {
            self.agent.set_blocked(true);
        }
        self.agent.catch_up_on_sends(sends);
        Ok(())
    }

    /// Records the connection's sends, if it has sent more than the record knows of.
    pub fn save_sends(&self) -> Result<()> {
        let sends = self.agent.send_count();
        if sends.total <= self.read()?.sends.total {
            return Ok(());
        }
        self.update(|content| content.sends = sends)
    }

    pub fn save_block(&self, blocked: bool) -> Result<()> {
        self.update(|content| content.blocked = blocked)
    }

    /// Deletes the record of a run that is over.
    pub fn remove(&self) {
        // A record that stays is deleted by its age.
        let _ = fs::remove_file(&self.file);
    }

    fn read(&self) -> Result<RecordContent> {
        let bytes = match fs::read(&self.file) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(RecordContent::default()),
            Err(cause) => return Err(Error::io(format_args!("read {}", self.file.display()), cause)),
        };
        match serde_json::from_slice::<RecordContent>(&bytes) {
            Ok(content) if content.version <= FORMAT_VERSION => Ok(content),
            _ => {
                let message = format!("{} is damaged, or from a newer version of Echolot.", self.file.display());
                Err(Error::new(Code::InvalidFile, message)
                    .hint("It says whether this agent is blocked. Ask the user to look at it."))
            }
        }
    }

    /// Changes the record under a lock, so that a command's count never writes over a person's block.
    fn update(&self, change: impl FnOnce(&mut RecordContent)) -> Result<()> {
        let failed = |cause| Error::io(format_args!("write {}", self.file.display()), cause);
        create_private_folder(&self.folder).map_err(failed)?;
        let lock = File::open(&self.folder).map_err(failed)?;
        // Not every file system can lock.
        let _ = lock.lock();
        if !self.file.exists() {
            self.remove_old_records();
        }
        let mut content = RecordContent { version: FORMAT_VERSION, ..self.read()? };
        change(&mut content);
        self.write(&content).map_err(failed)
    }

    fn write(&self, content: &RecordContent) -> io::Result<()> {
        let mut temporary = tempfile::NamedTempFile::new_in(&self.folder)?;
        temporary.write_all(&serde_json::to_vec(content)?)?;
        temporary.persist(&self.file)?;
        Ok(())
    }

    fn remove_old_records(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_AGE)) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
