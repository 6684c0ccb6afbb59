//! The tool `delete_history`, which erases past exchanges.

use echolot_ops as ops;
use echolot_proto::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Erases some exchanges, or all, from this workspace's history for good. Needs \
    approval.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The exchanges to erase. Give this or all.
    handles: Option<Vec<String>>,
    /// Erases every exchange.
    all: Option<bool>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let handles = arguments.handles.filter(|handles| !handles.is_empty());
    let deletes_all = arguments.all == Some(true);
    if handles.is_some() == deletes_all {
        return Err(Error::usage("Give either `handles` or `all`.").hint("list_history shows the handles."));
    }
    let deleted = ops::history::delete_history(&context.ops, handles).await?;
    Ok(json!({"deleted": deleted}))
}
