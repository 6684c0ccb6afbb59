//! `config.toml` in the state directory. Each use looks whether it has changed, so an idle daemon does nothing.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use echolot_ops::Tuning;
use echolot_platform::files::FileStamp;
use echolot_proto::policy::Policy;
use echolot_proto::{Code, Error, Home, Result, lock};
use serde::Deserialize;

const FORMAT_VERSION: u32 = 1;
/// The longest wait that may be set. Clients give up on a call near 60 s, and service managers kill a daemon that takes
/// 90 s to stop.
const MAX_WAIT_SECONDS: u16 = 60;

/// The daemon's settings file, which is read again whenever it has changed.
pub(crate) struct ConfigFile {
    pub path: PathBuf,
    loaded: Mutex<LoadedConfig>,
}

impl ConfigFile {
    pub fn of(home: &Home) -> Self {
        Self { path: home.config(), loaded: Mutex::default() }
    }

    /// The settings that hold now. While the file has a mistake, those are the settings from before it.
    pub fn current(&self) -> DaemonConfig {
        self.refresh().last_good.clone()
    }

    /// What is wrong with the file as it is now.
    pub fn mistake(&self) -> Option<Error> {
        self.refresh().mistake.clone()
    }

    /// Fails if the settings keep agents out of the daemon. They then go headless.
    pub fn ensure_agents_enabled(&self) -> Result<()> {
        if self.current().agents.enabled {
            return Ok(());
        }
        Err(Error::new(Code::Declined, format!("{} turns agents off in the daemon.", self.path.display())))
    }

    /// The policy of agents' shells. A file with a mistake gives none, since it may be meant to tighten that.
    pub fn shell_policy(&self) -> Result<Policy> {
        match self.mistake() {
            Some(mistake) => Err(mistake.hint("It has the policy for an agent's shell. Ask the user to correct it.")),
            None => Ok(self.current().agents.shell_policy),
        }
    }

    /// The command that may answer questions. A file with a mistake gives none, since it may be meant to remove that.
    pub fn approval_command(&self) -> Option<String> {
        let loaded = self.refresh();
        let line = loaded.last_good.approvals.command.trim();
        (loaded.mistake.is_none() && !line.is_empty()).then(|| line.to_owned())
    }

    fn refresh(&self) -> MutexGuard<'_, LoadedConfig> {
        let mut loaded = lock(&self.loaded);
        let stamp = FileStamp::at(&self.path);
        if stamp == loaded.stamp {
            return loaded;
        }
        match self.load() {
            Ok(config) => {
                tracing::info!("Read {}", self.path.display());
                loaded.last_good = config;
                loaded.mistake = None;
            }
            Err(mistake) => {
                tracing::warn!("{mistake}");
                loaded.mistake = Some(mistake);
            }
        }
        loaded.stamp = stamp;
        loaded
    }

    fn load(&self) -> Result<DaemonConfig> {
        let text = match echolot_workspace::read_named(&self.path) {
            Ok(text) => text,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(DaemonConfig::default()),
            Err(cause) => return Err(Error::io(format_args!("read {}", self.path.display()), cause)),
        };
        let config: DaemonConfig = toml::from_str(&text).map_err(|cause| {
            let line = line_of(&cause, &text);
            self.invalid(Some(line), &in_plain_words(cause.message()))
        })?;
        if config.format_version > FORMAT_VERSION {
            return Err(self.invalid(None, "it was written by a newer version of Echolot"));
        }
        self.check_wait("wait-seconds", config.approvals.wait_seconds)?;
        self.check_wait("drain-seconds", config.daemon.drain_seconds)?;
        Ok(config)
    }

    fn check_wait(&self, key: &str, seconds: u16) -> Result<()> {
        if seconds > MAX_WAIT_SECONDS {
            return Err(self.invalid(None, &format!("`{key}` may be at most {MAX_WAIT_SECONDS}")));
        }
        Ok(())
    }

    fn invalid(&self, line: Option<usize>, cause: &str) -> Error {
        let file = self.path.display();
        let message = match line {
            Some(line) => format!("{file}:{line}: {cause}."),
            None => format!("{file}: {cause}."),
        };
        Error::new(Code::InvalidFile, message)
            .hint("Correct the file, or remove it. Until then, agents that connect go headless.")
    }
}

/// What the last reading of the file gave.
#[derive(Default)]
struct LoadedConfig {
    /// The stamp of the file as it was read. It is `None` if there was no file.
    stamp: Option<FileStamp>,
    last_good: DaemonConfig,
    mistake: Option<Error>,
}

/// The settings in the file. `docs/daemon.md` explains each key.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DaemonConfig {
    #[serde(rename = "echolot")]
    format_version: u32,
    pub agents: AgentsTable,
    pub approvals: ApprovalsTable,
    connections: ConnectionsTable,
    daemon: DaemonTable,
}

impl DaemonConfig {
    /// The settings that concern the engine.
    pub fn tuning(&self) -> Tuning {
        Tuning {
            wait: Duration::from_secs(self.approvals.wait_seconds.into()),
            expiry: Duration::from_secs(self.approvals.expire_seconds.into()),
            max_waiting: self.approvals.max_waiting.into(),
            idle: Duration::from_secs(self.connections.idle_seconds.into()),
        }
    }

    /// How long calls under way get to end when their host leaves.
    pub fn drain_timeout(&self) -> Duration {
        Duration::from_secs(self.daemon.drain_seconds.into())
    }
}

/// Declares a table of the file, with the default of each key.
macro_rules! table {
    ($name:ident { $($key:ident: $kind:ty = $default:expr),+ }) => {
        #[derive(Clone, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub(crate) struct $name {
            $(pub $key: $kind,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)+ }
            }
        }
    };
}

table!(AgentsTable { enabled: bool = true, shell_policy: Policy = Policy::Standard });
table!(ApprovalsTable {
    wait_seconds: u16 = 45,
    expire_seconds: u32 = 300,
    max_waiting: u16 = 25,
    notify: bool = true,
    command: String = String::new()
});
table!(ConnectionsTable { idle_seconds: u32 = 600 });
table!(DaemonTable { drain_seconds: u16 = 15 });

/// The number of the line where a mistake in `text` starts.
fn line_of(mistake: &toml::de::Error, text: &str) -> usize {
    let before = mistake.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    1 + before.matches('\n').count()
}

/// Rewords a message of serde, which names what it expected by its Rust type.
fn in_plain_words(message: &str) -> String {
    match message.rsplit_once("expected ") {
        Some((found, "u16")) => format!("{found}expected a whole number from 0 to {}", u16::MAX),
        Some((found, "u32")) => format!("{found}expected a whole number from 0 to {}", u32::MAX),
        Some((found, kind)) if kind.starts_with("struct ") => format!("{found}expected a [table]"),
        _ => message.to_owned(),
    }
}
