use echolot_engine::{RequestEdit, Syntax};
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::parts::{self, Assertion, Auth, Capture, Choice};
use crate::arguments::{NameValue, Text, pairs};
use crate::calls::Context;

pub(crate) const DESCRIPTION: &str = "Saves a new request as a file in the workspace and returns its path. Nothing \
    is sent. Credentials must be {{variables}}. A person may have to approve the write.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The folder, such as orders. It is made if needed. Default: the top.
    folder: Option<String>,
    /// A short name. The path is made from it.
    name: String,
    /// The kind of request.
    kind: Option<Kind>,
    /// Default GET.
    method: Option<String>,
    /// Such as {{baseUrl}}/orders/{{id}}.
    url: String,
    /// What the request is for.
    docs: Option<String>,
    /// Request headers.
    headers: Option<Vec<NameValue>>,
    /// The body's text. May hold {{variables}}.
    body: Option<Text>,
    /// The body's syntax. Default: by its Content-Type header or its look.
    syntax: Option<Choice<Syntax>>,
    /// Leave it out to inherit the folder's or workspace's auth.
    auth: Option<Auth>,
    /// Checks on each response.
    assertions: Option<Vec<Assertion>>,
    /// Values to keep from the response, as variables for later requests.
    captures: Option<Vec<Capture>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Http,
}

pub(crate) async fn run(context: &Context, arguments: Arguments) -> Result<Value> {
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
        assertions: parts::converted(arguments.assertions),
        captures: parts::converted(arguments.captures),
    };
    context.call.create_request(&arguments.folder.unwrap_or_default(), edit).await.map(parts::written)
}
