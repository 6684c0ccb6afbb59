//! The tool `echolot_describe`, which describes the workspace or a capability, or explains how to write a flow.

use echolot_ops as ops;
use echolot_ops::catalogue::Builtin;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;

use crate::calls::ToolContext;
use crate::exit::ToolReply;
use crate::tools::descriptions;

pub(crate) const DESCRIPTION: &str = "Describes this workspace, one capability, or (id `flows`) how to write a flow.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A capability.
    id: Option<String>,
    /// toon is shorter.
    format: Option<Format>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Toon,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<ToolReply> {
    let described = match arguments.id.as_deref() {
        None => descriptions::workspace(&context.ops, context.agent()?).await?,
        Some("flows") => return Ok(ToolReply::text(include_str!("flows.md").to_owned())),
        Some(id) => descriptions::capability_by_id(&context.ops, context.agent()?, id).await?,
    };
    match arguments.format {
        None | Some(Format::Json) => Ok(described.into()),
        Some(Format::Toon) => {
            let input = Map::from_iter([("payload".to_owned(), described)]);
            let toon = ops::capabilities::transform(&context.ops, Builtin::ToToon, input).await?;
            Ok(ToolReply::text(toon.as_str().unwrap_or_default().to_owned()))
        }
    }
}
