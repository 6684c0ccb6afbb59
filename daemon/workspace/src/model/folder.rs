use super::{Auth, Variable, spec_file};
use crate::Root;
use crate::table::{Parsed, Table};

const SCRIPTS: [&str; 2] = ["_folder.pre.js", "_folder.test.js"];

/// A folder under `requests/`, with what its optional `_folder.toml` says.
#[derive(Clone, Debug, Default)]
pub struct Folder {
    /// Relative to the workspace, such as `requests/orders`.
    pub directory: String,
    pub name: Option<String>,
    pub docs: Option<String>,
    pub order: Vec<String>,
    pub variables: Vec<Variable>,
    pub auth: Auth,
    /// Whether its requests are tools for agents. `None` leaves that to the folder around it.
    pub agent_tools: Option<bool>,
    /// The OpenAPI document that it follows, from the workspace's folder.
    pub spec: Option<String>,
    /// Where that was fetched from.
    pub spec_url: Option<String>,
    /// Makes it a collection as Postman has them, with variables of its own. This is the name that those carry.
    pub collection: Option<String>,
    /// The script files that run around every request in it.
    pub scripts: Vec<String>,
}

impl Folder {
    pub const FILE: &str = "_folder.toml";

    pub(crate) fn load(root: &Root, directory: &str) -> Parsed<Self> {
        let file = format!("{directory}/{}", Self::FILE);
        let mut parsed = if root.holds(&file) { Parsed::recall(root, &file, Self::read) } else { Parsed::default() };
        parsed.value.directory = directory.to_owned();
        let scripts = SCRIPTS.iter().map(|script| format!("{directory}/{script}"));
        parsed.value.scripts = scripts.filter(|script| root.holds(script)).collect();
        parsed
    }

    fn read(table: &mut Table) -> Self {
        Self {
            name: table.text("name"),
            docs: table.text("docs"),
            order: table.texts("order").unwrap_or_default(),
            variables: table.list("variables", Variable::read),
            auth: Auth::read_from(table),
            agent_tools: table.flag("agent-tools"),
            spec: spec_file(table),
            spec_url: table.text("spec-url"),
            collection: table.text("collection"),
            ..Self::default()
        }
    }
}
