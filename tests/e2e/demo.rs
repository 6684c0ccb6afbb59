//! `echolot demo`, and the example workspace of `echolot init --example`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{Mode, World, assert_has, wait_until};

fn world_with_scratch() -> World {
    let mut world = World::new(Mode::Headless);
    std::fs::create_dir(world.path().join("tmp")).unwrap();
    world.set("TMPDIR", world.path().join("tmp").display());
    // The demo needs no network, so a dead proxy must not matter.
    world.set("http_proxy", "http://127.0.0.1:9");
    world
}

fn assert_nothing_is_left(world: &World) {
    assert_eq!(std::fs::read_dir(world.path().join("tmp")).unwrap().count(), 0);
    assert!(!world.home().exists());
}

#[test]
fn without_a_terminal_the_post_is_denied() {
    let world = world_with_scratch();
    let shown = ["berths/list", r#""signed_in_with":"[REDACTED]""#, "found 3 shallow", "has 0 bookings", " setup"];
    assert!(!world.run(&["demo"]).is(0, &shown).stdout.contains("mk_live_"));
    assert_nothing_is_left(&world);
}

#[test]
fn on_a_terminal_the_person_decides() {
    let world = world_with_scratch();
    let mut terminal = world.terminal(&["demo"]);
    terminal.expect("Allow?");
    terminal.enter("y");
    assert_has(terminal.expect("Connect a real client"), &["201", "has 1 booking."]);
    assert_eq!(terminal.exit_code(), Some(0));
    assert_nothing_is_left(&world);
}

#[test]
fn an_interrupted_demo_cleans_up() {
    let world = world_with_scratch();
    let mut terminal = world.terminal(&["demo"]);
    terminal.expect("Allow?");
    kill_process(Pid::from_child(&terminal.child), Signal::INT).unwrap();
    assert_eq!(terminal.exit_code(), Some(1));
    assert_nothing_is_left(&world);
}

#[test]
fn the_example_workspace_is_clean_and_runs_against_the_sample_api() {
    let mut world = World::new(Mode::Headless);
    world.run(&["init", "--example"]).is(0, &["Marina.echolot"]);
    world.run(&["validate", "Marina.echolot", "--strict"]).is(0, &["no problems"]);

    let mut api = world.command(&["demo", "--api", "0"]).stderr(Stdio::piped()).spawn().unwrap();
    let banner = BufReader::new(api.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let url = banner.split(' ').find(|word| word.starts_with("http")).unwrap().trim_end_matches('.');
    world.set("ECHOLOT_SECRET_API_KEY", "any-key-will-do");
    let run = world.run(&["run", "Marina.echolot", "--var", &format!("baseUrl={url}")]);
    let manifest = world.path().join("Marina.echolot/workspace.toml");
    std::fs::write(&manifest, std::fs::read_to_string(&manifest).unwrap().replace("http://127.0.0.1:4010", url))
        .unwrap();
    let flow = |words: &[&str]| world.run(&[&["flow", "run", "-w", "Marina.echolot"], words].concat());
    let boats = r#"boats=[{"name": "Auk", "metres": 7}, {"name": "Skua", "metres": 11}]"#;
    let book = |metres| flow(&["book-best-berth", "--input", "boat=Tern", "--input", metres]);
    let booked = book("metres=9");
    let full = book("metres=99");
    let fleet = flow(&["book-fleet", "--input", boats]);
    api.kill().and_then(|()| api.wait()).unwrap();
    run.is(0, &["0 failed", "bookings/cancel"]);
    booked.is(0, &["Tern has berth"]);
    full.is(0, &["No free berth takes 99 metres"]);
    assert_eq!(fleet.is(0, &["reports/fleet.csv", "Skua has berth"]).json()["output"]["plan"][1]["boat"], "Auk");
}

#[test]
fn the_example_workspace_runs_against_its_own_mock() {
    let world = World::new(Mode::Headless);
    std::fs::remove_dir_all(world.workspace()).unwrap();
    world.run(&["init", "--example"]).is(0, &["mock serve marina"]);
    world.run(&["spec", "lint", "--strict", "Marina.echolot/specs/marina.yaml"]).is(0, &["6 operations"]);
    world.run(&["spec", "check", "."]).is(0, &["in step"]);

    // An agent needs no key for it.
    let mut agent = world.agent(&["--policy", "permissive"]);
    let url = agent.call("run_mock", json!({"action": "start", "name": "marina", "port": 0})).ok()["url"].take();
    let order =
        json!({"paths": ["account", "berths", "bookings/create"], "variables": [{"name": "baseUrl", "value": url}]});
    let summary = agent.call("run_requests", order).ok();
    assert_eq!((&summary["passed"], &summary["failed"]), (&json!(4), &json!(0)), "{summary}");
}

#[test]
fn the_example_runs_against_its_mock_before_any_secret_is_set() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        std::fs::remove_dir_all(world.workspace()).unwrap();
        assert!(!world.run(&["init", "--example"]).is(0, &[]).stdout.contains("ECHOLOT_SECRET"));
        let mock = world.mock("marina");
        let manifest = world.path().join("Marina.echolot/workspace.toml");
        let at_mock = std::fs::read_to_string(&manifest).unwrap().replace("http://127.0.0.1:4010", &mock.url);
        std::fs::write(&manifest, at_mock).unwrap();

        world.run(&["run"]).is(0, &["7 passed, 0 failed"]);
        world.run(&["run", "--headless"]).is(0, &["7 passed, 0 failed"]);
        world.run(&["mcp", "call", "marina", "--tool", "find_berths"]).is(0, &["B1"]);
        let flow = ["flow", "run", "book-best-berth", "--input", "boat=Tern", "--input", "metres=1"];
        world.run(&flow).is(0, &["Tern has berth"]);
        let mut agent = world.agent(&["--policy", "permissive"]);
        assert_eq!(agent.send(json!({"path": "account/show"})).ok()["status"], 200);
        assert_has(agent.call("flow_book_best_berth", json!({"boat": "Auk", "metres": 1})).ok(), &["Auk has berth"]);

        // Nothing else gets a stand-in.
        world.run(&["send", "account/show", "--var", &format!("baseUrl={}", world.api.url)]).is(1, &["has no value"]);
        drop(mock);
        wait_until("the mock's end", || world.run(&["send", "account/show"]).stderr.contains("has no value"));
        assert!(world.api.received().is_empty());
    }
}

#[test]
fn a_person_sends_a_mock_a_stand_in_only_for_what_has_no_value() {
    let world = World::new(Mode::Headless);
    world.write("mocks/echo.toml", "[[routes]]\npath = '/'\n[[routes.responses]]\nbody = '{{request.query.keys}}'");
    let variables = "variables = [{name = 'unset', secret = true}, {name = 'given', secret = true}]";
    let client = "client-id = 'a', client-secret = '{{unset}}', token-url = '{{base}}/token'";
    let auth = format!("auth = {{type = 'oauth2', grant = 'client-credentials', {client}}}");
    let mock = world.mock("echo");
    let url = format!("url = '{}/?keys={{{{unset}}}},{{{{given}}}}'", mock.url);
    world.write("requests/both.req.toml", format!("{url}\n{variables}\n{auth}"));
    world.run(&["send", "both", "--var", "given=typed"]).is(0, &["stand-in-for-a-secret,typed"]);
    assert!(world.api.received().is_empty());
}
