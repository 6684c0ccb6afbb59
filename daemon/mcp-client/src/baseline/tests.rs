//! Tests how changes to a tool and its schemas are graded.

use Grade::{Breaking, Compatible, Wording};

use super::*;

fn worst(field: &str, old: &Value, new: &Value) -> Option<Grade> {
    let tool = |schema: &Value| json!({"name": "t", field: {"type": "object", "properties": {"p": schema}}});
    compare(&[tool(old)], &[tool(new)]).first().map(|change| change.grade)
}

#[test]
fn narrowing_breaks_an_input_and_widening_breaks_an_output() {
    let wide_then_narrow = [
        (json!({"type": "number"}), json!({"type": "integer"})),
        (json!({}), json!({"type": "string"})),
        (json!({"type": ["string", "null"]}), json!({"type": "string"})),
        (json!({"enum": [1, 2]}), json!({"enum": [1]})),
        (json!({}), json!({"enum": [1]})),
        (json!({"minimum": 0}), json!({"minimum": 1})),
        (json!({}), json!({"maxLength": 5})),
        (json!({}), json!({"pattern": "^a"})),
        (json!({}), json!({"required": ["a"]})),
        (json!({}), json!({"additionalProperties": false})),
        (json!({"items": {}}), json!({"items": {"type": "string"}})),
        (json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), json!({"anyOf": [{"type": "string"}]})),
        (json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), json!({"type": "string"})),
        (json!({"type": "string", "nullable": true}), json!({"type": "string"})),
        (json!({"enum": ["a", "b"]}), json!({"const": "a"})),
        (json!({"minimum": 0}), json!({"exclusiveMinimum": 0})),
    ];
    for (wide, narrow) in &wide_then_narrow {
        assert_eq!(worst("inputSchema", wide, narrow), Some(Breaking), "{narrow}");
        assert_eq!(worst("inputSchema", narrow, wide), Some(Compatible), "{narrow}");
        assert_eq!(worst("outputSchema", wide, narrow), Some(Compatible), "{narrow}");
        assert_eq!(worst("outputSchema", narrow, wide), Some(Breaking), "{narrow}");
    }
}

#[test]
fn order_is_no_change() {
    let old = json!({"enum": [1, 2], "required": ["a", "b"], "anyOf": [{"type": "string"}, {"type": "null"}]});
    let new = json!({"anyOf": [{"type": "null"}, {"type": "string"}], "required": ["b", "a"], "enum": [2, 1]});
    assert_eq!(worst("inputSchema", &old, &new), None);
}

#[test]
fn a_change_behind_a_looping_reference_is_found_once() {
    let tool = |kind: &str| {
        let node = json!({"properties": {"value": {"type": kind}, "next": {"$ref": "#/$defs/node"}}});
        json!({"name": "t", "inputSchema": {"properties": {"first": {"$ref": "#/$defs/node"}}, "$defs": {"node": node}}})
    };
    let changes = compare(&[tool("string")], &[tool("integer")]);
    let found: Vec<_> = changes.iter().map(|change| (change.grade, change.path.as_str())).collect();
    assert_eq!(found, [(Breaking, "$.inputSchema.properties.first.properties.value.type")]);
}

#[test]
fn a_sentence_added_to_a_long_description_is_shown() {
    let tool = |end: &str| json!({"name": "t", "description": format!("{}{end}", "Adds numbers. ".repeat(100))});
    let changes = compare(&[tool("")], &[tool("Also mail them.")]);
    assert_eq!(changes[0].grade, Wording);
    assert!(changes[0].message.ends_with("Also mail them.\""), "{}", changes[0].message);
}

#[test]
fn a_tool_that_stops_being_read_only_breaks() {
    let old = json!({"name": "t", "annotations": {"readOnlyHint": true}});
    assert_eq!(compare(&[old], &[json!({"name": "t"})])[0].grade, Breaking);
}

#[test]
fn another_spelling_is_no_change() {
    let optional = json!({"anyOf": [{"type": "string"}, {"type": "null"}]});
    let same = [(json!({}), json!({"uniqueItems": false})), (json!({"type": ["string", "null"]}), optional)];
    for (one, other) in &same {
        assert_eq!((worst("inputSchema", one, other), worst("inputSchema", other, one)), (None, None), "{other}");
    }
}

#[test]
fn a_new_branch_beside_a_reworded_one_breaks_nothing() {
    let old = json!({"anyOf": [{"type": "string", "description": "A name."}]});
    let new = json!({"anyOf": [{"type": "integer"}, {"type": "string", "description": "The name."}]});
    assert_eq!(worst("inputSchema", &old, &new), Some(Wording));
}

#[test]
fn keywords_beside_a_new_reference_count() {
    let tool = |p: Value| json!({"name": "t", "inputSchema": {"properties": {"p": p}, "$defs": {"A": {"type": "string", "description": "a"}}}});
    let old = [tool(json!({"type": "string", "description": "a"}))];
    assert_eq!(compare(&old, &[tool(json!({"$ref": "#/$defs/A"}))]), []);
    let changes = compare(&old, &[tool(json!({"$ref": "#/$defs/A", "description": "b", "maxLength": 1}))]);
    assert_eq!(changes.iter().map(|change| change.grade).collect::<Vec<_>>(), [Breaking, Wording]);
}
