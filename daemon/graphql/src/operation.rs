//! Tells what a server would run. Whatever two servers could read differently counts as unknown.

use std::collections::{BTreeSet, HashSet};

use apollo_compiler::ast::{Definition, OperationDefinition, OperationType, Selection};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::parser::new_parser;

/// What a GraphQL request asks a server to do.
#[derive(Debug, PartialEq, Eq)]
pub enum OperationIntent {
    /// The request only reads.
    Query,
    /// The request has these mutations and subscriptions, each worded as in "mutation `cancel`".
    Other(BTreeSet<String>),
    /// The request does not parse, or servers could differ in what they run for it.
    Unknown,
}

/// The JSON body of one operation. A repeated key is refused, and so is an unknown one, which could name a stored
/// operation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PostedOperation {
    query: String,
    operation_name: Option<String>,
    #[serde(rename = "variables")]
    _variables: Option<Map<String, Value>>,
    extensions: Option<Map<String, Value>>,
}

impl OperationIntent {
    /// Returns the intent of the operation `name` in a document. Without a name, every operation in it counts.
    pub fn of_document(text: &str, name: Option<&str>) -> Self {
        let Ok(document) = new_parser().parse_ast(text, "query") else { return Self::Unknown };
        let wanted = name.filter(|name| !name.is_empty());
        let mut intents = Vec::new();
        for operation in document.definitions.iter().filter_map(Definition::as_operation_definition) {
            let own_name = operation.name.as_ref().map(|name| name.as_str());
            if wanted.is_none() || own_name == wanted {
                intents.push(Self::of_operation(operation, &document.definitions));
            }
        }
        Self::of_all(intents)
    }

    fn of_operation(operation: &OperationDefinition, definitions: &[Definition]) -> Self {
        let kind = operation.operation_type;
        if kind == OperationType::Query {
            return Self::Query;
        }
        let fields = root_fields(&operation.selection_set, definitions);
        if fields.is_empty() {
            return Self::Unknown;
        }
        Self::Other(fields.iter().map(|field| format!("{kind} `{field}`")).collect())
    }

    /// Returns the intent of a posted JSON body, which has one operation or a batch of them.
    pub fn of_json(body: &str) -> Self {
        let Ok(batch) = parse_batch(body) else { return Self::Unknown };
        Self::of_all(batch.iter().map(Self::of_posted))
    }

    fn of_posted(posted: &PostedOperation) -> Self {
        match &posted.extensions {
            // An extension could name a stored operation, which the server would run instead.
            Some(extensions) if !extensions.is_empty() => Self::Unknown,
            _ => Self::of_document(&posted.query, posted.operation_name.as_deref()),
        }
    }

    /// Returns the intent of several operations together. It is unknown if there is none, or if any one is unknown.
    pub fn of_all(intents: impl IntoIterator<Item = Self>) -> Self {
        intents.into_iter().reduce(Self::combine).unwrap_or(Self::Unknown)
    }

    fn combine(self, other: Self) -> Self {
        match (self, other) {
            (Self::Query, either) | (either, Self::Query) => either,
            (Self::Other(one), Self::Other(other)) => Self::Other(&one | &other),
            _ => Self::Unknown,
        }
    }
}

fn parse_batch(body: &str) -> serde_json::Result<Vec<PostedOperation>> {
    if body.trim_start().starts_with('{') {
        return Ok(vec![serde_json::from_str(body)?]);
    }
    // serde would also take a list of values for a struct, so the items are first checked to be objects.
    serde_json::from_str::<Vec<Map<String, Value>>>(body)?;
    serde_json::from_str(body)
}

/// Returns the top fields of an operation by their own names, whatever aliases and fragments stand around them.
fn root_fields<'a>(selections: &'a [Selection], definitions: &'a [Definition]) -> Vec<&'a str> {
    let mut fields = Vec::new();
    let mut open = Vec::from_iter(selections);
    let mut seen_fragments = HashSet::new();
    while let Some(selection) = open.pop() {
        match selection {
            Selection::Field(field) => fields.push(field.name.as_str()),
            Selection::InlineFragment(fragment) => open.extend(&fragment.selection_set),
            Selection::FragmentSpread(spread) => {
                if !seen_fragments.insert(&spread.fragment_name) {
                    continue;
                }
                for fragment in definitions.iter().filter_map(Definition::as_fragment_definition) {
                    if fragment.name == spread.fragment_name {
                        open.extend(&fragment.selection_set);
                    }
                }
            }
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_servers_could_read_differently_is_unknown() {
        for body in [
            r#"{"query": "{a}", "query": "mutation {b}"}"#,
            r#"{"query": "{a}", "Query": "mutation {b}"}"#,
            r#"{"query": "{a}", "extensions": {"persistedQuery": {}}}"#,
            r#"{"query": "{a}", "operationName": "Other"}"#,
            r#"{"query": "{a} mutation {"}"#,
            r#"[["{a}", null, null, null]]"#,
            "[]",
            &format!(r#"{{"query": "{}"}}"#, "{a".repeat(100_000)),
        ] {
            assert_eq!(OperationIntent::of_json(body), OperationIntent::Unknown, "{body:.80}");
        }
        assert_eq!(
            OperationIntent::of_json(r#"[{"query": "{a}"}, {"query": "{mutation}", "variables": null}]"#),
            OperationIntent::Query
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_comment_alias_or_fragment_hides_a_mutation(gap in "([ \t\r\n]|#[a-z\"{} ]{0,8}[\r\n]){1,4}") {
            let text = "query A { a } mutation B { ...F } fragment F on M { ...F ... { get: drop } }".replace(' ', &gap);
            prop_assert_eq!(OperationIntent::of_document(&text, Some("A")), OperationIntent::Query);
            for name in [None, Some("B")] {
                prop_assert_eq!(OperationIntent::of_document(&text, name), OperationIntent::Other(["mutation `drop`".into()].into()));
            }
        }
    }
}
