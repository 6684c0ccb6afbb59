//! A folder of requests, and what its requests inherit from it.

use super::spec::read_spec_key;
use super::{Auth, MaskingPaths, Variable};
use crate::Root;
use crate::table::{Parsed, TableReader};

const SCRIPTS: [&str; 2] = ["_folder.pre.js", "_folder.test.js"];

/// A folder under `requests/`, with what its optional `_folder.toml` says.
#[derive(Clone, Debug, Default)]
pub struct Folder {
    /// The folder's path relative to the workspace, such as `requests/orders`.
    pub directory: String,
    pub name: Option<String>,
    pub docs: Option<String>,
    /// The slugs of the requests and folders that run first. The others follow by slug.
    pub order: Vec<String>,
    pub variables: Vec<Variable>,
    pub auth: Auth,
    pub masking: MaskingPaths,
    /// Whether the folder's requests are tools for agents. `None` leaves that to the folder around it.
    pub agent_tools: Option<bool>,
    /// The OpenAPI document that the folder follows, relative to the workspace.
    pub spec: Option<String>,
    /// The URL that the spec was fetched from.
    pub spec_url: Option<String>,
    /// A name makes the folder a collection as Postman has them, with variables of its own, which carry that name.
    pub collection: Option<String>,
    /// The script files that run around every request in the folder.
    pub scripts: Vec<String>,
}

impl Folder {
    pub const FILE: &str = "_folder.toml";

    /// Whether the folder stands for one API: it follows a spec, or is a collection.
    pub fn is_imported(&self) -> bool {
        self.spec.is_some() || self.collection.is_some()
    }

    pub(crate) fn load(root: &Root, directory: &str) -> Parsed<Self> {
        let file = format!("{directory}/{}", Self::FILE);
        let mut parsed =
            if root.holds(&file) { Parsed::read_cached(root, &file, Self::read) } else { Parsed::default() };
        parsed.value.directory = directory.to_owned();
        let scripts = SCRIPTS.iter().map(|script| format!("{directory}/{script}"));
        parsed.value.scripts = scripts.filter(|script| root.holds(script)).collect();
        parsed
    }

    fn read(table: &mut TableReader) -> Self {
        Self {
            name: table.text("name"),
            docs: table.text("docs"),
            order: table.texts("order").unwrap_or_default(),
            variables: table.list("variables", Variable::read),
            auth: Auth::read_from(table),
            masking: MaskingPaths::read(table),
            agent_tools: table.flag("agent-tools"),
            spec: read_spec_key(table),
            spec_url: table.text("spec-url"),
            collection: table.text("collection"),
            ..Self::default()
        }
    }
}
