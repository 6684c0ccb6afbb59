use std::path::Path;

use echolot_proto::{Code, Error, Result};

use super::Change;
use crate::model::Manifest;
use crate::{FORMAT_VERSION, MANIFEST, Parsed, Root, Workspace};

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
    let workspace = Workspace::planned(folder)?;
    if files.is_empty() {
        let (name, value) = FIRST_VARIABLE;
        let manifest = format!("\n[[variables]]\nname = \"{name}\"\nvalue = \"{value}\"\n{ABOUT_SECRETS}");
        files = vec![("requests/_folder.toml".into(), FIRST_FOLDER.into()), (MANIFEST.into(), manifest)];
    }
    if let Some((taken, _)) = files.iter().rev().find(|(file, _)| folder.join(file).symlink_metadata().is_ok()) {
        return Err(Error::new(Code::Conflict, format!("{} exists already.", folder.join(taken).display()))
            .hint("Nothing was written. Name another folder."));
    }
    let mut change = Change::new(&workspace.root);
    for (file, text) in files {
        change.add(&file, None, text);
    }
    change.make_workspace(&workspace);
    #[allow(clippy::disallowed_methods, reason = "only a person makes a workspace")]
    change.apply()?;
    Ok(workspace.root)
}

impl Workspace {
    /// An empty workspace with a new id, of which nothing is on the disk until [`Change::make_workspace`] is applied.
    pub fn planned(folder: &Path) -> Result<Self> {
        let root = Root::planned(folder)?;
        // An earlier attempt may have been killed.
        root.settle()?;
        let mut manifest = Parsed::<Manifest>::default();
        manifest.value.id = Some(uuid::Uuid::new_v4().to_string());
        Ok(Self { root, manifest, environments: Vec::new() })
    }
}

impl Change {
    /// Lets this change make a [planned](Workspace::planned) workspace. `workspace.toml` gets its version, id and name,
    /// and comes last, so that the folder is no workspace until it is whole.
    pub fn make_workspace(&mut self, workspace: &Workspace) {
        let version = format!("echolot = {FORMAT_VERSION}\n");
        let id = workspace.manifest.value.id.as_deref().unwrap_or_default();
        let name = toml_edit::Value::from(workspace.name());
        let head = format!("{version}id = \"{id}\"\nname = {name}\n");
        let planned = self.writes.extract_if(.., |write| write.file == MANIFEST).last();
        let text = planned.map(|write| write.after).unwrap_or_default();
        let rest = text.strip_prefix(version.as_bytes()).unwrap_or(&text);
        self.add(MANIFEST, None, [head.as_bytes(), rest].concat());
        self.makes_workspace = true;
    }
}
