//! The tool `update_request`, which edits a saved request.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_workspace::edit::RequestEdit;
use echolot_workspace::template::Syntax;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::{NameValue, Text, pairs};
use crate::tools::request_parts::{Assertion, Auth, Capture, Choice, convert_list};

pub(crate) const DESCRIPTION: &str = "Edits a saved request. What you leave out stays, and a list replaces the old \
    list.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The request to change.
    path: String,
    /// A new name. The path stays.
    name: Option<String>,
    /// A new method.
    method: Option<String>,
    /// A new URL.
    url: Option<String>,
    /// New notes.
    docs: Option<String>,
    /// All of its headers.
    headers: Option<Vec<NameValue>>,
    /// A new body. Empty removes it.
    body: Option<Text>,
    /// The body's.
    syntax: Option<Choice<Syntax>>,
    /// New auth, made of {{variables}}.
    auth: Option<Auth>,
    /// All of its checks.
    assertions: Option<Vec<Assertion>>,
    /// All of its captures.
    captures: Option<Vec<Capture>>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { path, name, method, url, docs, headers, body, syntax, auth, assertions, captures } = arguments;
    let edit = RequestEdit {
        name,
        docs,
        method,
        url,
        headers: headers.map(pairs),
        body: body.map(|text| text.0),
        syntax: syntax.map(|choice| choice.0),
        auth: auth.map(TryInto::try_into).transpose()?,
        assertions: convert_list(assertions),
        captures: convert_list(captures),
    };
    let (saved, written_files) = ops::requests::update_request(&context.ops, &path, edit).await?;
    Ok(json!({"path": saved.path, "written": written_files}))
}
