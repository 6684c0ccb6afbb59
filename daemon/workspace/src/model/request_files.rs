//! Reaches the files that a request names, whose names are relative to its own file.

use std::io;

use crate::{Root, paths};

/// The files around one request.
pub(crate) struct RequestFiles<'a> {
    pub root: &'a Root,
    pub request_file: &'a str,
    /// The body that an edit is about to write. It stands in for the file, so that the edit can be checked first.
    pub unwritten_body: Option<&'a str>,
}

impl RequestFiles<'_> {
    pub fn read_text(&self, name: &str) -> io::Result<String> {
        match self.unwritten_body {
            Some(text) => Ok(text.to_owned()),
            None => self.root.read_text(&self.path(name)),
        }
    }

    /// Returns the path of a named file, relative to the workspace.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{}", paths::parent(self.request_file), name.replace('\\', "/"))
    }
}
