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
    let target = super::target(arguments.path, arguments.url)?;
    let schema = ops::requests::fetch_graphql_schema(&context.call, &target, arguments.environment.as_deref()).await?;
    let (mut definitions, wanted) = (schema.definitions(), arguments.types.unwrap_or_default());
    if let Some(unknown) = wanted.iter().find(|wanted| definitions.iter().all(|(name, _)| name != wanted)) {
        let hint = did_you_mean(unknown, definitions.iter().map(|(name, _)| *name));
        return Err(Error::new(Code::NotFound, format!("The schema has no type `{unknown}`."))
            .hint(hint.unwrap_or("Leave `types` out to see which there are.".into())));
    }
    definitions.retain(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name));
    let shown = budget::take_fitting(definitions.iter().map(|(_, text)| text.as_str().into()), budget::CONTENT * 2 / 3);
    let mut result = json!({"types": shown});
    if shown.len() < definitions.len() {
        let names = definitions[shown.len()..].iter().map(|(name, _)| Value::from(*name));
        result["other_types"] = budget::take_fitting(names, budget::CONTENT / 3).into();
        result["cut"] =
            format!("{} of {} types are shown. Name others in `types`.", shown.len(), definitions.len()).into();
    }
    Ok(result)
}
