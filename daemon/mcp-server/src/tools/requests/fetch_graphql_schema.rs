//! The tool `fetch_graphql_schema`, which fetches a GraphQL server's schema and shows its types.

use echolot_ops as ops;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::names::did_you_mean;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::budget;
use crate::calls::ToolContext;

pub(crate) const DESCRIPTION: &str = "Fetches a GraphQL server's schema, as SDL and for check_graphql.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A saved request to it.
    path: Option<String>,
    /// Or its URL.
    url: Option<String>,
    /// Only these types.
    types: Option<Vec<String>>,
    /// Another environment.
    environment: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let target = super::send_target(arguments.path, arguments.url)?;
    let schema = ops::requests::fetch_graphql_schema(&context.ops, &target, arguments.environment.as_deref()).await?;
    let mut definitions = schema.definitions();
    let wanted_types = arguments.types.unwrap_or_default();
    if !wanted_types.is_empty() {
        ensure_types_exist(&wanted_types, &definitions)?;
        definitions.retain(|(name, _)| wanted_types.iter().any(|wanted| wanted == name));
    }

    // Two thirds of the room are for definitions, and the rest for the names of the types that do not fit.
    let texts = definitions.iter().map(|(_, text)| Value::from(text.as_str()));
    let shown = budget::take_fitting(texts, context.budget().content * 2 / 3);
    let mut result = json!({"types": shown});
    if shown.len() < definitions.len() {
        let other_names = definitions[shown.len()..].iter().map(|(name, _)| Value::from(*name));
        result["other_types"] = budget::take_fitting(other_names, context.budget().content / 3).into();
        result["cut"] =
            format!("{} of {} types are shown. Name others in `types`.", shown.len(), definitions.len()).into();
    }
    Ok(result)
}

/// Fails for the first of `wanted_types` that is not among `definitions`, which are each a name and its SDL.
fn ensure_types_exist(wanted_types: &[String], definitions: &[(&str, String)]) -> Result<()> {
    let names: Vec<&str> = definitions.iter().map(|(name, _)| *name).collect();
    let Some(unknown) = wanted_types.iter().find(|wanted| !names.contains(&wanted.as_str())) else {
        return Ok(());
    };
    let hint = did_you_mean(unknown, names).unwrap_or("Leave `types` out to see which there are.".into());
    Err(Error::new(Code::NotFound, format!("The schema has no type `{unknown}`.")).hint(hint))
}
