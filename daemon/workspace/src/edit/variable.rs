use echolot_proto::Result;
use echolot_proto::text::literal_template;

use super::Change;
use super::document::Document;
use crate::model::Environment;
use crate::{MANIFEST, Root};

/// Sets a variable in an environment's file, or in `workspace.toml`. `text` is stored so that it reads back as it is.
pub fn save_variable(root: &Root, environment: Option<&str>, name: &str, text: &str) -> Result<Change> {
    let file = environment.map_or_else(|| MANIFEST.to_owned(), Environment::file_of);
    let mut document = Document::open(root, &file)?;
    // Saved as a template, `{{apiKey}}` from a server would read a secret.
    let template = literal_template(text);
    let entry = vec![("name", Some(name.into())), ("value", Some(template.into()))];
    document.set_list("variables", &["name"], vec![entry], true);
    let mut change = Change::new(root);
    document.add_to(&mut change);
    Ok(change)
}
