//! Values that are made up for a schema fit it, and stay within their limits.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value, json};

use super::{load, to, with_schemas};
use crate::MessageDirection::{Request, Response};
use crate::schema::{unchecked_example, violations};
use crate::{fitting_example, lint, standalone_schema};

#[test]
fn an_example_has_what_belongs_in_its_direction() {
    let properties = json!({
        "id": {"type": "string", "format": "uuid", "readOnly": true},
        "password": {"type": "string", "writeOnly": true, "minLength": 6},
        "code": {"type": "string", "pattern": "^[A-Z]{2}-\\d+$", "minLength": 6},
        "age": {"type": "integer", "example": -1, "minimum": 0},
        "parent": to("A"),
        "children": {"type": "array", "items": to("A")},
    });
    let spec = with_schemas("3.0.3", &json!({"A": {"required": ["id", "password"], "properties": properties}}));
    assert_eq!(
        unchecked_example(&spec, &to("A"), Request),
        json!({"password": "textxx", "code": "AA-111", "age": -1, "children": []})
    );
    let fitting = fitting_example(&spec, &to("A"), [&json!({"id": 7})], Response);
    assert_eq!(
        (fitting["id"].as_str().unwrap().len(), &fitting["age"], fitting.get("password")),
        (36, &json!(1), None)
    );
}

#[test]
fn a_discriminator_names_the_branch() {
    let child = |name: &str| json!({"allOf": [to("Pet"), {"properties": {name: {"type": "boolean"}}}]});
    let pet = json!({
        "oneOf": [to("Cat"), to("Dog")],
        "properties": {"kind": {"type": "string"}},
        "discriminator": {"propertyName": "kind", "mapping": {"hound": "#/components/schemas/Dog"}},
    });
    let spec = with_schemas("3.0.3", &json!({"Pet": pet, "Cat": child("purrs"), "Dog": child("barks")}));
    for (name, expected) in
        [("Pet", json!({"kind": "Cat", "purrs": true})), ("Dog", json!({"kind": "hound", "barks": true}))]
    {
        assert_eq!(unchecked_example(&spec, &to(name), Request), expected);
        assert_eq!(violations(&spec, &to(name), &expected, Request), Ok(vec![]));
    }
}

#[test]
fn schemas_that_multiply_or_never_end_are_cut_off() {
    let level = |n: usize| {
        let properties: Map<_, _> = ["a", "b", "c"].map(|name| (name.to_owned(), to(n + 1))).into_iter().collect();
        (n.to_string(), json!({"required": ["a", "b", "c"], "properties": properties}))
    };
    let doubling =
        |n: usize| (format!("d{n}"), json!({"allOf": [to(format!("d{}", n + 1)), to(format!("d{}", n + 1))]}));
    let chain = |n: usize| (format!("c{n}"), to(format!("c{}", n + 1)));
    let schemas: Map<_, _> = (0..60).map(level).chain((0..60).map(doubling)).chain((0..5_000).map(chain)).collect();
    let spec = with_schemas("3.0.3", &schemas.into());
    for name in ["0", "d0", "c0"] {
        assert!(unchecked_example(&spec, &to(name), Request).to_string().len() < 100_000);
        assert!(standalone_schema(&spec, &to(name), Request).to_string().len() < 20_000);
    }
    assert!(violations(&spec, &to("d0"), &json!(1), Request).is_err());
    assert!(violations(&spec, &to("c0"), &json!(1), Request).is_err());
    let nested = |depth| (0..depth).fold(json!({}), |inner, _| json!({"a": inner}));
    assert_eq!(violations(&spec, &to("0"), &nested(59), Request).unwrap().len(), 10);
    assert!(lint(&spec).iter().any(|finding| finding.rule == "circular-ref"));
}

#[test]
fn xml_follows_the_schema() {
    let spec = load(
        "openapi: 3.0.0\npaths: {/a: {post: {requestBody: {content: {application/xml: {schema: {xml: {name: pet}, properties: {id: {type: integer, xml: {attribute: true}}, tags: {type: array, xml: {wrapped: true}, items: {example: a<b, xml: {name: tag}}}}}}}}}}}",
    );
    let body = spec.operation("POST /a").unwrap().body();
    let xml = body[0].serialize(&spec, &unchecked_example(&spec, &body[0].schema, Request));
    assert_eq!(xml, "<pet id=\"1\"><tags><tag>a&lt;b</tag></tags></pet>\n");
}

fn schema() -> impl Strategy<Value = Value> {
    let formats = prop::sample::select(&["date", "date-time", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"][..]);
    let patterns = prop::sample::select(&[r"^\d{3}-[a-f]+$", "^(a|bc)+$", r"^\w*@[^ ]{2,}", "x?"][..]);
    let leaf = prop_oneof![
        (-50..50, 12..99, 1..6, any::<bool>()).prop_map(|(low, span, step, is_open)| json!({
            "type": "integer", "minimum": low, "maximum": low + span, "multipleOf": step, "exclusiveMinimum": is_open,
        })),
        (-9.0..9.0, 0.001..2.0).prop_map(|(low, span): (f64, f64)| json!({"minimum": low, "maximum": low + span})),
        (0..30, 0..9)
            .prop_map(|(least, more)| json!({"type": "string", "minLength": least, "maxLength": least + more})),
        formats.prop_map(|format| json!({"type": "string", "format": format, "example": 1})),
        (patterns, 0..20).prop_map(|(pattern, least)| json!({"pattern": pattern, "minLength": least})),
        Just(json!({"type": "string", "enum": ["a", "b"], "nullable": true})),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            (inner.clone(), 0..4).prop_map(|(item, least)| json!({"type": "array", "items": item, "minItems": least})),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({"allOf": [
                {"properties": {"a": a, "again": to("A")}}, {"properties": {"b": b}, "required": ["a", "b"]},
            ]})),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({"anyOf": [a, b]})),
            inner.prop_map(|value| json!({"type": "object", "additionalProperties": value, "minProperties": 2})),
        ]
    })
}

/// JSON with the keys of a spec in any order and form.
fn junk() -> impl Strategy<Value = Value> {
    let words = "get parameters name in query path body formData schema type array object items properties required allOf \
                 oneOf $ref #/paths #/paths/~1a/get content */* responses 200 example examples enum servers url security \
                 minimum minItems pattern discriminator requestBody headers";
    let word = || prop::sample::select(words.split_whitespace().collect::<Vec<_>>());
    let leaf = prop_oneof![word().prop_map(Value::from), any::<i64>().prop_map(Value::from), Just(json!(true))];
    leaf.prop_recursive(5, 80, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word(), inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_example_fits_its_schema_and_the_standalone_form(schema in schema()) {
        let spec = with_schemas("3.0.3", &json!({"A": schema}));
        let example = fitting_example(&spec, &to("A"), None, Request);
        prop_assert_eq!(violations(&spec, &to("A"), &example, Request), Ok(vec![]), "{}", example);
        prop_assert!(jsonschema::is_valid(&standalone_schema(&spec, &to("A"), Request), &example));
    }

    #[test]
    fn any_junk_gives_valid_schemas_and_placed_findings(junk in junk(), version in "2\\.0|3\\.0|3\\.1") {
        let operation = json!({"parameters": [junk], "requestBody": junk, "responses": {"200": junk}});
        let spec = load(&json!({"openapi": version, "paths": {"/a": {"get": operation, "put": junk}}}).to_string());
        prop_assert!(lint(&spec).iter().all(|finding| finding.line == 1 && finding.column >= 1));
        prop_assert!(jsonschema::meta::is_valid(&standalone_schema(&spec, &junk, Request)));
        let example = fitting_example(&spec, &junk, None, Request);
        prop_assert!(!violations(&spec, &junk, &example, Request).is_err_and(|reason| reason.contains("not valid")));
    }
}
