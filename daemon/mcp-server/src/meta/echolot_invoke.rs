use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::Object;
use crate::callee::Callee;
use crate::calls::ToolContext;
use crate::exit::Reply;

pub(crate) const DESCRIPTION: &str = "Calls a capability, or any other tool, by its id.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// From echolot_search.
    id: String,
    /// Its arguments.
    #[serde(alias = "arguments")]
    input: Option<Object>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Reply> {
    let callee = Callee::find(context.agent()?, &arguments.id).await?;
    context.part(callee.actions()).perform(&callee, arguments.input.unwrap_or_default().0.into()).await
}
