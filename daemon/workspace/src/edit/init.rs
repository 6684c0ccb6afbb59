//! Makes a new workspace.

use std::path::Path;

use echolot_proto::{Code, Error, Result};

use super::change::Change;
use crate::{MANIFEST, Root, Workspace};

/// The name and the value of the one variable in an empty workspace.
pub const FIRST_VARIABLE: (&str, &str) = ("baseUrl", "http://localhost:3000");

const ABOUT_SECRETS: &str = r#"
# A secret's value stays out of the files. Give it with `echolot secret set token`.
#
# [[variables]]
# name = "token"
# secret = true
#
# [auth]
# type = "bearer"
# token = "{{token}}"
"#;

const FIRST_FOLDER: &str = r#"echolot = 1

# Each request is a file in this folder or below it, such as health.req.toml:
#
#   name = "Health"
#   url = "{{baseUrl}}/health"
"#;

/// Makes a workspace from `files`, each a path with its text, or an empty one if there are none. Their `workspace.toml`
/// gets its version, id and name here.
pub fn init(folder: &Path, mut files: Vec<(String, String)>) -> Result<Root> {
    let workspace = Workspace::planned(folder)?;
    if files.is_empty() {
        let (name, value) = FIRST_VARIABLE;
        let manifest = format!("\n[[variables]]\nname = \"{name}\"\nvalue = \"{value}\"\n{ABOUT_SECRETS}");
        files = vec![("requests/_folder.toml".into(), FIRST_FOLDER.into()), (MANIFEST.into(), manifest)];
    }
    let mut paths = files.iter().rev().map(|(file, _)| folder.join(file));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::new(Code::Conflict, format!("{} exists already.", taken.display()))
            .hint("Nothing was written. Name another folder."));
    }
    let mut change = Change::new(&workspace.root);
    for (file, text) in files {
        change.add_write(&file, None, text);
    }
    change.make_workspace(&workspace);
    #[allow(clippy::disallowed_methods, reason = "only a person makes a workspace")]
    change.apply()?;
    Ok(workspace.root)
}
