//! The journal of a run, and going on from it after the run was killed or cancelled.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Mode, World, assert_has, signal, wait_until};

/// Saves a flow that orders, runs the block `wait`, and then confirms with what the order captured.
fn world_with_steps(mode: Mode, wait: &str) -> World {
    let world = World::new(mode);
    world.request(
        "order",
        "POST",
        "/items?count=2",
        "captures = [{variable = 'item', from = 'json', path = '$.items[1].id'}]",
    );
    world.request("confirm", "POST", "/confirm/{{item}}/{{name}}", "");
    let blocks = format!(
        "order request request = 'order' \n wait {wait}
        confirm request request = 'confirm', variables = {{name = '{{{{body.items[0].name}}}}'}} \n out output"
    );
    world.flow("it", "", &blocks, "order.success>wait.value wait.value>confirm.send confirm.success>out.value");
    world
}

#[test]
fn a_killed_run_is_interrupted_and_goes_on_without_repeating_a_request() {
    for mode in Mode::BOTH {
        let mut world = world_with_steps(mode, "delay milliseconds = 600000");
        let mut running = world.terminal(&["flow", "run", "it"]);
        running.expect("✓ order");
        assert_eq!(world.last_journal()["status"], "running");
        world.run(&["flow", "rerun", "last"]).is(1, &["still going"]);
        match mode {
            Mode::Headless => signal(running.child.id(), Signal::KILL),
            Mode::Daemon => world.end_daemon(Signal::KILL),
        }
        running.exit_code();
        world.run(&["flow", "runs"]).is(0, &["interrupted"]);
        let id = world.last_journal()["runId"].as_str().unwrap().to_owned();

        world.write("flows/it.flow.toml", world.read("flows/it.flow.toml").replace("600000", "0"));
        let again = world.run(&["flow", "rerun", &id, "--from", "wait"]).is(0, &["= order", "reused"]).json();
        assert_eq!((&again["rerun_of"], again["runId"] == id), (&json!(id), false));
        assert_eq!(world.api.lines(), ["POST /items?count=2", "POST /confirm/1/item%200"]);
    }
}

#[test]
fn ctrl_c_cancels_a_run() {
    for mode in Mode::BOTH {
        let world = world_with_steps(mode, "delay milliseconds = 600000");
        let mut running = world.terminal(&["flow", "run", "it"]);
        running.expect("✓ order");
        signal(running.child.id(), Signal::INT);
        assert_eq!((running.exit_code(), &world.last_journal()["status"]), (Some(1), &json!("cancelled")));
    }
}

#[test]
fn a_rerun_stops_if_the_flow_changed_before_its_block() {
    let world = world_with_steps(Mode::Headless, "log");
    world.run(&["flow", "run", "it"]).is(0, &[]);
    world.run(&["flow", "rerun", "last", "--from", "confrm"]).is(64, &["`confirm`"]);
    world
        .write("flows/it.flow.toml", world.read("flows/it.flow.toml").replace("request = 'order'", "request = 'ping'"));
    world.run(&["flow", "rerun", "last", "--from", "confirm"]).is(1, &["changed at the block `order`"]);
    assert_eq!(world.api.lines().len(), 2);
}

#[test]
fn a_request_that_was_under_way_goes_out_again_only_when_it_is_named() {
    let world = World::new(Mode::Headless);
    world.request("slow", "POST", "/held", "");
    world.flow("it", "", "slow request request = 'slow'", "");
    let mut running = world.terminal(&["flow", "run", "it"]);
    wait_until("the request", || !world.api.received().is_empty());
    signal(running.child.id(), Signal::KILL);
    running.exit_code();
    world.run(&["flow", "rerun", "last"]).is(1, &["may have been carried out"]);
    world.run(&["send", &format!("{}/release", world.api.url)]).is(0, &[]);
    world.run(&["flow", "rerun", "last", "--from", "slow"]).is(0, &[]);
}

#[test]
fn a_journal_is_in_the_state_directory_and_the_latest_hundred_are_kept() {
    let world = world_with_steps(Mode::Headless, "log");
    let id = world.run(&["flow", "run", "it"]).json()["runId"].as_str().unwrap().to_owned();
    let runs = std::fs::read_dir(world.home().join("workspaces")).unwrap().next().unwrap().unwrap().path().join("runs");
    assert_has(
        std::fs::read_to_string(runs.join(&id).join("journal.json")).unwrap(),
        &["\"format\":1", "\"graph\"", "item 0"],
    );
    assert!(std::fs::read_to_string(runs.join(&id).join("events.jsonl")).unwrap().lines().count() >= 4);
    world.run(&["flow", "show", &id, "--block", "confirm"]).is(0, &["in:", "\"item 0\"", "success:"]);

    for number in 0..120 {
        std::fs::create_dir(runs.join(format!("20200101-000000-{number:06}"))).unwrap();
    }
    world.run(&["flow", "run", "it"]).is(0, &[]);
    assert_eq!(std::fs::read_dir(runs).unwrap().count(), 100);
}
