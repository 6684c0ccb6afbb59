//! The servers in a client's lists, and which of them are Echolot.

use std::path::{Path, PathBuf};

use echolot_proto::Caller;
use serde_json::Value;

use crate::clients::{ServerList, is_on_path};
use crate::disk;
use crate::document::{Document, Format};

/// One server in a client's list.
pub(crate) struct Entry {
    pub list: ServerList,
    pub name: String,
    pub value: Value,
}

/// Reads the servers of a list. The error is the second half of a sentence about its file.
pub(crate) fn read_entries(list: &ServerList) -> Result<Vec<Entry>, String> {
    let document = Document::load(&list.file, Format::of_settings(&list.file))?;
    let Some(servers) = document.get(&list.keys) else { return Ok(Vec::new()) };
    let servers = servers.as_object().ok_or("its servers are not listed by name")?;
    Ok(servers
        .iter()
        .map(|(name, value)| Entry { list: list.clone(), name: name.clone(), value: value.clone() })
        .collect())
}

impl Entry {
    pub fn keys(&self) -> Vec<String> {
        self.list.keys_of(&self.name)
    }

    pub fn command(&self) -> &str {
        self.value["command"].as_str().unwrap_or_default()
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.value["args"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// Whether the entry starts `echolot mcp serve`. `program` is this binary, which may have another name.
    pub fn is_echolot(&self, program: &str) -> bool {
        let is_program = self.command() == program || Path::new(self.command()).ends_with("echolot");
        is_program && self.arguments().starts_with(&["mcp", "serve"])
    }

    /// The workspace that Echolot's entry names by its whole path. Any other depends on where the client is started.
    pub fn workspace(&self) -> Option<PathBuf> {
        let folder = self.arguments().into_iter().map(Path::new).find(|word| word.is_absolute())?;
        Some(disk::real_path(folder))
    }

    pub fn has_program(&self, caller: &Caller) -> bool {
        let command = self.command();
        if command.contains('/') { caller.resolve(command).is_file() } else { is_on_path(command, caller) }
    }
}
