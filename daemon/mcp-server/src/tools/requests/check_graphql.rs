//! The tool `check_graphql`, which checks a GraphQL query without sending it.

use echolot_ops as ops;
use echolot_ops::requests::GraphqlCheck;
use echolot_proto::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::tools::arguments::Text;

pub(crate) const DESCRIPTION: &str = "Checks a GraphQL query against its schema, and sends nothing.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Arguments {
    /// A saved GraphQL request.
    path: Option<String>,
    /// Or the query itself.
    query: Option<String>,
    /// Which one, of several.
    operation: Option<String>,
    /// A JSON object.
    graphql_variables: Option<Text>,
    /// Another environment.
    environment: Option<String>,
}

pub(crate) async fn run(context: &ToolContext, arguments: Arguments) -> Result<Value> {
    let Arguments { path, query, operation, graphql_variables, environment } = arguments;
    let check = GraphqlCheck { path, query, operation, variables: graphql_variables.map(|text| text.0), environment };
    let (problems, had_schema) = ops::requests::check_graphql(&context.ops, check).await?;
    let mut result = json!({"ok": problems.is_empty(), "problems": problems});
    if !had_schema {
        result["note"] = "Only the syntax was checked, since no schema is known. Call fetch_graphql_schema.".into();
    }
    Ok(result)
}
