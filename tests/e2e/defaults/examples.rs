//! An import's examples are not sent in the place of values.

use serde_json::json;

use super::{flow, variables};
use crate::support::{Mode, World, assert_has, leaks};

#[test]
fn a_change_that_lacks_a_value_is_refused_and_names_what_nothing_uses() {
    for world in World::trackers() {
        let mut agent = world.agent(&["--policy", "permissive"]);
        let named = ["needs a value for `index`", "uses the given `number`"];
        world.run(&["send", "tracker/remove", "--var", "number=77"]).is(1, &named);
        agent.send(json!({"path": "tracker/lock", "variables": variables(&[("number", "77")])})).fails(&named);
        world.write("flows/f.flow.js", flow("step('tracker/remove').with({number: 77})"));
        world.run(&["flow", "run", "f"]).is(1, &["uses no variable `number`", "nothing was sent"]);

        world.run(&["send", "tracker/create"]).is(1, &["needs a body", "--examples"]);
        agent.send(json!({"path": "tracker/create"})).fails(&["needs a body"]);
        world.run(&["send", "tracker/attach"]).is(1, &["needs a file to upload", "upload-sample.txt"]);
        agent.send(json!({"path": "tracker/attach"})).fails(&["needs a file to upload"]);
        assert_eq!(world.api.lines(), [""; 0]);

        world.run(&["send", "tracker/remove", "--var", "index=77"]).is(0, &[]);
        agent.send(json!({"path": "tracker/create", "body": r#"{"title":"Mine"}"#})).ok();
        assert_eq!(world.api.last().body, r#"{"title":"Mine"}"#);
        world.run(&["send", "tracker/remove", "--examples"]).is(0, &[]);
        assert_eq!(world.api.lines(), ["DELETE /issues/77", "POST /issues", "DELETE /issues/1"]);
    }
}

#[test]
fn only_a_read_from_the_command_line_falls_back_on_an_example() {
    for world in World::trackers() {
        let mut agent = world.agent(&[]);
        agent.send(json!({"path": "tracker/show"})).fails(&["needs a value for `index`"]);
        let run = agent.call("run_requests", json!({"paths": ["tracker/show"]})).ok();
        assert_has(&run["results"][0]["error"], &["needs a value for `index`"]);
        world.write("flows/f.flow.js", flow("step('tracker/show')"));
        world.run(&["flow", "run", "f"]).is(1, &["needs a value for `index`"]);
        world.run(&["send", "tracker/show", "-X", "DELETE"]).is(1, &["needs a value for `index`"]);
        world.run(&["send", "tracker/show", "-H", "X-HTTP-Method-Override: DELETE"]).is(1, &["needs a value"]);
        assert_eq!(world.api.lines(), [""; 0]);

        world.run(&["send", "tracker/show"]).is(0, &["Nothing gives a value for `index`, so the example stands in"]);
        assert_eq!(world.api.lines(), ["GET /issues/1"]);
        let shown = agent.call("get_request", json!({"path": "tracker/show"})).ok();
        let schema = json!({"type": "integer", "description": "The index."});
        assert_eq!(shown["variables"][0], json!({"name": "index", "required": true, "example": "1", "schema": schema}));
        assert_eq!(agent.call("get_request", json!({"path": "tracker/create"})).ok()["body_is_example"], true);
    }
}

#[test]
fn captures_environments_and_rows_outrank_an_example_and_a_workspaces_secret_does_not() {
    for world in World::trackers() {
        world.write("environments/dev.toml", "variables = [{name = 'index', value = '5'}]");
        world.run(&["send", "tracker/remove", "--env", "dev"]).is(0, &[]);
        world.write("../rows.csv", "index,note\n6,a\n,b\n");
        world.run(&["run", "--folder", "tracker/remove", "--data", "rows.csv"]).is(1, &["1 passed, 1 failed"]);
        world.write(
            "requests/login.req.toml",
            "url = '{{baseUrl}}/items'\ncaptures = [{variable = 'index', path = 'items[2].id'}]",
        );
        world.run(&["run", "--folder", "login", "--folder", "tracker/remove"]).is(0, &[]);
        world.run(&["send", "tracker/token"]).is(0, &["the example stands in"]);
        let sent = ["DELETE /issues/5", "DELETE /issues/6", "GET /items", "DELETE /issues/2", "GET /tokens/text"];
        assert_eq!(world.api.lines(), sent);
        assert!(!format!("{:?}", world.api.received()).contains(leaks::TOKEN));

        let mut agent = world.agent(&["--policy", "permissive"]);
        agent.send(json!({"path": "login"})).ok();
        let misnamed = json!({"path": "tracker/lock", "variables": variables(&[("number", "77")])});
        agent.send(misnamed).fails(&["`index` would have a value from elsewhere", "`number`"]);
        let read = agent.send(json!({"path": "tracker/show", "variables": variables(&[("state", "open")])})).ok();
        assert_has(&read["warnings"], &["uses the given `state`"]);
    }
}

#[test]
fn what_a_person_has_written_is_a_value() {
    for world in World::trackers() {
        let remove = "requests/tracker/remove.req.toml";
        world.write(
            remove,
            world.read(remove).replace("value = \"1\"", "value = \"9\"").replace("example = \"1\"", "value = \"9\""),
        );
        world.write("requests/tracker/create.body.json", r#"{"title": "Mine"}"#);
        world.write("requests/tracker/upload-sample.txt", "My own file.");
        for request in ["remove", "create", "attach"] {
            world.run(&["send", &format!("tracker/{request}")]).is(0, &[]);
        }
        assert_eq!(world.api.lines(), ["DELETE /issues/9", "POST /issues", "PUT /attachments"]);
    }
}

#[test]
fn a_default_or_an_only_choice_is_sent_and_an_optional_example_is_not() {
    for world in World::trackers() {
        world.run(&["send", "tracker/lock"]).is(1, &["Not sent: it needs a value for `index`."]);
        world.run(&["send", "tracker/lock", "--var", "index=4"]).is(0, &["It has no body"]);
        let sent = world.api.last();
        assert_eq!(sent.path, "/issues/4/lock?mode=strict");
        assert_eq!(sent.header("x-version").unwrap(), "2");
        assert_eq!((&*sent.body, sent.header("content-type")), ("", None));
    }
}

#[test]
fn an_example_stays_one_in_a_copy_and_through_a_folders_script() {
    for world in World::trackers() {
        for file in ["remove.req.toml", "create.req.toml", "create.body.json"] {
            world.write(&format!("requests/mine/{file}"), world.read(&format!("requests/tracker/{file}")));
        }
        world.run(&["send", "mine/remove"]).is(1, &["needs a value for `index`"]);
        world.run(&["send", "mine/create"]).is(1, &["needs a body"]);
        let tidy = "pm.request.body.raw = JSON.stringify(JSON.parse(pm.request.body.raw))";
        world.write("requests/tracker/_folder.pre.js", tidy);
        world.run(&["send", "tracker/create"]).is(1, &["needs a body"]);
        world.write("requests/tracker/_spec.lock", "<<<<<<< HEAD");
        world.run(&["send", "tracker/create"]).is(1, &["_spec.lock cannot be read"]);
        assert_eq!(world.api.lines(), [""; 0]);
    }
}

#[test]
fn a_released_import_is_in_step_and_keeps_its_protection_when_the_spec_changes() {
    let world = World::with_released_tracker(Mode::Headless);
    world.run(&["spec", "check", "tracker"]).is(0, &["in step"]);
    let spec = world.read("specs/tracker.yaml");
    world.write(
        "specs/tracker.yaml",
        spec.replace("operationId: remove", "operationId: remove\n      summary: Remove it"),
    );
    world.run(&["spec", "apply", "tracker"]).is(0, &["1 difference"]);
    let remove = world.read("requests/tracker/remove.req.toml");
    assert!(remove.contains("example = \"1\"") && !remove.contains("value"), "{remove}");
    world.run(&["send", "tracker/remove"]).is(1, &["needs a value for `index`"]);
    world.run(&["send", "tracker/lock"]).is(1, &["needs a value for `index`"]);
    world.run(&["run"]).is(0, &["5 skipped"]);
}

#[test]
fn a_request_written_by_hand_can_require_a_value() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("drop", "DELETE", "/items/{{id}}", "variables = [{name = 'id', required = true}]");
        world.run(&["send", "drop", "--examples"]).is(1, &["needs a value for `id`"]);
        world.request("drop", "DELETE", "/items/{{id}}", "");
        world.run(&["send", "drop", "--var", "item=3"]).is(1, &["`id` is not defined", "uses the given `item`"]);
        assert_eq!(world.api.lines(), [""; 0]);
    }
}
