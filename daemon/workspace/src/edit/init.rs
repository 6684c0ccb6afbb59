use std::fs;
use std::path::Path;

use echolot_proto::{Code, Error, Result};

use super::Change;
use crate::{FORMAT_VERSION, MANIFEST, Root};

/// The name and the value of the one variable in an empty workspace.
pub const FIRST_VARIABLE: (&str, &str) = ("baseUrl", "http://localhost:3000");

const ABOUT_SECRETS: &str = r#"
# A secret's value stays out of the files. Give it with `echolot secret set token`, or in ECHOLOT_SECRET_TOKEN.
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

/// Makes a workspace from `files`, or an empty one. Their `workspace.toml` gets its version, id and name here.
pub fn init(folder: &Path, mut files: Vec<(String, String)>) -> Result<Root> {
    if files.is_empty() {
        let (name, value) = FIRST_VARIABLE;
        let manifest = format!("\n[[variables]]\nname = \"{name}\"\nvalue = \"{value}\"\n{ABOUT_SECRETS}");
        files = vec![("requests/_folder.toml".into(), FIRST_FOLDER.into()), (MANIFEST.into(), manifest)];
    }
    if let Some((taken, _)) = files.iter().rev().find(|(file, _)| folder.join(file).symlink_metadata().is_ok()) {
        return Err(Error::new(Code::Conflict, format!("{} exists already.", folder.join(taken).display()))
            .hint("Nothing was written. Name another folder."));
    }
    fs::create_dir_all(folder).map_err(|cause| Error::io(format_args!("make {}", folder.display()), cause))?;
    let root = Root::at(folder)?;
    let name = root.path().file_name().unwrap_or_default().to_string_lossy();
    let name = toml_edit::Value::from(name.trim_end_matches(".echolot"));
    let head = format!("echolot = {FORMAT_VERSION}\nid = \"{}\"\nname = {name}\n", uuid::Uuid::new_v4());
    let mut change = Change::new(&root);
    for (file, text) in files {
        change.add(&file, None, if file == MANIFEST { format!("{head}{text}") } else { text });
    }
    #[allow(clippy::disallowed_methods, reason = "only a person makes a workspace")]
    change.apply()?;
    Ok(root)
}
