//! The process that a connection comes from.

use std::collections::BTreeMap;
use std::fmt;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::marks::AgentMark;

/// The process at the other end of a connection. Its directory and environment belong to that connection alone.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    pub pid: u32,
    pub directory: PathBuf,
    pub environment: BTreeMap<String, String>,
    /// Whether standard input is a terminal.
    pub terminal: bool,
}

impl Caller {
    /// Describes this process. Only a `main` calls it.
    #[expect(clippy::disallowed_methods, reason = "the one place that reads the process's environment")]
    pub fn of_this_process() -> Self {
        let mut environment = BTreeMap::new();
        for (name, value) in std::env::vars_os() {
            if let Ok(name) = name.into_string()
                && let Ok(value) = value.into_string()
            {
                environment.insert(name, value);
            }
        }
        Self {
            pid: std::process::id(),
            directory: std::env::current_dir().unwrap_or_default(),
            environment,
            terminal: std::io::stdin().is_terminal(),
        }
    }

    /// The value of a process variable. An empty one counts as unset, as CI systems pass a missing secret that way.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The mark of an agent's shell, if the process runs in one.
    pub fn agent_mark(&self) -> Option<AgentMark<'_>> {
        AgentMark::find(|name| self.variable(name))
    }

    /// Makes a path absolute, starting from the caller's directory.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.directory.join(path).components().collect()
    }
}

/// Leaves the environment out, so that no log line can carry it.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").field("pid", &self.pid).finish_non_exhaustive()
    }
}
