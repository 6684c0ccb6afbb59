//! The tool `import`, which adds requests from a spec, a Postman export or cURL commands.

use echolot_ops as ops;
use echolot_proto::import::{ImportSource, Imported, ImportedSecret};
use echolot_proto::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::Text;
use crate::tools::output::{describe_import_notes, without_empty};

pub(crate) const DESCRIPTION: &str = "Adds an OpenAPI document, a Postman collection or environment, or cURL \
    commands, and reports what did not carry over. Scripts, OAuth and credential values are left out. Nothing is \
    overwritten.";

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
        ops::import::import_source(&context.ops, source).await?;
    let hint = (!secrets.is_empty()).then_some("Ask the person to give these values with `echolot secret set`.");
    Ok(without_empty(json!({
        "kind": kind,
        "paths": paths,
        "requests": requests,
        "environments": environments,
        "secrets_without_value": secrets.into_iter().map(describe_secret).collect::<Vec<_>>(),
        "hint": hint,
        "notes": describe_import_notes(notes),
    })))
}

/// A secret that the import has put in a credential's place, and that has no value yet.
fn describe_secret(imported: ImportedSecret) -> Value {
    let ImportedSecret { secret, environment } = imported;
    without_empty(json!({"name": secret.name, "environment": environment, "for": secret.replaces}))
}
