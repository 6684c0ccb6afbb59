use echolot_ops as ops;
use echolot_ops::catalogue::Builtin;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;

use crate::calls::ToolContext;
use crate::exit::Reply;
use crate::resources;

pub(crate) const DESCRIPTION: &str = "Describes this workspace, one capability, or (id `flows`) how to write a flow.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Toon,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A capability.
    id: Option<String>,
    /// toon is shorter.
    format: Option<Format>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Reply> {
    let described = match arguments.id.as_deref() {
        None => resources::environment(&context.call, context.agent()?).await?,
        Some("flows") => return Ok(Reply::text(include_str!("flows.md").to_owned())),
        Some(id) => resources::capability(&context.call, context.agent()?, id).await?,
    };
    if !matches!(arguments.format, Some(Format::Toon)) {
        return Ok(described.into());
    }
    let toon = ops::capabilities::transform(
        &context.call,
        Builtin::ToToon,
        Map::from_iter([("payload".to_owned(), described)]),
    )
    .await?;
    Ok(Reply::text(toon.as_str().unwrap_or_default().to_owned()))
}
