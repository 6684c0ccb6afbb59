//! Checks a GraphQL request without sending it.

use echolot_graphql::{Problem, Schema, syntax_problems};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::template::Renderer;
use serde_json::{Value, json};

use crate::scope::Scope;
use crate::send::{Draft, graphql};

/// The one in the file that the request names, if it names one.
pub(crate) fn saved_schema(scope: &Scope, draft: &Draft) -> Result<Option<Schema>> {
    let Some(file) = draft.request.graphql.as_ref().and_then(|it| it.schema.as_ref()) else { return Ok(None) };
    let unusable = |message| {
        Error::new(Code::InvalidFile, message).hint("Name a file in specs/, in SDL or as introspection JSON.")
    };
    let text =
        scope.workspace.root.read_text(file).map_err(|cause| unusable(format!("{file} cannot be read: {cause}.")))?;
    Schema::read(&text).map(Some).map_err(|error| unusable(format!("{file}: {}", error.message)))
}

/// What has no value yet, or is secret, is left unchecked.
pub(crate) fn problems(scope: &Scope, draft: &Draft, schema: Option<&Schema>) -> Result<Vec<Problem>> {
    let Some(saved) = &draft.request.graphql else { return Ok(Vec::new()) };
    let mut variables = scope.variables(Some(draft));
    variables.veil_secrets();
    let mut operation = Value::Object(graphql::operation(&draft.request, saved, &mut Renderer::lenient(&variables))?);
    let values = operation.get_mut("variables").map_or(json!({}), Value::take);
    let query = operation["query"].as_str().unwrap_or_default();
    let has_gap = |problem: &Problem| {
        problem.line.and_then(|line| query.lines().nth(line - 1)).is_some_and(|it| it.contains("{{"))
    };
    let syntax = syntax_problems(query);
    Ok(match schema {
        _ if syntax.iter().any(has_gap) => Vec::new(),
        None => syntax,
        Some(schema) => {
            let values = Some(&values).filter(|values| !values.to_string().contains("{{"));
            schema.check(query, operation["operationName"].as_str(), values)
        }
    })
}
