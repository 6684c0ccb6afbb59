//! What a saved request stands for, so that another way to do the same is known as that request.

use std::collections::BTreeSet;
use std::fmt;

use echolot_graphql::OperationIntent;
use echolot_proto::approvals::ValuePlace;
use echolot_request::{Draft, HttpIntent, McpRequest, SentValue, UrlPattern};
use serde::{Deserialize, Serialize};
use url::Url;

/// The operation of the saved request at `path`, in the form that a record keeps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SavedOperation {
    pub path: String,
    form: OperationForm,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum OperationForm {
    Http {
        method: String,
        url: UrlPattern,
    },
    /// The fields of a GraphQL mutation, at whichever address.
    Graphql(BTreeSet<String>),
    /// The id of an MCP server's tool.
    Tool(String),
}

/// A real HTTP request, as far as it tells which operation that is.
pub struct RealRequest<'a> {
    pub url: &'a Url,
    pub steps: Vec<String>,
    pub intents: &'a [HttpIntent],
    /// How many parts of the URL its own operation writes out, if a spec has given it one. Of two operations in a spec,
    /// the one with more of those is meant.
    pub imported_parts: Option<usize>,
}

/// The id by which rules name an MCP call.
pub fn tool_id(mcp: &McpRequest) -> String {
    format!("{}.{}", mcp.server, mcp.call.subject.name())
}

impl SavedOperation {
    /// The operation of a saved request, unless nothing tells it from all others.
    pub fn of(draft: &Draft) -> Option<Self> {
        let request = &draft.request;
        let form = if let Some(mcp) = draft.mcp() {
            request.mcp.as_ref().filter(|_| draft.source().starts_with("requests/"))?;
            OperationForm::Tool(format!("{}.{}", mcp.server.slug, mcp.subject.name()))
        } else if let Some(graphql) = &request.graphql {
            let intent = OperationIntent::of_document(&graphql.query, graphql.operation.as_deref());
            let OperationIntent::Other(fields) = intent else { return None };
            OperationForm::Graphql(fields.into_iter().collect())
        } else {
            let url = Some(UrlPattern::of(draft)).filter(|url| url.written_parts() > 0)?;
            OperationForm::Http { method: request.method.clone(), url }
        };
        Some(Self { path: draft.path.clone()?, form })
    }

    pub fn is_tool(&self, id: &str) -> bool {
        matches!(&self.form, OperationForm::Tool(own) if own == id)
    }

    /// The values in a request's path, if that request does what this operation does.
    pub fn path_values_in(&self, real: &RealRequest) -> Option<Vec<SentValue>> {
        match &self.form {
            OperationForm::Http { method, url } => {
                let has_method = |intent: &HttpIntent| matches!(intent, HttpIntent::Method(asked) if asked == method);
                if !real.intents.iter().any(has_method)
                    || real.imported_parts.is_some_and(|parts| parts > url.written_parts())
                {
                    return None;
                }
                let fit = url.fit(&real.steps, None).filter(|_| url.fits_query(real.url))?;
                Some(
                    fit.values
                        .into_iter()
                        .map(|(name, text)| SentValue::plain(ValuePlace::Path, &name, text.into()))
                        .collect(),
                )
            }
            OperationForm::Graphql(fields) => {
                let has_field =
                    |intent: &HttpIntent| matches!(intent, HttpIntent::GraphqlChange(field) if fields.contains(field));
                real.intents.iter().any(has_field).then(Vec::new)
            }
            OperationForm::Tool(_) => None,
        }
    }
}

impl fmt::Display for SavedOperation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.form {
            OperationForm::Http { method, url } => write!(formatter, "{method} {url}"),
            OperationForm::Graphql(fields) => {
                write!(formatter, "the {}", Vec::from_iter(fields.iter().cloned()).join(", "))
            }
            OperationForm::Tool(id) => write!(formatter, "the tool `{id}`"),
        }
    }
}
