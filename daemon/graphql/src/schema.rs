//! Reads a GraphQL schema, and checks queries against it.

use apollo_compiler::request::coerce_variable_values;
use apollo_compiler::response::JsonValue;
use apollo_compiler::validation::{DiagnosticList, Valid};
use echolot_proto::{Code, Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::introspection;
use crate::parser::new_parser;

const MAX_PROBLEMS: usize = 50;

/// The schema of a GraphQL server.
pub struct GraphqlSchema(Valid<apollo_compiler::Schema>);

/// A mistake in a query or its variables.
#[derive(Debug, Serialize)]
pub struct GraphqlProblem {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl GraphqlSchema {
    /// Reads a schema from the schema language, or from the JSON of an introspection.
    pub fn read(text: &str) -> Result<Self> {
        match serde_json::from_str::<Value>(text) {
            Ok(answer) => Self::from_introspection(&answer),
            Err(_) => Self::from_sdl(text),
        }
    }

    fn from_introspection(answer: &Value) -> Result<Self> {
        let Some(sdl) = introspection::to_sdl(answer) else {
            let why = answer["errors"][0]["message"].as_str().unwrap_or("it has no `__schema`");
            return Err(no_schema(why.trim_end_matches('.')));
        };
        Self::from_sdl(&sdl)
    }

    fn from_sdl(sdl: &str) -> Result<Self> {
        let document =
            new_parser().parse_ast(sdl, "schema").map_err(|invalid| match problems_of(&invalid.errors).first() {
                Some(first) => no_schema(&format!("{} (line {})", first.message, first.line.unwrap_or(1))),
                None => no_schema(""),
            })?;
        // Schemas in use break small rules, and their queries can be checked all the same.
        let schema = document.to_schema().unwrap_or_else(|invalid| invalid.partial);
        if schema.schema_definition.query.is_none() {
            return Err(no_schema("it has no query type"));
        }
        Ok(Self(Valid::assume_valid(schema)))
    }

    /// Returns each type's name and its definition on one line, the root types first.
    pub fn definitions(&self) -> Vec<(&str, String)> {
        let mut definitions = Vec::new();
        for (name, definition) in &self.0.types {
            if !definition.is_built_in() {
                definitions.push((name.as_str(), definition.serialize().no_indent().to_string()));
            }
        }
        let roots: Vec<_> = self.0.schema_definition.iter_root_operations().map(|(_, name)| name.as_str()).collect();
        definitions.sort_by_key(|(name, _)| roots.iter().position(|root| root == name).unwrap_or(usize::MAX));
        definitions
    }

    /// Returns what is wrong with a query. Its `variables` are checked only if they are given as an object.
    pub fn check(&self, query: &str, operation: Option<&str>, variables: Option<&Value>) -> Vec<GraphqlProblem> {
        let parsed = match new_parser().parse_ast(query, "query") {
            Ok(parsed) => parsed,
            Err(invalid) => return problems_of(&invalid.errors),
        };
        let document = match parsed.to_executable_validate(&self.0) {
            Ok(document) => document,
            Err(invalid) => return problems_of(&invalid.errors),
        };
        let variables = variables.map(|variables| JsonValue::from(variables.clone()));
        let error = match (document.operations.get(operation), &variables) {
            (Err(error), _) => Some(error),
            (Ok(operation), Some(JsonValue::Object(values))) => {
                coerce_variable_values(&self.0, operation, values).err()
            }
            (Ok(_), _) => None,
        };
        match error {
            Some(error) => vec![GraphqlProblem { message: error.message().to_string(), line: None }],
            None => Vec::new(),
        }
    }
}

/// Returns the mistakes in a query that can be found without a schema.
pub fn syntax_problems(query: &str) -> Vec<GraphqlProblem> {
    match new_parser().parse_ast(query, "query") {
        Ok(_) => Vec::new(),
        Err(invalid) => problems_of(&invalid.errors),
    }
}

fn problems_of(errors: &DiagnosticList) -> Vec<GraphqlProblem> {
    let mut problems = Vec::new();
    for diagnostic in errors.iter().take(MAX_PROBLEMS) {
        let line = diagnostic.line_column_range().map(|range| range.start.line);
        problems.push(GraphqlProblem { message: diagnostic.error.to_string(), line });
    }
    problems
}

fn no_schema(why: &str) -> Error {
    Error::new(Code::InvalidFile, format!("This is no GraphQL schema: {why}."))
}

#[cfg(test)]
mod tests {
    use apollo_compiler::ExecutableDocument;

    use super::*;

    #[test]
    fn a_schema_comes_back_from_its_own_introspection() {
        let sdl = r#"type Query { "A \"thing\"" find(by: Filter = {ids: [1]}, kind: Kind! = A): [Any!]! old: Day @deprecated(reason: "no") }
            input Filter { ids: [Int!] } enum Kind { A B } union Any = Boat scalar Day
            interface Named { name: String } type Boat implements Named { name: String }"#;
        let GraphqlSchema(schema) = GraphqlSchema::read(sdl).unwrap();
        let document = ExecutableDocument::parse_and_validate(&schema, crate::INTROSPECTION, "query").unwrap();
        let operation = document.operations.get(None).unwrap();
        let no_variables = Valid::assume_valid(Default::default());
        let answer = apollo_compiler::introspection::partial_execute(
            &schema,
            &schema.implementers_map(),
            &document,
            operation,
            &no_variables,
        );
        let fetched = GraphqlSchema::read(&serde_json::to_string(&answer.unwrap()).unwrap()).unwrap();
        assert_eq!(fetched.definitions(), GraphqlSchema(schema).definitions());
    }
}
