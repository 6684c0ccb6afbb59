use apollo_compiler::request::coerce_variable_values;
use apollo_compiler::response::JsonValue;
use apollo_compiler::validation::{DiagnosticList, Valid};
use echolot_proto::{Code, Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::{introspection, parser};

const MAX_PROBLEMS: usize = 50;

pub struct Schema(Valid<apollo_compiler::Schema>);

#[derive(Debug, Serialize)]
pub struct Problem {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Schema {
    /// Takes the schema language, or the JSON of an introspection.
    pub fn read(text: &str) -> Result<Self> {
        let unreadable = |why: &str| Error::new(Code::InvalidFile, format!("This is no GraphQL schema: {why}."));
        let converted = match serde_json::from_str::<Value>(text) {
            Ok(answer) => Some(introspection::to_sdl(&answer).ok_or_else(|| {
                unreadable(
                    answer["errors"][0]["message"].as_str().unwrap_or("it has no `__schema`").trim_end_matches('.'),
                )
            })?),
            Err(_) => None,
        };
        let document = parser().parse_ast(converted.as_deref().unwrap_or(text), "schema").map_err(|invalid| {
            let first = problems(&invalid.errors).into_iter().next();
            unreadable(&first.map(|it| format!("{} (line {})", it.message, it.line.unwrap_or(1))).unwrap_or_default())
        })?;
        // Schemas in use break small rules, and their queries can be checked all the same.
        let schema = document.to_schema().unwrap_or_else(|invalid| invalid.partial);
        if schema.schema_definition.query.is_none() {
            return Err(unreadable("it has no query type"));
        }
        Ok(Self(Valid::assume_valid(schema)))
    }

    /// Each type's name and its definition on one line, the root types first.
    pub fn definitions(&self) -> Vec<(&str, String)> {
        let roots: Vec<_> = self.0.schema_definition.iter_root_operations().map(|(_, name)| name.as_str()).collect();
        let own = self.0.types.iter().filter(|(_, definition)| !definition.is_built_in());
        let mut all: Vec<_> = own.map(|(name, it)| (name.as_str(), it.serialize().no_indent().to_string())).collect();
        all.sort_by_key(|(name, _)| roots.iter().position(|root| root == name).unwrap_or(usize::MAX));
        all
    }

    /// `variables` are checked only if they are given.
    pub fn check(&self, query: &str, operation: Option<&str>, variables: Option<&Value>) -> Vec<Problem> {
        let parsed = parser().parse_ast(query, "query").map_err(|invalid| invalid.errors);
        let document = match parsed.and_then(|it| it.to_executable_validate(&self.0).map_err(|invalid| invalid.errors))
        {
            Ok(document) => document,
            Err(errors) => return problems(&errors),
        };
        let outcome = document.operations.get(operation).and_then(|operation| {
            let values = variables.and_then(|values| JsonValue::from(values.clone()).as_object().cloned());
            values.map_or(Ok(()), |values| coerce_variable_values(&self.0, operation, &values).map(drop))
        });
        outcome.err().map(|error| Problem { message: error.message().to_string(), line: None }).into_iter().collect()
    }
}

/// What can be found without a schema.
pub fn syntax_problems(query: &str) -> Vec<Problem> {
    parser().parse_ast(query, "query").err().map(|invalid| problems(&invalid.errors)).unwrap_or_default()
}

fn problems(errors: &DiagnosticList) -> Vec<Problem> {
    let found = errors.iter().take(MAX_PROBLEMS);
    found
        .map(|it| Problem { message: it.error.to_string(), line: it.line_column_range().map(|at| at.start.line) })
        .collect()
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
        let Schema(schema) = Schema::read(sdl).unwrap();
        let document = ExecutableDocument::parse_and_validate(&schema, crate::INTROSPECTION, "query").unwrap();
        let (operation, none) = (document.operations.get(None).unwrap(), Valid::assume_valid(Default::default()));
        let answer = apollo_compiler::introspection::partial_execute(
            &schema,
            &schema.implementers_map(),
            &document,
            operation,
            &none,
        );
        let fetched = Schema::read(&serde_json::to_string(&answer.unwrap()).unwrap()).unwrap();
        assert_eq!(fetched.definitions(), Schema(schema).definitions());
    }
}
