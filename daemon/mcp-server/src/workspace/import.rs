use echolot_ops as ops;
use echolot_proto::import::{ImportSource, Imported, ImportedSecret, Note};
use echolot_proto::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::Text;
use crate::calls::ToolContext;
use crate::requests::without_empty;

pub(crate) const DESCRIPTION: &str = "Adds an OpenAPI document, a Postman collection or environment, or cURL \
    commands, and reports what did not carry over. Scripts, OAuth and credential values are left out. Nothing is \
    overwritten.";

const MAX_PLACES: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// The document, the export or the commands. Give this or file.
    text: Option<Text>,
    /// A file inside the workspace.
    file: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let source = match (arguments.text, arguments.file) {
        (Some(text), None) => ImportSource::Text(text.0),
        (None, Some(file)) => ImportSource::File(file.into()),
        _ => return Err(Error::usage("Give either `text` or `file`.").hint("A file must lie inside the workspace.")),
    };
    let Imported { kind, paths, requests, environments, secrets, notes, .. } =
        ops::import::import_source(&context.call, source).await?;
    let unset = |ImportedSecret { secret, environment }| {
        without_empty(json!({"name": secret.name, "environment": environment, "for": secret.replaces}))
    };
    let hint = (!secrets.is_empty()).then_some("Ask the person to give these values with `echolot secret set`.");
    Ok(without_empty(json!({
        "kind": kind,
        "paths": paths,
        "requests": requests,
        "environments": environments,
        "secrets_without_value": secrets.into_iter().map(unset).collect::<Vec<_>>(),
        "hint": hint,
        "notes": notes.into_iter().map(note).collect::<Vec<_>>(),
    })))
}

pub(crate) fn note(Note { message, mut places }: Note) -> Value {
    let more = places.len().checked_sub(MAX_PLACES).filter(|more| *more > 0);
    places.truncate(MAX_PLACES);
    without_empty(json!({"message": message, "at": places, "and_more": more}))
}
