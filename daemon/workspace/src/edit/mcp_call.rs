//! Saves a call to an MCP server as a request.

use echolot_proto::inspect::call::Subject;
use echolot_proto::{Error, Result};
use toml_edit::Value;

use super::change::{Change, refuse_existing};
use super::document::TomlDocument;
use crate::model::Kind;
use crate::saved_request::request_file;
use crate::{Workspace, paths};

/// A call to an MCP server that is to be saved.
pub struct NewMcpCall<'a> {
    pub server: &'a str,
    pub subject: &'a Subject,
    /// A template of a JSON object.
    pub arguments: Option<&'a str>,
    /// Whether the tool declares a schema, which its result is then checked against.
    pub has_output_schema: bool,
}

/// Makes a new `.mcp.toml` request at `path`, with assertions for the checks that a call makes by itself.
pub fn save_call(workspace: &Workspace, path: &str, call: &NewMcpCall) -> Result<Change> {
    let root = &workspace.root;
    let path = workspace.normalize_path(path)?;
    let name = paths::last_name(&path);
    if name.is_empty() {
        return Err(Error::usage("The path to save at is empty.").hint("Give one such as shop/search."));
    }
    for kind in Kind::ALL {
        refuse_existing(root, &request_file(&path, kind))?;
    }

    let mut document = TomlDocument::open(root, &request_file(&path, Kind::Mcp))?;
    document.set(vec![
        ("name", Some(name.into())),
        ("server", Some(call.server.into())),
        (call.subject.key(), Some(call.subject.name().into())),
        ("arguments", call.arguments.map(Value::from)),
    ]);
    let mut assertions = vec![vec![("target", Some("mcp-error".into())), ("expected", Some(false.into()))]];
    if call.has_output_schema {
        assertions.push(vec![("target", Some("mcp-output-schema".into()))]);
    }
    document.replace_list("assertions", &["target"], assertions);

    let mut change = Change::new(root);
    document.add_to(&mut change);
    Ok(change)
}
