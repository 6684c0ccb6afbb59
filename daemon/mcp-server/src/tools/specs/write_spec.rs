//! The tool `write_spec`, which saves a spec, or some lines of it.

use echolot_ops as ops;
use echolot_proto::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::Text;

pub(crate) const DESCRIPTION: &str = "Saves an OpenAPI document in YAML or JSON, whole or some lines of it, and \
    returns what lint finds. A text that cannot be parsed is not saved.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A file in specs/, such as shop.yaml.
    name: String,
    /// The whole text, or the new lines.
    content: Text,
    /// The first line to replace, as read_spec numbers them. Leave it out to write the whole file.
    first_line: Option<usize>,
    /// The last line to replace. To insert, give first_line minus 1.
    last_line: Option<usize>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let lines = match (arguments.first_line, arguments.last_line) {
        (None | Some(0), None | Some(0)) => None,
        (Some(first), Some(last)) => Some(first..=last),
        _ => {
            return Err(Error::usage("Give both `first_line` and `last_line`.")
                .hint("Without them, the whole file is written."));
        }
    };
    let (file, lint) = ops::specs::write_spec(&context.ops, &arguments.name, &arguments.content.0, lines).await?;
    Ok(json!({"file": file, "lint": super::describe_lint(lint, context.budget().content / 3)}))
}
