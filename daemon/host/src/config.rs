//! `config.toml` in the state directory. Each use looks whether it has changed, so an idle daemon does nothing.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use echolot_engine::{Tuning, lock};
use echolot_proto::{Code, Error, Home, Result};
use serde::Deserialize;

const FORMAT_VERSION: u32 = 1;
/// Clients give up on a call near 60 s, and service managers kill a daemon that takes 90 s to stop.
const LONGEST_WAIT: u16 = 60;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    echolot: u32,
    pub agents: Agents,
    pub approvals: Approvals,
    connections: Connections,
    daemon: Daemon,
}

/// Declares a table of the file, with the default of each key.
macro_rules! table {
    ($name:ident { $($key:ident: $kind:ty = $default:expr),+ }) => {
        #[derive(Clone, Copy, Deserialize)]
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

table!(Agents { enabled: bool = true });
table!(Approvals { wait_seconds: u16 = 45, expire_seconds: u32 = 300, max_waiting: u16 = 25, notify: bool = true });
table!(Connections { idle_seconds: u32 = 600 });
table!(Daemon { drain_seconds: u16 = 15 });

impl Config {
    pub fn tuning(&self) -> Tuning {
        Tuning {
            wait: Duration::from_secs(self.approvals.wait_seconds.into()),
            expiry: Duration::from_secs(self.approvals.expire_seconds.into()),
            max_waiting: self.approvals.max_waiting.into(),
            idle: Duration::from_secs(self.connections.idle_seconds.into()),
        }
    }

    /// How long calls under way get to end when their host leaves.
    pub fn drain(&self) -> Duration {
        Duration::from_secs(self.daemon.drain_seconds.into())
    }
}

pub(crate) struct ConfigFile {
    pub path: PathBuf,
    read: Mutex<Read>,
}

#[derive(Default)]
struct Read {
    /// Of the file as it was read. `None` if there was none.
    stamp: Option<(u64, u64, i64, i64)>,
    last_good: Config,
    mistake: Option<Error>,
}

impl ConfigFile {
    pub fn of(home: &Home) -> Self {
        Self { path: home.config(), read: Mutex::default() }
    }

    /// While the file has a mistake, the settings from before it hold.
    pub fn current(&self) -> Config {
        self.refreshed(|read| read.last_good)
    }

    pub fn mistake(&self) -> Option<Error> {
        self.refreshed(|read| read.mistake.clone())
    }

    fn refreshed<T>(&self, take: impl FnOnce(&Read) -> T) -> T {
        let mut read = lock(&self.read);
        let stamp = self.path.metadata().ok().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
        if stamp != read.stamp {
            let loaded = self.load();
            match &loaded {
                Ok(_) => tracing::info!("Read {}", self.path.display()),
                Err(mistake) => tracing::warn!("{mistake}"),
            }
            *read = Read { stamp, last_good: loaded.clone().unwrap_or(read.last_good), mistake: loaded.err() };
        }
        take(&read)
    }

    fn load(&self) -> Result<Config> {
        let file = self.path.display();
        let text = match echolot_engine::read_named(&self.path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Config::default()),
            read => read.map_err(|cause| Error::io(format_args!("read {file}"), cause))?,
        };
        let invalid = |place: String, cause: &str| {
            Error::new(Code::InvalidFile, format!("{file}{place}: {cause}."))
                .hint("Correct the file, or remove it. Until then, agents that connect go headless.")
        };
        let config: Config = toml::from_str(&text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            invalid(format!(":{}", 1 + before.matches('\n').count()), &in_plain_words(cause.message()))
        })?;
        if config.echolot > FORMAT_VERSION {
            return Err(invalid(String::new(), "it was written by a newer version of Echolot"));
        }
        for (key, seconds) in
            [("wait-seconds", config.approvals.wait_seconds), ("drain-seconds", config.daemon.drain_seconds)]
        {
            if seconds > LONGEST_WAIT {
                return Err(invalid(String::new(), &format!("`{key}` may be at most {LONGEST_WAIT}")));
            }
        }
        Ok(config)
    }
}

/// serde names what it expected by its Rust type.
fn in_plain_words(message: &str) -> String {
    match message.rsplit_once("expected ") {
        Some((found, "u16")) => format!("{found}expected a whole number from 0 to {}", u16::MAX),
        Some((found, "u32")) => format!("{found}expected a whole number from 0 to {}", u32::MAX),
        Some((found, kind)) if kind.starts_with("struct ") => format!("{found}expected a [table]"),
        _ => message.to_owned(),
    }
}
