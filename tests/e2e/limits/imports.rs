use std::fs;

use serde_json::{Value, json};

use super::assert_cut;
use crate::support::{Mode, Output, World};

/// Writes a spec with one operation, and runs `command` on it.
fn on_spec(world: &World, command: &[&str], path: &str, operation: Value, components: Value) -> Output {
    let spec = json!({
        "openapi": "3.1.0", "info": {"title": "Wide", "version": "1"}, "servers": [{"url": world.api.url}],
        "paths": {path: {"post": operation}}, "components": components,
    });
    fs::write(world.path().join("api.json"), spec.to_string()).unwrap();
    world.run(&[command, &["api.json"]].concat())
}

fn content(kind: &str, schema: Value) -> Value {
    json!({"description": "Any", "content": {kind: {"schema": schema}}})
}

#[test]
fn an_imported_request_has_500_fields_and_the_start_of_its_description() {
    let world = World::new(Mode::Headless);
    let fields: Value = (0..=500).map(|at| (format!("f{at:03}"), json!({"type": "string"}))).collect();
    let form = content("application/x-www-form-urlencoded", json!({"properties": fields}));
    let operation = json!({"description": "~".repeat(10_001), "requestBody": form});
    on_spec(&world, &["import"], "/a", operation, json!({})).is(0, &[]);
    let request = world.read("requests/wide/post-a.req.toml");
    assert!(request.contains("f499") && !request.contains("f500"));
    assert_cut(request, 10_000);
}

#[test]
fn references_are_followed_up_to_a_number_in_a_row() {
    for (count, is_followed) in [(32, true), (33, false)] {
        let world = World::new(Mode::Headless);
        let to = |at: usize| json!({"$ref": format!("#/components/parameters/p{at}")});
        let mut parameters: Value = (1..count).map(|at| (format!("p{at}"), to(at + 1))).collect();
        parameters[format!("p{count}")] = json!({"name": "far", "in": "query", "required": true});
        on_spec(&world, &["import"], "/a", json!({"parameters": [to(1)]}), json!({"parameters": parameters}))
            .is(0, &[]);
        assert_eq!(world.read("requests/wide/post-a.req.toml").contains("far"), is_followed);
    }
}

#[test]
fn a_made_up_value_is_bounded_in_parts_and_in_depth() {
    let made_up = |schema| {
        let world = World::new(Mode::Headless);
        on_spec(&world, &["import"], "/a", json!({"requestBody": content("application/json", schema)}), json!({}))
            .is(0, &[]);
        world.run(&["send", "wide/post-a", "--examples"]).is(0, &[]);
        world.api.last().body
    };
    let long = made_up(json!({"type": "array", "minItems": 6_000, "items": {"const": "part"}}));
    assert_eq!(long.matches("part").count(), 5_000);
    let deep = (0..25).fold(json!({}), |inner, _| json!({"required": ["a"], "properties": {"a": inner}}));
    assert_eq!(made_up(deep).matches('{').count(), 24);
}

#[test]
fn a_response_is_checked_against_a_bounded_number_of_schemas_and_levels() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let list = json!({"items": {"$ref": "#/components/schemas/S"}});
    let many = |count| json!({"allOf": vec![json!({}); count]});
    for (schema, body, code, told) in [
        (list.clone(), nested(64), 0, "1 passed"),
        (list, nested(66), 1, "nested too deeply"),
        (many(49_990), nested(1), 0, "1 passed"),
        (many(50_000), nested(1), 1, "would take too long"),
        (
            json!({"items": {"type": "null"}}),
            json!(vec![0; 11]).to_string(),
            1,
            "$[9]: value is not of type \"null\"\n",
        ),
    ] {
        let world = World::new(Mode::Headless);
        let operation = json!({
            "parameters": [{"name": "type", "in": "query", "required": true, "example": "application/json"}],
            "requestBody": {"content": {"text/plain": {"example": body}}},
            "responses": {"200": content("application/json", json!({"$ref": "#/components/schemas/S"}))},
        });
        on_spec(&world, &["import"], "/mirror", operation, json!({"schemas": {"S": schema}})).is(0, &[]);
        world.run(&["run", "--folder", "wide", "--examples"]).is(code, &[told]);
    }
}

#[test]
fn lint_lists_a_thousand_findings_of_a_rule() {
    let world = World::new(Mode::Headless);
    let schemas: Value = (0..=1_000).map(|at| (format!("S{at}"), json!({"$ref": "#/nowhere"}))).collect();
    let linted = on_spec(&world, &["spec", "lint"], "/a", json!({}), json!({"schemas": schemas}));
    assert_eq!(linted.is(1, &["lists no more"]).stdout.matches("#/nowhere").count(), 1_000);
}

#[test]
fn the_files_that_a_source_names_are_copied_up_to_a_size_together() {
    let (world, folder) = (World::new(Mode::Headless), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("first.bin"), vec![b'.'; 16_000_000]).unwrap();
    fs::write(folder.path().join("second.bin"), ".").unwrap();
    let source = folder.path().join("upload.sh");
    fs::write(&source, format!("curl -F a=@first.bin -F b=@second.bin {}", world.api.url)).unwrap();
    let imported =
        world.run(&["import", source.to_str().unwrap()]).is(0, &["Copy the file `second.bin`", "up to 16.0 MB"]);
    assert!(!imported.stdout.contains("Copy the file `first.bin`"));
    // The world reads each of its files at its end, to look for secrets.
    fs::remove_dir_all(world.workspace().join("files")).unwrap();
}
