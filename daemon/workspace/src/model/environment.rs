//! An environment: a named set of variables, such as those of staging.

use super::Variable;
use crate::Root;
use crate::table::{Parsed, TableReader};

/// A file in `environments/`.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub slug: String,
    pub name: String,
    pub protected: bool,
    pub variables: Vec<Variable>,
}

impl Environment {
    pub(crate) const FOLDER: &str = "environments";

    /// Reads an environment. One whose file is broken counts as protected, since the file may have said so.
    pub(crate) fn load(root: &Root, slug: &str) -> Parsed<Self> {
        let mut parsed = Parsed::read_cached(root, &Self::file_of(slug), Self::read);
        let is_broken = parsed.usable().is_err();
        let environment = &mut parsed.value;
        environment.slug = slug.to_owned();
        environment.protected |= is_broken;
        if environment.name.is_empty() {
            environment.name = slug.to_owned();
        }
        parsed
    }

    fn read(table: &mut TableReader) -> Self {
        let remedy = "Write `protected = true` at the top of the file, before the first table.";
        table.refuse_misspelled("protected", remedy);
        Self {
            slug: String::new(),
            name: table.text("name").unwrap_or_default(),
            protected: table.flag("protected").unwrap_or(false),
            variables: table.list("variables", |entry| {
                entry.refuse_misplaced("protected", remedy);
                Variable::read(entry)
            }),
        }
    }

    /// Returns the file of the environment `slug`, relative to the workspace.
    pub fn file_of(slug: &str) -> String {
        format!("{}/{slug}.toml", Self::FOLDER)
    }
}
