use echolot_proto::Result;
use echolot_proto::text::literal_template;

use super::{Change, Document};
use crate::model::Environment;
use crate::{MANIFEST, Root, Workspace, names};

/// What becomes of a variable.
pub enum Assignment {
    Template(String),
    Secret,
    Removed,
}

/// Sets a variable in an environment's file, or in `workspace.toml`. `text` is stored so that it reads back as it is.
pub fn save_variable(root: &Root, environment: Option<&str>, name: &str, text: &str) -> Result<Change> {
    let file = environment.map_or_else(|| MANIFEST.to_owned(), Environment::file_of);
    let (mut change, mut document) = (Change::new(root), Document::open(root, &file)?);
    // Saved as a template, `{{apiKey}}` from a server would read a secret.
    document.assign(name, &Assignment::Template(literal_template(text)));
    document.add_to(&mut change);
    Ok(change)
}

impl Document {
    pub fn assign(&mut self, name: &str, assignment: &Assignment) {
        let keys = match assignment {
            Assignment::Template(template) => vec![("value", Some(template.into()))],
            Assignment::Secret => vec![("value", None), ("secret", Some(true.into()))],
            Assignment::Removed => return self.remove_named("variables", name),
        };
        // The last of several with one name is the one that counts, so each is set.
        let entry = [vec![("name", Some(name.into()))], keys].concat();
        let times = self.count_named("variables", name).max(1);
        self.set_list("variables", &["name"], vec![entry; times], true);
    }
}

impl Workspace {
    /// A new environment under one of these would answer to another's name, or read its `ECHOLOT_SECRET_…` values.
    pub fn environment_slugs_in_use(&self) -> Vec<String> {
        let all = self.environments.iter().flat_map(|it| [&it.value.slug, &it.value.name]);
        let as_key = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        all.flat_map(|name| [names::slug(name), names::slug(&as_key(name))]).collect()
    }
}
