//! Requests and responses, as scripts see them.

use echolot_proto::send::Pair;
use serde::{Deserialize, Serialize};

/// A request that a script can change, or that it sends itself. Its texts may still hold `{{variables}}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<Pair>,
    pub body: Option<ScriptBody>,
    /// Whether a script has set `auth`. What takes the saved auth's place is among the headers.
    #[serde(default, rename = "replacesAuth")]
    pub replaces_auth: bool,
}

/// A request's body, in one of Postman's modes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum ScriptBody {
    Raw { raw: String, language: Option<String> },
    Urlencoded { urlencoded: String },
    Formdata { formdata: Vec<ScriptFormPart> },
    Graphql { graphql: ScriptGraphqlBody },
    File { file: ScriptBodyFile },
}

/// One part of a multipart form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScriptFormPart {
    pub key: String,
    pub value: String,
    /// The name of the part's file, if it has one.
    pub src: Option<String>,
    pub content_type: Option<String>,
}

/// A GraphQL query with its variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptGraphqlBody {
    pub query: String,
    /// The variables as JSON, or an empty text.
    pub variables: String,
}

/// The file that a body is read from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptBodyFile {
    pub src: String,
}

/// The response that a test script runs for, or the answer to a script's own request.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ScriptResponse {
    pub code: u16,
    /// The reason phrase, such as `Not Found`.
    pub status: String,
    pub headers: Vec<Pair>,
    /// How long the exchange took, in milliseconds.
    pub time: u64,
    pub size: u64,
    /// The body as text. Without it, [`crate::ScriptHost::body`] is asked if the script wants the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}
