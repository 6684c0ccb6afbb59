//! The tool `create_request`, which saves a new request.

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

pub(crate) const DESCRIPTION: &str = "Saves a new request, and sends nothing. Texts may hold {{variables}}, and \
    credentials must be such.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// Made if needed.
    folder: Option<String>,
    /// Gives the path.
    name: String,
    /// Its kind.
    kind: Option<Kind>,
    /// Default GET.
    method: Option<String>,
    /// Such as {{baseUrl}}/orders/{{id}}.
    url: String,
    /// What the request is for.
    docs: Option<String>,
    /// Request headers.
    headers: Option<Vec<NameValue>>,
    /// The body's text.
    body: Option<Text>,
    /// The body's. Default: guessed.
    syntax: Option<Choice<Syntax>>,
    /// Default: inherited.
    auth: Option<Auth>,
    /// Checks on each response.
    assertions: Option<Vec<Assertion>>,
    /// Variables to set from each response.
    captures: Option<Vec<Capture>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Http,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    // Only HTTP requests can be created. This pattern stops compiling when `Kind` gets another case.
    let (None | Some(Kind::Http)) = arguments.kind;
    let edit = RequestEdit {
        name: Some(arguments.name),
        docs: arguments.docs,
        method: arguments.method,
        url: Some(arguments.url),
        headers: arguments.headers.map(pairs),
        body: arguments.body.map(|text| text.0),
        syntax: arguments.syntax.map(|choice| choice.0),
        auth: arguments.auth.map(TryInto::try_into).transpose()?,
        assertions: convert_list(arguments.assertions),
        captures: convert_list(arguments.captures),
    };
    let folder = arguments.folder.unwrap_or_default();
    let (saved, written_files) = ops::requests::create_request(&context.ops, &folder, edit).await?;
    Ok(json!({"path": saved.path, "written": written_files}))
}
