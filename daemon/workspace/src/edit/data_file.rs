//! Saves data files, which nothing in a workspace reads or runs.
//!
//! Such a file lies outside the workspace's own folders, is no code, and is named by no request.

use std::path::Path;

use echolot_proto::{Code, Error, Result};

use super::change::Change;
use super::file_names::files_named_by;
use crate::{Workspace, paths};

const ENDINGS: [&str; 10] = ["json", "jsonl", "ndjson", "csv", "tsv", "txt", "md", "xml", "yaml", "yml"];
const OWN_FOLDERS: [&str; 6] = ["requests", "environments", "mcp-servers", "flows", "mocks", "specs"];
/// These files have a data file's ending, but other programs follow or run what they say.
const INSTRUCTION_FILES: [&str; 4] = ["agents.md", "claude.md", "gemini.md", "package.json"];

/// A change that writes one data file.
pub struct DataFileChange {
    pub change: Change,
    /// The file's path, relative to the workspace.
    pub file: String,
}

/// Saves a data file under `data/`.
pub fn save_data(workspace: &Workspace, name: &str, content: &str) -> Result<DataFileChange> {
    let path = format!("data/{}", name.trim().trim_start_matches("data/"));
    save_output(workspace, &path, content)
}

/// Saves a data file anywhere that [`output_file`] allows.
pub fn save_output(workspace: &Workspace, path: &str, content: &str) -> Result<DataFileChange> {
    let file = output_file(workspace, path)?;
    let mut change = Change::new(&workspace.root);
    change.replace(&file, content)?;
    Ok(DataFileChange { change, file })
}

/// Checks that a data file may be written at `path`, and returns that path in its plain form.
pub fn output_file(workspace: &Workspace, path: &str) -> Result<String> {
    let file = path.trim().trim_start_matches("./");
    if file.split('/').any(is_hidden_or_odd) {
        return Err(refusal(file, "is hidden, or leads elsewhere"));
    }
    if file.split_once('/').is_some_and(|(folder, _)| is_listed(folder, &OWN_FOLDERS)) {
        return Err(refusal(file, "lies among the workspace's own files"));
    }
    if !file.rsplit_once('.').is_some_and(|(_, ending)| is_listed(ending, &ENDINGS)) {
        return Err(refusal(file, "is no data file"));
    }
    if is_listed(paths::last_name(file), &INSTRUCTION_FILES) {
        return Err(refusal(file, "is a file that other programs take orders from"));
    }
    let root = &workspace.root;
    if root.path().join(file).ancestors().take_while(|ancestor| *ancestor != root.path()).any(Path::is_symlink) {
        return Err(refusal(file, "lies behind a link"));
    }
    for saved in workspace.tree().requests {
        if files_named_by(root, &saved).iter().any(|named| named.eq_ignore_ascii_case(file)) {
            return Err(refusal(file, &format!("is part of the request `{}`", saved.path)));
        }
    }
    Ok(file.to_owned())
}

fn is_hidden_or_odd(name: &str) -> bool {
    name.is_empty() || name.starts_with(['.', '~']) || name.contains(char::is_control)
}

/// Whether `name` is in `list` in any letter case, which some file systems ignore.
fn is_listed(name: &str, list: &[&str]) -> bool {
    list.contains(&name.to_lowercase().as_str())
}

fn refusal(file: &str, reason: &str) -> Error {
    let hint = format!("Give a name such as data/orders.json, with one of these endings: {}.", ENDINGS.join(", "));
    Error::new(Code::Refused, format!("Refused: {file} {reason}.")).hint(hint)
}
