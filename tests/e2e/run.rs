//! `echolot run`: its order, its checks and its captures.

use serde_json::{Value, json};

use crate::support::{Mode, World, assert_has};

#[test]
fn a_run_follows_the_order_and_passes_captures_on() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("requests/_folder.toml", "order = [\"users\"]");
        world.write("requests/users/_folder.toml", "order = [\"login\", \"gone\"]");
        let captures = r#"captures = [{variable = "id", path = "user.id"}, {variable = "type", from = "header", path = "Content-Type"},
            {variable = "code", from = "status"}, {variable = "digit", from = "body", path = '"id":(\d)'},
            {variable = "accessToken", path = "grant"}]"#;
        world.request("users/login", "POST", "/login", captures);
        world.request("users/b", "GET", "/b?t={{type}}&c={{code}}&d={{digit}}", "");
        world.request("users/a", "GET", "/users/{{id}}", "");
        world.run(&["run"]).is(0, &["✓ users/login", "4 requests: 4 passed, 0 failed."]);
        assert_eq!(
            world.api.lines(),
            ["POST /login", "GET /users/7", "GET /b?t=application%2Fjson&c=200&d=7", "GET /ping"]
        );
    }
}

#[test]
fn every_target_is_checked_and_a_failure_shows_its_place_and_both_values() {
    let world = World::new(Mode::Headless);
    let passing = r#"assertions = [
        {target = "status", expected = 200},
        {target = "header", name = "Content-Length", check = "greater-than", expected = 10},
        {target = "header", name = "X-None", check = "not-exists"},
        {target = "json", path = "$.items.length", check = "is-one-of", expected = [2, 3]},
        {target = "json", path = "$.items[*].id", check = "contains", expected = "{{one}}"},
        {target = "json", path = "$.items[?(@.id == 2)].name", expected = "item 2"},
        {target = "body", check = "matches", expected = 'item \d'},
        {target = "time", check = "at-least", expected = 0},
        {target = "size", check = "less-than", expected = 1000},
        {target = "schema", expected = '{"required": ["items"]}'},
        {target = "graphql-errors", expected = 0},
        {target = "status", expected = 500, enabled = false},
    ]"#;
    world.request("good", "GET", "/items", passing);
    world.request(
        "bad",
        "GET",
        "/items",
        "\n[[assertions]]\ntarget = \"json\"\npath = \"$.items[0].name\"\nexpected = \"rope\"",
    );
    world.run(&["run", "--folder", "good", "--var", "one=1"]).is(0, &["11 checks: 11 passed"]);
    let report = ["✗ json $.items[0].name equals rope  requests/bad.req.toml:4", "expected: rope", "actual:   item 0"];
    world.run(&["run", "--folder", "bad"]).is(1, &report);
    world.run(&["send", "bad"]).is(1, &report);
}

#[test]
fn one_failure_fails_the_run_and_only_bail_stops_it() {
    let world = World::new(Mode::Headless);
    world.request("a-error", "GET", "/?status=500", "");
    world.request("b-expected", "GET", "/?status=404", "assertions = [{target = \"status\", expected = 404}]");
    world.write("requests/c-broken.req.toml", "url = ");
    world.write("requests/d-socket.ws.toml", "url = \"ws://127.0.0.1\"");
    let lines = world.run(&["run", "--json"]).is(1, &["c-broken.req.toml:1", "not supported"]).stdout;
    let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let outcomes: Value = lines[..5].iter().map(|step| step["outcome"].clone()).collect();
    assert_eq!(
        (outcomes, &lines[5]["ok"]),
        (json!(["failed", "passed", "failed", "skipped", "passed"]), &json!(false))
    );
    world.run(&["run", "--bail"]).is(1, &["0 passed, 1 failed, 4 skipped"]);
    world.run(&["run", "--folder", "d-socket"]).is(1, &["not supported"]);
    world.run(&["run", "--folder", "pnig"]).is(1, &["Did you mean `ping`?"]);
}

#[test]
fn a_run_reuses_its_connection() {
    let world = World::new(Mode::Headless);
    world.run(&["run", "--folder", "ping", "--folder", "ping", "--folder", "ping"]).is(0, &[]);
    let ports: Vec<_> = world.api.received().iter().map(|request| request.connection).collect();
    assert_eq!(ports, [ports[0]; 3]);
}

#[test]
fn a_failed_response_captures_nothing_and_the_daemon_keeps_the_rest_per_environment() {
    let world = World::new(Mode::Daemon);
    world.request(
        "set",
        "GET",
        "/say?text={{text}}&status={{status}}",
        "captures = [{variable = \"kept\", path = \"$.a\"}]",
    );
    let set = |text: &str, status: &str| world.run(&["send", "set", "--env", "dev", "--var", text, "--var", status]);
    set(r#"text={"a":"{{'{{'}}token}}"}"#, "status=200").is(0, &["captured kept"]);
    set(r#"text={"a":2}"#, "status=400").is(22, &[]);
    set(r#"text={"b":3}"#, "status=200").is(0, &["`kept` was not captured"]);
    world.run(&["send", "{{base}}/?k={{kept}}", "--env", "dev"]).is(0, &[]);
    // What a server sent is never read as a template.
    assert_eq!(world.api.last().path, "/?k=%7B%7Btoken%7D%7D");
    world.run(&["send", "{{base}}/?k={{kept}}", "--env", "prod"]).is(1, &["not defined"]);
    world.run(&["send", "{{base}}/?k={{kept}}", "--env", "dev", "--headless"]).is(1, &["not defined"]);
}

#[test]
fn saved_captures_go_into_the_environment_and_secret_ones_do_not() {
    let world = World::new(Mode::Headless);
    world.write("environments/dev.toml", "# Mine\nname = \"Development\"\n");
    let captures = r#"captures = [{variable = "id", path = "$.user.id"}, {variable = "apiKey", path = "$.grant"}]"#;
    world.request("login", "POST", "/login", captures);
    world.run(&["run", "--env", "dev", "--save-captures"]).is(0, &["`apiKey` was not saved"]);
    assert_eq!(
        world.read("environments/dev.toml"),
        "# Mine\nname = \"Development\"\n\n[[variables]]\nname = \"id\"\nvalue = \"7\"\n"
    );
    world.run(&["send", "{{base}}/users/{{id}}", "--env", "dev"]).is(0, &[]);
    assert_has(world.api.last().path, &["/users/7"]);
}

#[test]
fn a_missing_capture_is_explained_for_the_mode() {
    for (mode, advice) in [(Mode::Headless, "--save-captures, give --var id=VALUE"), (Mode::Daemon, "that one first")] {
        let world = World::new(mode);
        world.request("login", "POST", "/login", "captures = [{variable = 'id', path = '$.user.id'}]");
        world.run(&["send", "{{base}}/users/{{id}}"]).is(1, &["`login` captures it", advice]);
    }
}

#[test]
fn a_mistyped_variable_gets_a_suggestion() {
    let world = World::new(Mode::Headless);
    let suggestion = "Nothing here uses the variable `bsae`. Did you mean `base`?";
    world.run(&["send", "ping", "--var", "bsae=x"]).is(0, &[suggestion]);
    world.run(&["run", "--var", "bsae=x"]).is(0, &[suggestion]);
    world.inspect(&["call", "--tool", "total", "--var", "bsae=x"], &[]).is(0, &[suggestion]);
    world.run(&["send", "{{base}}/{{userId}}", "--var", "userid=1"]).is(1, &["`userid`. Did you mean `userId`?"]);
    world.request("ping", "GET", "/{{bases}}", "");
    let quiet = world.run(&["run", "--var", "bases=used", "--var", "unrelated=x"]).is(0, &[]);
    assert_eq!(quiet.stderr, "");
}

#[test]
fn a_request_or_a_subfolder_is_not_taken_for_a_workspace() {
    let world = World::new(Mode::Headless);
    world.request("berths/list", "GET", "/ping", "");
    world.run(&["run", "berths"]).is(64, &["--folder berths."]);
    world.run(&["run", "berths/list"]).is(64, &["--folder berths/list."]);
    world.run(&["run", "boats"]).is(64, &["Check the path"]);
    let inside = world.command(&["send", "ping"]).current_dir(world.workspace().join("requests")).output().unwrap();
    assert!(inside.status.success(), "{inside:?}");
}
