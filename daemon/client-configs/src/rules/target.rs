//! What a client's rules are made from, and what they consist of.

use std::path::{Path, PathBuf};

use echolot_proto::setup::Purpose;
use serde_json::Value;

use crate::edit::{FileEdit, Wanted};

/// One server in one client.
pub(crate) struct Target<'a> {
    /// The server's name in the client.
    pub name: &'a str,
    pub workspace: &'a Path,
    pub state_directory: &'a Path,
    /// Whether the state directory is `~/.echolot`.
    pub has_default_state: bool,
    /// Where keyrings keep their files, which are plain text if a keyring has no password.
    pub keyring_folders: Vec<PathBuf>,
    /// The variables that could carry a secret.
    pub secret_variables: &'a [String],
    /// The file with the client's permissions, and what it holds now.
    pub settings_file: PathBuf,
    pub settings: Value,
    /// Whether the client's sandbox is to be on.
    pub sandbox: bool,
}

/// What a client needs beside the server's entry.
#[derive(Default)]
pub(crate) struct Rules {
    /// Of the edits for the sandbox, the first is the one that turns it on.
    pub edits: Vec<FileEdit>,
    /// What cannot be set in a file, each as a sentence.
    pub skipped: Vec<String>,
    /// What the sandbox leaves open in spite of the edits, as the end of a sentence.
    pub sandbox_gap: Option<&'static str>,
}

impl Rules {
    /// Adds an edit to the client's file of permissions.
    pub fn add(&mut self, target: &Target, purpose: Purpose, keys: &[&str], wanted: Wanted) {
        self.edits.push(FileEdit::new(&target.settings_file, purpose, keys, wanted));
    }

    pub fn skip(&mut self, sentence: &str) {
        self.skipped.push(sentence.to_owned());
    }

    pub fn with_purpose(&self, purpose: Purpose) -> impl Iterator<Item = &FileEdit> {
        self.edits.iter().filter(move |edit| edit.purpose == purpose)
    }

    pub fn is_sandbox_on(&self) -> bool {
        self.with_purpose(Purpose::Sandbox).next().is_some_and(FileEdit::is_on_disk)
    }
}

/// A server's name as that of a skill or a file, which may have only lower-case letters, digits and hyphens.
pub(crate) fn plain_name(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
