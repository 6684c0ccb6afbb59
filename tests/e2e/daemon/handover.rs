//! The shim outlives the daemon, and moves to one that starts later.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Api, Era, Mode, World, assert_has, signal, wait_until, without_ids};

#[test]
fn a_killed_daemon_fails_open_calls_as_unknown_and_the_next_call_works() {
    for era in [Era::Session, Era::Stateless] {
        let mut world = World::new(Mode::Daemon);
        world.request("order", "POST", "/order", "");
        let mut agent = world.serve(&[], era);
        agent.handshake();
        let handle = agent.send(json!({"path": "ping"})).ok()["handle"].take();
        let id = world.status()["agents"][0]["id"].take();
        let call = agent.begin_call("send_request", json!({"url": "{{base}}/hang"}));
        wait_until("the request", || world.api.received().len() == 2);
        world.end_daemon(Signal::KILL);
        agent.end_call(call).fails(&["outcome-unknown", "Nothing was repeated"]);
        agent.call("query_response", json!({"handle": handle})).ok();
        agent.send(json!({"path": "order"})).fails(&["headless"]);
        assert_has(agent.stderr(), &["connection to the daemon was lost", "Running headless"]);

        assert!(world.home().join("daemon.sock").exists());
        world.start_daemon();
        wait_until("the agent to come back", || world.status()["agents"][0]["id"] == id);
        assert_eq!(world.status()["agents"][0]["client"], "test-agent");
        let call = agent.begin_call("send_request", json!({"path": "order"}));
        world.answer(&["allow"]);
        agent.end_call(call).ok();
        assert_eq!(world.api.lines(), ["GET /ping", "GET /hang", "POST /order"]);
    }
}

#[test]
fn a_request_that_only_lists_goes_to_the_next_host() {
    let mut world = World::new(Mode::Daemon);
    let mut agent = world.agent(&["-v"]);
    signal(world.daemon.as_ref().unwrap().id(), Signal::STOP);
    let list = agent.begin("tools/list", json!({}));
    let call = agent.begin_call("list_requests", json!({}));
    // With more than a pipe holds behind them, the shim has passed both on.
    agent.write_line(" ".repeat(150_000));
    world.end_daemon(Signal::KILL);
    assert!(agent.receive(|message| message["id"] == list)["result"]["tools"].is_array());
    agent.end_call(call).fails(&["outcome-unknown"]);
}

#[test]
fn a_change_of_host_loosens_nothing_and_signs_nobody_out() {
    let mut world = World::new(Mode::Daemon);
    let elsewhere = Api::start();
    world.manifest("[agents]\nmax-requests = 4");
    world.request("login", "POST", "/login", r#"captures = [{variable = "grant", path = "grant", secret = true}]"#);
    world.request("use", "GET", "/echo?g={{grant}}", "");
    let mut agent = world.agent(&[]);
    let call = agent.begin_call("send_request", json!({"path": "login"}));
    world.answer(&["allow", "--session"]);
    agent.end_call(call).ok();
    world.write("requests/later.req.toml", format!("url = '{}/x'\nauth = {{type = 'none'}}", elsewhere.url));

    world.end_daemon(Signal::KILL);
    assert_eq!(without_ids(&agent.send(json!({"path": "use"})).ok())["body"]["url"], "/echo?g=[REDACTED]");
    agent.send(json!({"path": "later"})).fails(&["new-host"]);
    world.start_daemon();
    agent.send(json!({"path": "use"})).ok();
    for (path, action) in [("later", "new-host"), ("login", "unsafe-send")] {
        let call = agent.begin_call("send_request", json!({"path": path}));
        assert_eq!(world.answer(&["deny"])["actions"], json!([action]));
        agent.end_call(call).fails(&["denied"]);
    }
    world.end_daemon(Signal::TERM);
    agent.send(json!({"path": "use"})).ok();
    agent.send(json!({"path": "use"})).fails(&["may send 4 requests"]);
    assert!(elsewhere.received().is_empty());
}

#[test]
fn a_headless_agent_moves_to_a_daemon_that_starts_later_unless_told_not_to() {
    let mut world = World::new(Mode::Headless);
    world.request("order", "POST", "/order", "");
    let mut agent = world.agent(&[]);
    let mut headless_agent = world.agent(&["--headless"]);
    world.start_daemon();
    let call = agent.begin_call("send_request", json!({"path": "order"}));
    world.answer(&["allow"]);
    agent.end_call(call).ok();
    assert_has(agent.stderr(), &["Running headless", "Handed through"]);
    headless_agent.send(json!({"path": "order"})).fails(&["headless"]);
}

#[test]
fn a_stopping_daemon_lets_calls_end_and_withdraws_questions() {
    let mut world = World::new(Mode::Daemon);
    world.request("order", "POST", "/order", "");
    world.request("held", "GET", "/held", "");
    let mut agent = world.agent(&[]);
    let mut person = world.terminal(&["send", "held"]);
    let slow = agent.begin_call("send_request", json!({"path": "held"}));
    let asking = agent.begin_call("send_request", json!({"path": "order"}));
    world.question();
    wait_until("both requests", || world.api.received().len() == 2);
    signal(world.daemon.as_ref().unwrap().id(), Signal::TERM);
    agent.end_call(asking).fails(&["withdrawn, and nothing was done"]);
    let next = agent.begin_call("send_request", json!({"path": "ping"}));

    world.run(&["send", "{{base}}/release"]).is(0, &[]);
    assert_eq!(agent.end_call(slow).ok()["body"]["released"], true);
    agent.end_call(next).ok();
    assert_eq!(person.exit_code(), Some(0));
    assert!(world.daemon.take().unwrap().wait().unwrap().success());
}

#[test]
fn a_call_that_outlasts_the_drain_ends_as_unknown() {
    let mut world = World::new(Mode::Daemon);
    world.configure("[daemon]\ndrain-seconds = 0");
    let mut agent = world.agent(&[]);
    let call = agent.begin_call("send_request", json!({"url": "{{base}}/hang"}));
    wait_until("the request", || world.api.received().len() == 1);
    world.end_daemon(Signal::TERM);
    agent.end_call(call).fails(&["outcome-unknown"]);
    assert_has(agent.call("list_history", json!({})).ok(), &["/hang", "cancelled"]);
}

#[test]
fn an_approved_pending_call_keeps_its_result_over_a_stop_and_is_unknown_after_a_kill() {
    for end in [Signal::TERM, Signal::KILL] {
        let mut world = World::new(Mode::Daemon);
        world.configure("[approvals]\nwait-seconds = 0");
        world.request("held", "POST", "/held", "");
        let mut agent = world.agent(&[]);
        let pending = json!({"id": agent.send(json!({"path": "held"})).ok()["pending"]});
        world.answer(&["allow"]);
        wait_until("the request", || world.api.received().len() == 1);
        let mut daemon = world.daemon.take().unwrap();
        signal(daemon.id(), end);
        wait_until("the shim to notice", || agent.stderr().lines().count() > 2);
        world.run(&["send", "{{base}}/release"]).is(0, &[]);
        daemon.wait().unwrap();
        let collected = agent.call("await_approval", pending);
        if end == Signal::TERM {
            assert_eq!(collected.ok()["body"]["released"], true);
        } else {
            collected.fails(&["outcome-unknown", "may have been carried out"]);
        }
    }
}
