//! The tool `apply_spec_changes`, which brings a folder in step with the spec that it follows.

use echolot_ops as ops;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Adds, updates and removes a linked folder's requests after its spec has \
    changed. What a person edited is kept. Removing needs approval.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A folder that follows a spec.
    folder: String,
    /// Only show the differences.
    dry_run: Option<bool>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let apply = arguments.dry_run != Some(true);
    let comparison = ops::specs::apply_spec_changes(&context.ops, &arguments.folder, apply).await?;
    Ok(super::describe_comparison(comparison, context.budget().content))
}
