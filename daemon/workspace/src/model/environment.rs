use super::Variable;
use crate::Root;
use crate::table::{Parsed, Table};

/// A file in `environments/`.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub slug: String,
    pub name: String,
    pub protected: bool,
    pub variables: Vec<Variable>,
}

impl Environment {
    pub(crate) fn load(root: &Root, slug: &str) -> Parsed<Self> {
        let mut parsed = Parsed::recall(root, &Self::file_of(slug), Self::read);
        let is_broken = parsed.usable().is_err();
        let environment = &mut parsed.value;
        environment.slug = slug.to_owned();
        environment.protected |= is_broken;
        if environment.name.is_empty() {
            environment.name = slug.to_owned();
        }
        parsed
    }

    fn read(table: &mut Table) -> Self {
        let remedy = "Write `protected = true` at the top of the file, before the first table.";
        table.refuse_stray("protected", true, remedy);
        Self {
            slug: String::new(),
            name: table.text("name").unwrap_or_default(),
            protected: table.flag("protected").unwrap_or(false),
            variables: table.list("variables", |entry| {
                entry.refuse_stray("protected", false, remedy);
                Variable::read(entry)
            }),
        }
    }

    pub fn file_of(slug: &str) -> String {
        format!("environments/{slug}.toml")
    }
}
