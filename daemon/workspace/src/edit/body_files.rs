//! Where a request's new body goes, so that it replaces none that another request sends.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::body_file;
use crate::Workspace;
use crate::model::Kind;
use crate::template::Syntax;

/// It reads every request, but only once a file that is there already has to be judged.
pub struct BodyFiles<'a> {
    workspace: &'a Workspace,
    /// The requests' files, by the files that they name.
    users: OnceCell<HashMap<String, Vec<String>>>,
}

impl<'a> BodyFiles<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self { workspace, users: OnceCell::new() }
    }

    /// For the HTTP request whose file is `stem` and its ending. It gets a number if the usual name is another's.
    pub fn place(&self, stem: &str, syntax: Syntax) -> String {
        let numbered = (2..).map(|number| format!("{stem}.body.{number}.{}", syntax.file_ending()));
        let mut candidates = [body_file(stem, syntax)].into_iter().chain(numbered);
        candidates.find(|file| !self.workspace.root.holds(file) || !self.is_anothers(file, stem)).unwrap_or_default()
    }

    /// Whether a request other than that one names `file`.
    fn is_anothers(&self, file: &str, stem: &str) -> bool {
        let users = self.users.get_or_init(|| {
            let mut users = HashMap::<_, Vec<_>>::new();
            for saved in self.workspace.tree().requests {
                for named in self.workspace.files_named_by(&saved) {
                    users.entry(named).or_default().push(saved.file.clone());
                }
            }
            users
        });
        users.get(file).is_some_and(|users| users.iter().any(|user| Kind::of_file(user) != Some((stem, Kind::Http))))
    }
}
