//! The tool `echolot_invoke`, which calls any capability by its id.

use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calls::ToolContext;
use crate::exit::ToolReply;
use crate::tools::arguments::Object;
use crate::tools::body_query::BodyQuery;
use crate::tools::callee::ToolCallee;

pub(crate) const DESCRIPTION: &str = "Calls a capability, or any other tool, by its id.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// From echolot_search.
    id: String,
    /// Its arguments.
    #[serde(alias = "arguments")]
    input: Option<Object>,
    /// Filters a request's body.
    jq: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let mut callee = ToolCallee::find(context.agent()?, &arguments.id).await?;
    if let Some(filter) = arguments.jq {
        callee = callee.with_query(BodyQuery::Jq(filter))?;
    }
    let inner_context = context.for_inner_call(callee.actions());
    let input = arguments.input.unwrap_or_default().0;
    callee.call(&inner_context, input.into()).await
}
