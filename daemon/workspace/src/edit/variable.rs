//! Sets variables in a file, and says which names a new secret or environment must not take.

use std::collections::BTreeSet;

use echolot_proto::Result;
use echolot_proto::text::literal_template;
use toml_edit::{Item, TableLike};

use super::change::Change;
use super::document::{TomlDocument, is_switched_off};
use crate::model::{Environment, Variable};
use crate::{MANIFEST, Root, Workspace, names};

/// What becomes of a variable.
pub enum VariableAssignment {
    /// The variable gets this template as its value.
    Template(String),
    /// The variable becomes a secret, and loses its value in the file.
    Secret,
    Removed,
}

/// Sets a variable in an environment's file, or in `workspace.toml`. `text` is stored so that it reads back as it is.
pub fn save_variable(root: &Root, environment: Option<&str>, name: &str, text: &str) -> Result<Change> {
    let file = environment.map_or_else(|| MANIFEST.to_owned(), Environment::file_of);
    let mut document = TomlDocument::open(root, &file)?;
    // Saved as a template, `{{apiKey}}` from a server would read a secret.
    document.assign(name, &VariableAssignment::Template(literal_template(text)));

    let mut change = Change::new(root);
    document.add_to(&mut change);
    Ok(change)
}

impl TomlDocument {
    /// Sets or removes the variable `name` in the document's `[[variables]]`. Entries that are switched off stay.
    pub fn assign(&mut self, name: &str, assignment: &VariableAssignment) {
        let name_key = ("name", Some(name.into()));
        let entry = match assignment {
            VariableAssignment::Template(template) => vec![name_key, ("value", Some(template.into()))],
            VariableAssignment::Secret => vec![name_key, ("value", None), ("secret", Some(true.into()))],
            VariableAssignment::Removed => {
                self.retain_entries("variables", |entry| !defines(entry, name));
                return;
            }
        };
        // The last of several entries with one name is the one that counts, so each is set.
        let definitions = self.entries("variables").into_iter().filter(|entry| defines(&**entry, name)).count();
        self.merge_list("variables", &["name"], vec![entry; definitions.max(1)]);
    }
}

/// Whether an entry of `[[variables]]` is switched on and has this name.
fn defines(entry: &dyn TableLike, name: &str) -> bool {
    !is_switched_off(entry) && entry.get("name").and_then(Item::as_str) == Some(name)
}

/// Returns the `ECHOLOT_SECRET_…` form of every name that is declared or captured anywhere in a workspace.
pub fn secret_keys_in_use(workspace: &Workspace) -> BTreeSet<String> {
    let tree = workspace.tree();
    let mut declared = Vec::from_iter(&workspace.manifest.value.variables);
    for environment in &workspace.environments {
        declared.extend(&environment.value.variables);
    }
    for folder in &tree.folders {
        declared.extend(&folder.value.variables);
    }
    let mut captures = Vec::new();
    for saved in &tree.requests {
        declared.extend(&saved.request.value.variables);
        captures.extend(&saved.request.value.captures);
    }
    let declared_names = declared.into_iter().map(|variable| &variable.name);
    let captured_names = captures.into_iter().map(|capture| &capture.variable);
    declared_names.chain(captured_names).map(|name| Variable::secret_key(name, None)).collect()
}

/// Returns the slugs under which a new environment would answer to another's name, or read its `ECHOLOT_SECRET_…`
/// values.
pub fn environment_slugs_in_use(workspace: &Workspace) -> Vec<String> {
    let mut slugs = Vec::new();
    for environment in &workspace.environments {
        for name in [&environment.value.slug, &environment.value.name] {
            let as_in_secret_key = name.replace(|character: char| !character.is_ascii_alphanumeric(), "-");
            slugs.push(names::slug(name));
            slugs.push(names::slug(&as_in_secret_key));
        }
    }
    slugs
}
