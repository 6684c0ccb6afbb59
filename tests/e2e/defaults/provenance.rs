//! An example stays one until a person means it, whatever happens to its spelling, its place or its lock.

use std::fs;

use serde_json::json;

use crate::support::{Mode, World, assert_has};

const LOCK: &str = "requests/tracker/_spec.lock";
const SPEC: &str = "specs/tracker.yaml";
const BODY: &str = "requests/tracker/create.body.json";
const REMOVE: &str = "requests/tracker/remove.req.toml";

impl World {
    fn substitute(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert_has(&text, &[old]);
        self.write(file, text.replace(old, new));
    }

    /// Moves a file or a folder. Both paths are under `requests/`.
    fn relocate(&self, from: &str, to: &str) {
        let requests = self.workspace().join("requests");
        fs::create_dir_all(requests.join(to).parent().unwrap()).unwrap();
        fs::rename(requests.join(from), requests.join(to)).unwrap();
    }

    fn move_requests_to(&self, folder: &str) {
        for file in ["remove.req.toml", "create.req.toml", "create.body.json", "reindex.req.toml"] {
            self.relocate(&format!("tracker/{file}"), &format!("{folder}/{file}"));
        }
    }

    fn delete_lock(&self) {
        fs::remove_file(self.workspace().join(LOCK)).unwrap();
    }

    fn assert_protected(&self, folder: &str) {
        let sent = self.sent_during(|| {
            self.run(&["send", &format!("{folder}/remove")]).is(1, &["needs a value for `index`"]);
            self.run(&["send", &format!("{folder}/create")]).is(1, &["needs a body"]);
            assert_has(self.run(&["run", "--folder", folder]).stdout, &[&format!("{folder}/reindex  skipped")]);
        });
        assert!(sent.iter().all(|line| line.starts_with("GET ")), "{sent:?}");
    }
}

#[test]
fn another_layout_of_a_body_or_case_of_a_method_is_no_edit() {
    for world in World::trackers() {
        world.write(BODY, "\t{ \"title\":\"An \\u0065xample\" }");
        world.substitute("requests/tracker/reindex.req.toml", "method = \"POST\"", "method = \"post\"");
        world.assert_protected("tracker");

        world.substitute(SPEC, "An example", "Another");
        world.run(&["spec", "apply", "tracker"]).is(0, &["update tracker/create (POST /issues): body"]);
        world.assert_protected("tracker");
        world.write(BODY, r#"{"title":"Another "}"#);
        world.run(&["send", "tracker/create"]).is(0, &[]);
    }
}

#[test]
fn the_order_of_keys_and_the_spelling_of_numbers_and_braces_are_no_edit() {
    let world = World::new(Mode::Headless);
    let example = "{title: '{{name}}', b: [{y: 1.0, x: 2}]}";
    world.import_text(include_str!("tracker.yaml").replace("{title: An example}", example), &[]);
    world.point_base_url_at_api();
    world.write(BODY, r#"{"b":[{"x":2,"y":1}],"title":"{{'{'}}{{'{'}}name}}"}"#);
    world.assert_protected("tracker");
    world.write(BODY, r#"{"b":[{"x":2,"y":1}],"title":"{{name}}"}"#);
    world.run(&["send", "tracker/create", "--var", "name=Mine"]).is(0, &[]);
}

#[test]
fn a_moved_request_finds_its_lock_two_folders_deep() {
    for world in World::trackers() {
        world.move_requests_to("mine");
        world.run(&["spec", "apply", "tracker"]).is(0, &[]);
        world.relocate("tracker", "apis/tracker");
        world.assert_protected("mine");
        world.write("requests/mine/create.body.json", r#"{"title": "Mine"}"#);
        assert_eq!(world.sent_during(|| world.run(&["send", "mine/create"])), ["POST /issues"]);

        world.write("requests/apis/tracker/_spec.lock", "<<<<<<< HEAD");
        let refusal = world.run(&["send", "mine/remove"]).is(1, &["_spec.lock cannot be read", "Restore it"]);
        assert!(!refusal.stderr.contains("remove it"), "{}", refusal.stderr);
    }
}

#[test]
fn the_lock_of_another_api_does_not_make_a_request_edited() {
    let other = include_str!("tracker.yaml").replace("Tracker", "Other").replace("An example", "Another");
    for world in World::trackers() {
        world.import_text(&other, &[]);
        world.move_requests_to("mine");
        world.assert_protected("mine");
    }
    for world in World::trackers() {
        world.import_text(&other, &[]);
        world.delete_lock();
        world.assert_protected("tracker");
    }
}

#[test]
fn without_a_lock_what_looks_imported_is_an_example_also_after_an_apply() {
    for world in World::trackers() {
        world.delete_lock();
        world.assert_protected("tracker");
        world.run(&["spec", "apply", "tracker"]).is(0, &[]);
        assert_eq!(world.read(LOCK).contains("value index"), world.read(REMOVE).contains("value = "));
        world.assert_protected("tracker");
        world.run(&["spec", "check", "tracker"]).is(0, &["in step"]);
    }
}

#[test]
fn a_lock_that_is_made_from_a_newer_spec_keeps_the_protection() {
    for world in World::trackers() {
        world.delete_lock();
        world.substitute(SPEC, "An example", "Another");
        world.substitute(SPEC, "required: true, schema: {type: integer}", "required: true, example: 5, schema: {}");
        world.substitute(
            SPEC,
            "operationId: reindex",
            "operationId: reindex\n      parameters: [{name: a, in: query}]",
        );
        world.run(&["spec", "apply", "tracker"]).is(0, &[]);
        world.assert_protected("tracker");
        world.substitute(SPEC, "operationId: remove", "operationId: remove\n      summary: Remove it");
        world.run(&["spec", "apply", "tracker"]).is(0, &["update tracker/remove"]);
        world.assert_protected("tracker");
        world.write(BODY, r#"{"title": "Mine"}"#);
        world.run(&["send", "tracker/create"]).is(0, &[]);
    }
}

#[test]
fn without_a_lock_a_check_of_your_own_shows_an_edit_and_a_template_is_a_value() {
    let world = World::with_released_tracker(Mode::Headless);
    world.delete_lock();
    for file in [REMOVE, "requests/tracker/create.req.toml"] {
        world.append(file, "[[assertions]]\ntarget = 'status'\nexpected = 200");
    }
    world.run(&["send", "tracker/create"]).is(0, &[]);
    world.run(&["send", "tracker/remove"]).is(1, &["needs a value for `index`"]);
    world.substitute(REMOVE, "value = \"1\"", "value = \"{{number}}\"");
    world.run(&["send", "tracker/remove", "--var", "number=7"]).is(0, &[]);
    assert_eq!(world.api.lines(), ["POST /issues", "DELETE /issues/7"]);
}

#[test]
fn a_value_beside_an_example_is_sent_even_if_they_are_equal() {
    for world in World::trackers() {
        let added = if world.read(REMOVE).contains("example") { "value" } else { "example" };
        world.substitute(REMOVE, "required = true", &format!("required = true\n{added} = \"1\""));
        world.run(&["send", "tracker/remove"]).is(0, &[]);
        world.substitute(SPEC, "operationId: remove", "operationId: remove\n      summary: Remove it");
        world.run(&["spec", "apply", "tracker"]).is(0, &["1 difference"]);
        world.run(&["send", "tracker/remove"]).is(0, &[]);
        world.delete_lock();
        world.run(&["send", "tracker/remove"]).is(0, &[]);
        world.run(&["spec", "apply", "tracker"]).is(0, &[]);
        world.run(&["send", "tracker/remove"]).is(0, &[]);
        assert_eq!(world.api.lines(), ["DELETE /issues/1"; 4]);
    }
}

#[test]
fn a_default_in_the_query_of_a_delete_is_an_example() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let parameter = json!({"name": "id", "in": "query", "required": true, "schema": {"default": "main"}});
        let responses = json!({"default": {"description": "Anything."}});
        let operation = |id| json!({"operationId": id, "parameters": [parameter], "responses": responses});
        let paths = json!({"/indexes": {"delete": operation("drop"), "post": operation("add")}});
        world.import_text(json!({"openapi": "3.1.0", "info": {"title": "api"}, "paths": paths}), &[]);
        world.point_base_url_at_api();
        world.run(&["send", "api/drop"]).is(1, &["needs a value for `id`", "--examples"]);
        world.run(&["send", "api/drop", "--examples"]).is(0, &[]);
        world.run(&["send", "api/add"]).is(0, &[]);
        assert_eq!(world.api.lines(), ["DELETE /indexes?id=main", "POST /indexes?id=main"]);
    }
}
