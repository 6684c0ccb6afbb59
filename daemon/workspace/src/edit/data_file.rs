//! Files that nothing in a workspace reads or runs: they lie outside its own folders, are no code, and no request
//! names them.

use echolot_proto::{Code, Error, Result};

use super::Change;
use crate::Workspace;

const ENDINGS: [&str; 10] = ["json", "jsonl", "ndjson", "csv", "tsv", "txt", "md", "xml", "yaml", "yml"];
const OWN_FOLDERS: [&str; 6] = ["requests", "environments", "mcp-servers", "flows", "mocks", "specs"];
/// They have a data file's ending, and other programs follow or run what they say.
const INSTRUCTIONS: [&str; 4] = ["agents.md", "claude.md", "gemini.md", "package.json"];

impl Workspace {
    /// Under `data/`. Also returns its path.
    pub fn save_data(&self, name: &str, content: &str) -> Result<(Change, String)> {
        self.save_output(&format!("data/{}", name.trim().trim_start_matches("data/")), content)
    }

    /// Anywhere that [`Self::output_file`] allows. Also returns its path.
    pub fn save_output(&self, path: &str, content: &str) -> Result<(Change, String)> {
        let (file, mut change) = (self.output_file(path)?, Change::new(&self.root));
        change.replace(&file, content)?;
        Ok((change, file))
    }

    pub fn output_file(&self, path: &str) -> Result<String> {
        let file = path.trim().trim_start_matches("./");
        let refused = |why: &str| {
            Error::new(Code::Refused, format!("Refused: {file} {why}.")).hint(format!(
                "Give a name such as data/orders.json, with one of these endings: {}.",
                ENDINGS.join(", ")
            ))
        };
        if file
            .split('/')
            .any(|part| part.is_empty() || part.starts_with(['.', '~']) || part.contains(char::is_control))
        {
            return Err(refused("is hidden, or leads elsewhere"));
        }
        if file.split_once('/').is_some_and(|(folder, _)| OWN_FOLDERS.contains(&&*folder.to_lowercase())) {
            return Err(refused("lies among the workspace's own files"));
        }
        if !file.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&&*ending.to_lowercase())) {
            return Err(refused("is no data file"));
        }
        if file.rsplit('/').next().is_some_and(|name| INSTRUCTIONS.contains(&&*name.to_lowercase())) {
            return Err(refused("is a file that other programs take orders from"));
        }
        let path = self.root.path().join(file);
        if path.ancestors().take_while(|it| *it != self.root.path()).any(|it| it.is_symlink()) {
            return Err(refused("lies behind a link"));
        }
        let names_it = |saved: &_| self.files_named_by(saved).iter().any(|named| named.eq_ignore_ascii_case(file));
        match self.tree().requests.into_iter().find(names_it) {
            Some(user) => Err(refused(&format!("is part of the request `{}`", user.path))),
            None => Ok(file.to_owned()),
        }
    }
}
