//! What a server would run. Whatever two servers could read differently counts as unknown.

use std::collections::{BTreeSet, HashSet};

use apollo_compiler::ast::{Definition, OperationType, Selection};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, PartialEq, Eq)]
pub enum Intent {
    Query,
    /// Mutations and subscriptions, each as in "mutation `cancel`".
    Other(BTreeSet<String>),
    Unknown,
}

/// A repeated key fails, and so does another one, which could name a stored operation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Posted {
    query: String,
    operation_name: Option<String>,
    #[serde(rename = "variables")]
    _variables: Option<Map<String, Value>>,
    extensions: Option<Map<String, Value>>,
}

impl Intent {
    /// Without a name, every operation in the document counts.
    pub fn of_document(text: &str, name: Option<&str>) -> Self {
        let Ok(document) = crate::parser().parse_ast(text, "query") else { return Self::Unknown };
        let name = name.filter(|name| !name.is_empty());
        let operations = document.definitions.iter().filter_map(Definition::as_operation_definition);
        let chosen = operations.filter(|it| name.is_none() || it.name.as_ref().map(|it| it.as_str()) == name);
        Self::of_all(chosen.map(|operation| {
            if operation.operation_type == OperationType::Query {
                return Self::Query;
            }
            let fields = root_fields(&operation.selection_set, &document.definitions);
            let named: BTreeSet<_> = fields.iter().map(|it| format!("{} `{it}`", operation.operation_type)).collect();
            if named.is_empty() { Self::Unknown } else { Self::Other(named) }
        }))
    }

    /// Of one operation or a batch, as GraphQL is posted.
    pub fn of_json(body: &str) -> Self {
        let batch = match body.trim_start().as_bytes() {
            [b'{', ..] => serde_json::from_str::<Posted>(body).map(|one| vec![one]).ok(),
            // serde would also take a list of values for a struct.
            _ => serde_json::from_str::<Vec<Map<_, _>>>(body).and_then(|_| serde_json::from_str(body)).ok(),
        };
        Self::of_all(batch.into_iter().flatten().map(|posted| match posted.extensions {
            Some(extensions) if !extensions.is_empty() => Self::Unknown,
            _ => Self::of_document(&posted.query, posted.operation_name.as_deref()),
        }))
    }

    pub fn of_all(intents: impl IntoIterator<Item = Self>) -> Self {
        let both = |one, other| match (one, other) {
            (Self::Query, either) | (either, Self::Query) => either,
            (Self::Other(one), Self::Other(other)) => Self::Other(&one | &other),
            _ => Self::Unknown,
        };
        intents.into_iter().reduce(both).unwrap_or(Self::Unknown)
    }
}

/// By their own names, whatever aliases and fragments stand around them.
fn root_fields<'a>(selections: &'a [Selection], definitions: &'a [Definition]) -> Vec<&'a str> {
    let (mut open, mut spread, mut fields) = (Vec::from_iter(selections), HashSet::new(), Vec::new());
    while let Some(selection) = open.pop() {
        match selection {
            Selection::Field(field) => fields.push(field.name.as_str()),
            Selection::InlineFragment(fragment) => open.extend(&fragment.selection_set),
            Selection::FragmentSpread(used) if spread.insert(&used.fragment_name) => {
                let fragments = definitions.iter().filter_map(Definition::as_fragment_definition);
                open.extend(fragments.filter(|it| it.name == used.fragment_name).flat_map(|it| &it.selection_set));
            }
            Selection::FragmentSpread(_) => {}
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
            assert_eq!(Intent::of_json(body), Intent::Unknown, "{body:.80}");
        }
        assert_eq!(Intent::of_json(r#"[{"query": "{a}"}, {"query": "{mutation}", "variables": null}]"#), Intent::Query);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_comment_alias_or_fragment_hides_a_mutation(gap in "([ \t\r\n]|#[a-z\"{} ]{0,8}[\r\n]){1,4}") {
            let text = "query A { a } mutation B { ...F } fragment F on M { ...F ... { get: drop } }".replace(' ', &gap);
            prop_assert_eq!(Intent::of_document(&text, Some("A")), Intent::Query);
            for name in [None, Some("B")] {
                prop_assert_eq!(Intent::of_document(&text, name), Intent::Other(["mutation `drop`".into()].into()));
            }
        }
    }
}
