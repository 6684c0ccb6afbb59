//! Requests and responses, as scripts see them.

use echolot_proto::send::Pair;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<Pair>,
    pub body: Option<Body>,
    /// A script has set `auth`. What takes the saved auth's place is among the headers.
    #[serde(default, rename = "replacesAuth")]
    pub replaces_auth: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum Body {
    Raw { raw: String, language: Option<String> },
    Urlencoded { urlencoded: String },
    Formdata { formdata: Vec<FormPart> },
    Graphql { graphql: Graphql },
    File { file: Source },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FormPart {
    pub key: String,
    pub value: String,
    /// The name of its file, if it has one.
    pub src: Option<String>,
    pub content_type: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graphql {
    pub query: String,
    /// JSON, or empty.
    pub variables: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub src: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Response {
    pub code: u16,
    /// Such as `Not Found`.
    pub status: String,
    pub headers: Vec<Pair>,
    /// In milliseconds.
    pub time: u64,
    pub size: u64,
    /// Without it, [`crate::Host::body`] is asked if the script wants it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}
