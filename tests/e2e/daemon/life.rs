//! Starting and stopping the daemon, its settings and its log, and how the shim finds it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Mode, World, assert_has, wait_for, wait_until};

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
fn of_ten_started_at_once_one_runs() {
    let world = World::new(Mode::Headless);
    let _daemon = Detached(&world);
    let started =
        [(); 10].map(|()| world.command(&["daemon", "start", "--json"]).stdout(Stdio::piped()).spawn().unwrap());
    let answers: [Value; 10] =
        started.map(|child| serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap());
    assert_eq!(answers.iter().filter(|answer| answer["started"] == true).count(), 1, "{answers:?}");
    assert!(answers.iter().all(|answer| answer["pid"] == world.status()["pid"]));
}

#[test]
fn a_daemon_that_cannot_start_says_why() {
    let world = World::new(Mode::Headless);
    fs::create_dir_all(world.home().join("daemon.sock/in-the-way")).unwrap();
    world.run(&["daemon", "start"]).is(1, &["did not start", "listen on", "daemon.sock"]);
    world.run(&["daemon", "logs"]).is(0, &["ERROR", "listen on"]);
}

#[test]
fn open_workspaces_come_back_after_a_restart_until_they_are_closed() {
    let world = World::new(Mode::Headless);
    let _daemon = Detached(&world);
    world.run(&["open"]).is(1, &["not running"]);
    world.run(&["daemon", "restart"]).is(0, &["daemon started"]);
    for other in ["Other", "Deleted"] {
        world.run(&["init", other]).is(0, &[]);
        world.run(&["open", other]).is(0, &["is open"]);
    }
    world.run(&["open"]).is(0, &["Shop.echolot is open"]);
    world.run(&["open", "Nowhere"]).is(64, &["no folder"]);
    world.run(&["close", "Other"]).is(0, &["Other is closed"]);
    world.run(&["close", "Other"]).is(0, &["was not open"]);
    fs::remove_dir_all(world.path().join("Deleted")).unwrap();
    world.run(&["daemon", "status"]).is(0, &["2 open workspaces", "Deleted is gone", "echolot close"]);

    let before = world.status()["pid"].take();
    world.run(&["daemon", "restart"]).is(0, &["restarted"]);
    assert_ne!(world.status()["pid"], before);
    assert_eq!(world.status()["workspaces"], json!([world.workspace()]));
    fs::remove_dir_all(world.workspace()).unwrap();
    world.run(&["close", "Shop.echolot"]).is(0, &["is closed"]);
}

#[test]
fn closing_forgets_a_persons_captures_and_no_secret_that_an_agent_could_meet() {
    let world = World::new(Mode::Daemon);
    world.request("login", "GET", "/login", r#"captures = [{variable = "grant", path = "grant", secret = true}]"#);
    world.request("use", "GET", "/ping?g={{grant}}", "");
    let mut agent = world.agent(&[]);
    world.run(&["send", "login"]).is(0, &[]);
    world.run(&["close"]).is(0, &["1 connected agent"]);
    world.run(&["send", "use"]).is(1, &["grant"]);
    agent.send(json!({"url": "{{base}}/login"})).ok();
}

#[test]
fn the_log_is_rotated_and_read_across_its_files() {
    let mut world = World::new(Mode::Headless);
    world.run(&["daemon", "logs"]).is(0, &["Nothing has been logged"]);
    fs::create_dir_all(world.home()).unwrap();
    for (file, text) in
        [("", "full\n".repeat(200_000)), (".1", "one\n".into()), (".2", "two\n".into()), (".3", "three\n".into())]
    {
        fs::write(world.home().join(format!("daemon.log{file}")), text).unwrap();
    }
    world.start_daemon();
    assert!(world.home().join("daemon.log").metadata().unwrap().len() < 1_000);
    assert_eq!(fs::read_to_string(world.home().join("daemon.log.3")).unwrap(), "two\n");
    assert!(world.run(&["daemon", "logs", "-n", "2"]).is(0, &["is listening"]).stdout.starts_with("full\n"));
    assert_eq!(world.run(&["daemon", "logs", "-n", "1", "--json"]).json()["level"], "info");

    let mut following = world.terminal(&["daemon", "logs", "-n", "1", "--follow"]);
    following.expect("is listening");
    world.agent(&[]).send(json!({"path": "ping"})).ok();
    following.expect("connected to");
}

#[test]
fn a_change_to_the_settings_counts_for_agents_that_are_connected() {
    let world = World::new(Mode::Daemon);
    world.request("order", "POST", "/order", "");
    let mut agent = world.agent(&[]);
    world.configure("\u{feff}[approvals]\r\nwait-seconds = 0\r\nmax-waiting = 1\r\n");
    assert!(agent.send(json!({"path": "order"})).ok()["pending"].is_string());
    agent.send(json!({"path": "order"})).fails(&["1 question waiting already"]);
    world.run(&["daemon", "status"]).is(0, &["1 waiting question", "test-agent: POST"]);

    world.configure("[approvals]\nmax-waiting = \"many\"");
    world.run(&["daemon", "status"]).is(0, &["config.toml:2"]);
    agent.send(json!({"path": "order"})).fails(&["1 question waiting already"]);

    world.configure("[agents]\nenabled = false");
    wait_until("the agent to go headless", || agent.stderr().contains("Running headless"));
    agent.send(json!({"path": "order"})).fails(&["headless"]);
    world.configure("[approvals]\nwait-seconds = 0");
    assert!(agent.send(json!({"path": "order"})).ok()["pending"].is_string());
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
    let exchange_lines = |lines: &[String]| -> Vec<Value> {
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

    assert_has(&exchange_lines(&["GET / HTTP/1.1".into()])[0]["error"], &["starts with a hello"]);
    assert_eq!(exchange_lines(&[hello(99)])[0]["error"]["data"]["code"], "declined");
    let answers = exchange_lines(&[hello(1), "{".into(), call("from.the.future", json!({}))]);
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
