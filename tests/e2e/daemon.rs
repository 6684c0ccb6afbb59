//! Starting, stopping and losing the daemon, and how the shim finds it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::support::{Mode, World, assert_has, wait_for};

/// Ends a daemon that `daemon start` detached, also when the test fails.
struct Detached<'a>(&'a World);

impl Drop for Detached<'_> {
    fn drop(&mut self) {
        let _ = self.0.command(&["daemon", "stop"]).output();
    }
}

#[test]
fn start_status_and_stop() {
    let world = World::new(Mode::Headless);
    let _daemon = Detached(&world);
    world.run(&["daemon", "status"]).is(1, &["not running", "echolot daemon start"]);
    world.run(&["approvals", "list"]).is(1, &["not running"]);
    world.run(&["daemon", "start"]).is(0, &["started"]);
    world.run(&["daemon", "start"]).is(0, &["running already"]);
    let second = world.program(env!("CARGO_BIN_EXE_echolotd"), &[]).output().unwrap();
    assert_eq!(second.status.code(), Some(1));
    assert_has(String::from_utf8_lossy(&second.stderr), &["running", "already"]);
    assert_eq!(world.home().metadata().unwrap().permissions().mode() & 0o777, 0o700);

    let mut agent = world.agent(&["--policy", "readonly"]);
    agent.request("tools/list", json!({}));
    let status = world.run(&["daemon", "status", "--json"]).json();
    assert_eq!((&status["workspaces"], &status["connections"]), (&json!([world.workspace()]), &json!([])));
    assert_eq!(
        (&status["agents"][0]["client"], &status["agents"][0]["policy"]),
        (&json!("test-agent"), &json!("readonly"))
    );
    drop(agent);
    wait_for("the agent to go", || {
        (world.run(&["daemon", "status", "--json"]).json()["agents"] == json!([])).then_some(())
    });

    world.run(&["daemon", "stop"]).is(0, &["stopped"]);
    world.run(&["daemon", "stop"]).is(0, &["not running"]);
    assert!(!world.home().join("daemon.sock").exists());
}

#[test]
fn the_shim_says_which_way_it_went() {
    let world = World::new(Mode::Daemon);
    assert_has(world.agent(&[]).stderr(), &["Shop", "Handed through to the daemon"]);
    assert_has(world.agent(&["--headless"]).stderr(), &["Running headless"]);
    for (config, cause) in
        [("[agents]\nenabled = false", "turns agents off"), ("[agents]\nenabld = false", "config.toml:2")]
    {
        world.configure(config);
        let mut agent = world.agent(&[]);
        assert_has(agent.stderr(), &[cause, "Running headless"]);
        agent.send(json!({"path": "ping"})).ok();
    }
}

#[test]
fn a_killed_daemon_fails_open_calls_as_unknown_and_leaves_no_obstacle() {
    let mut world = World::new(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let handle = agent.send(json!({"path": "ping"})).ok()["handle"].take();
    let id = agent.begin_call("send_request", json!({"url": "{{base}}/hang"}));
    wait_for("the request", || (world.api.received().len() == 2).then_some(()));
    let mut daemon = world.daemon.take().unwrap();
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    assert_has(&agent.receive(|message| message["id"] == id)["error"], &["outcome is unknown"]);
    assert_eq!(agent.exit_code(), Some(1));

    assert!(world.home().join("daemon.sock").exists());
    assert_has(world.agent(&[]).stderr(), &["Running headless"]);
    world.start_daemon();
    world.agent(&[]).call("query_response", json!({"handle": handle})).ok();
    assert_eq!(world.api.lines(), ["GET /ping", "GET /hang"]);
}

#[test]
fn a_state_directory_too_deep_for_a_socket_works() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_HOME", world.path().join("deep".repeat(40)).display());
    world.start_daemon();
    assert_has(world.agent(&[]).stderr(), &["Handed through"]);
    world.run(&["daemon", "stop"]).is(0, &["stopped"]);
}

#[test]
fn the_state_directory_is_under_home_whatever_xdg_says() {
    let mut world = World::new(Mode::Headless);
    world.variables.remove("ECHOLOT_HOME");
    world.run(&["validate"]).is(64, &["ECHOLOT_HOME"]);
    world.set("HOME", world.path().display());
    world.set("XDG_STATE_HOME", world.path().join("elsewhere").display());
    world.run(&["send", "ping"]).is(0, &[]);
    assert!(world.path().join(".echolot/history.sqlite").exists());
}

#[test]
fn the_socket_answers_garbage_and_other_versions_with_an_error() {
    let world = World::new(Mode::Daemon);
    let talk = |lines: &[String]| -> Vec<Value> {
        let mut socket = UnixStream::connect(world.home().join("daemon.sock")).unwrap();
        socket.write_all((lines.join("\n") + "\n").as_bytes()).unwrap();
        BufReader::new(socket)
            .lines()
            .take(lines.len())
            .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
            .collect()
    };
    let call = |method: &str, params: Value| {
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
    };
    let hello = |version: u32| {
        call("hello", json!({"protocol": {"min": version, "max": version}, "role": "control", "caller": {}}))
    };

    assert_has(&talk(&["GET / HTTP/1.1".into()])[0]["error"], &["starts with a hello"]);
    assert_eq!(talk(&[hello(99)])[0]["error"]["data"]["code"], "declined");
    let answers = talk(&[hello(1), "{".into(), call("from.the.future", json!({}))]);
    assert_eq!(answers[0]["result"]["protocol"], 1);
    assert_has(Value::from(&answers[1..]), &["Unreadable message", "does not know"]);
    world.run(&["daemon", "status"]).is(0, &[]);
}

#[test]
fn headless_processes_share_a_new_database() {
    let world = World::new(Mode::Headless);
    std::thread::scope(|scope| {
        for mut command in [(); 6].map(|()| world.command(&["send", "ping", "--json"])) {
            scope.spawn(move || {
                assert_has(String::from_utf8_lossy(&command.output().unwrap().stdout), &[r#""handle":"h_"#])
            });
        }
    });
    assert_eq!(world.agent(&[]).call("list_history", json!({})).ok()["history"].as_array().unwrap().len(), 6);
}
