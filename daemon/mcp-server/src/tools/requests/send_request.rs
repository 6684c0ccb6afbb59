//! The tool `send_request`, which sends one saved or ad hoc request.

use echolot_ops as ops;
use echolot_ops::Overrides;
use echolot_ops::requests::SendOrder;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::calls::ToolContext;
use crate::tools::arguments::{NameValue, Text, pairs};
use crate::tools::exchange_result::describe_exchange;

pub(crate) const DESCRIPTION: &str = "Sends one request, saved (path) or ad hoc (url), with {{variables}} and auth \
    filled in. Returns the status, checks, body and a handle. It may wait for a person's approval.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A saved request.
    path: Option<String>,
    /// Or a URL, such as {{baseUrl}}/health.
    url: Option<String>,
    /// Overrides the method.
    method: Option<String>,
    /// Headers to add or replace.
    headers: Option<Vec<NameValue>>,
    /// Replaces the body, or GraphQL variables.
    body: Option<Text>,
    /// For this send only.
    variables: Option<Vec<NameValue>>,
    /// Another environment.
    environment: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let target = super::send_target(arguments.path, arguments.url)?;
    let overrides = Overrides {
        method: arguments.method,
        headers: pairs(arguments.headers.unwrap_or_default()),
        body: arguments.body.map(|text| text.0).filter(|text| !text.is_empty()),
    };
    let variables = pairs(arguments.variables.unwrap_or_default());
    let order = SendOrder { target, overrides, variables, environment: arguments.environment };
    let (exchange, body) = ops::requests::send_request(&context.ops, order).await?;
    describe_exchange(exchange, &body)
}
