//! Chooses the file for a request's new body, so that it replaces none that another request sends.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::file_names::files_named_by;
use crate::Workspace;
use crate::model::Kind;
use crate::template::Syntax;

/// Finds free names for body files. It reads every request, but only once a name turns out to exist already.
pub struct BodyFiles<'a> {
    workspace: &'a Workspace,
    /// For each file that a request names, the files of those requests.
    users: OnceCell<HashMap<String, Vec<String>>>,
}

impl<'a> BodyFiles<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self { workspace, users: OnceCell::new() }
    }

    /// Returns the body file for the HTTP request whose own file is `stem` and its ending. The name gets a number if
    /// the usual one is another request's.
    pub fn place(&self, stem: &str, syntax: Syntax) -> String {
        let mut file = body_file(stem, syntax);
        let mut number = 1;
        while self.workspace.root.holds(&file) && self.is_used_by_another(&file, stem) {
            number += 1;
            file = format!("{stem}.body.{number}.{}", syntax.file_ending());
        }
        file
    }

    /// Whether a request other than the one at `stem` names `file`.
    fn is_used_by_another(&self, file: &str, stem: &str) -> bool {
        let users = self.users.get_or_init(|| users_by_file(self.workspace));
        let Some(users) = users.get(file) else { return false };
        users.iter().any(|user| Kind::of_file(user) != Some((stem, Kind::Http)))
    }
}

/// Returns the usual name of the body file of the request `slug`.
pub fn body_file(slug: &str, syntax: Syntax) -> String {
    format!("{slug}.body.{}", syntax.file_ending())
}

fn users_by_file(workspace: &Workspace) -> HashMap<String, Vec<String>> {
    let mut users = HashMap::<_, Vec<_>>::new();
    for saved in workspace.tree().requests {
        for file in files_named_by(&workspace.root, &saved) {
            users.entry(file).or_default().push(saved.file.clone());
        }
    }
    users
}
