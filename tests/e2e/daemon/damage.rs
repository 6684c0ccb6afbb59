//! What goes wrong around the daemon gets a clear message, and other clients go on.

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixStream;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Api, Mode, World, assert_has};

/// Returns the content of each file in the state directory whose name begins with `start`.
fn set_aside(world: &World, start: &str) -> Vec<Vec<u8>> {
    let files = fs::read_dir(world.home()).unwrap().map(Result::unwrap);
    let named = files.filter(|file| file.file_name().to_string_lossy().starts_with(start));
    named.map(|file| fs::read(file.path()).unwrap()).collect()
}

#[test]
fn a_damaged_history_is_set_aside_whole_and_loosens_nothing() {
    let damages: [fn(&mut Vec<u8>); 2] = [|file| *file = b"no database".repeat(500), |file| file[4096..].fill(0xa5)];
    for (mode, damage) in Mode::BOTH.into_iter().flat_map(|mode| damages.map(|damage| (mode, damage))) {
        let mut world = World::new(Mode::Daemon);
        let elsewhere = Api::start();
        let mut agent = world.agent(&["--policy", "permissive"]);
        agent.call("create_request", json!({"name": "out", "url": elsewhere.url})).ok();
        drop(agent);
        world.end_daemon(Signal::TERM);
        let file = world.home().join("history.sqlite");
        let mut bytes = fs::read(&file).unwrap();
        bytes.resize(bytes.len().max(8192), 0);
        damage(&mut bytes);
        let _ = fs::remove_file(world.home().join("history.sqlite-wal"));
        fs::write(&file, &bytes).unwrap();
        if mode == Mode::Daemon {
            world.start_daemon();
        }
        world.run(&["send", "ping", "--json"]).is(0, &["history.sqlite was damaged", "set aside", r#""handle":"h_"#]);
        assert!(set_aside(&world, "history.damaged-").contains(&bytes));
        world.agent(&["--headless"]).send(json!({"path": "out"})).fails(&["new-host"]);
        if mode == Mode::Daemon {
            world.run(&["daemon", "status"]).is(0, &["history.damaged-"]);
        }
    }
}

#[test]
fn a_database_that_is_deleted_under_the_daemon_is_made_anew() {
    let world = World::new(Mode::Daemon);
    world.run(&["send", "ping"]).is(0, &[]);
    for ending in ["", "-wal", "-shm"] {
        fs::remove_file(world.home().join(format!("history.sqlite{ending}"))).unwrap();
    }
    let handle = world.agent(&[]).send(json!({"path": "ping"})).ok()["handle"].take();
    world.agent(&["--headless"]).call("query_response", json!({"handle": handle})).ok();
}

#[test]
fn an_unreadable_record_of_what_was_open_is_set_aside() {
    let mut world = World::new(Mode::Headless);
    world.configure("");
    fs::write(world.home().join("open.json"), "{\"echolot\": 1, \"works").unwrap();
    world.start_daemon();
    world.run(&["daemon", "status"]).is(0, &["open.json cannot be read", "set aside"]);
    assert_eq!(set_aside(&world, "open.unread-"), [b"{\"echolot\": 1, \"works"]);
}

#[test]
fn a_full_disk_costs_history_and_not_the_answer() {
    let mut world = World::new(Mode::Headless);
    // No file can grow past 200 blocks, which a writer sees much as it sees a full disk.
    let script = "trap '' XFSZ; ulimit -f 200; exec \"$0\"";
    world.start_daemon_as(&mut world.program("sh", &["-c", script, env!("CARGO_BIN_EXE_echolotd")]));
    let mut agent = world.agent(&[]);
    let mut sends = std::iter::repeat_with(|| agent.send(json!({"url": "{{base}}/items?count=400"})).ok());
    let unstored = sends.by_ref().take(200).find(|sent| sent["handle"].is_null()).unwrap();
    assert_eq!(unstored["body"]["items"][399]["id"], 399);
    assert_has(&unstored["warnings"], &["missing from history", "disk has room"]);
    agent.send(json!({"url": "{{base}}/items?count=400000"})).fails(&["disk"]);
    agent.send(json!({"path": "ping"})).ok();
    world.request("long", "GET", "/items?count=4000", "");
    let run = world.run(&["run", "--folder", "long", "-n", "20", "--json"]).is(0, &[]);
    let steps: Vec<_> = run.stdout.lines().take(20).collect();
    assert!(steps.iter().all(|step| step.contains("missing from history") && !step.contains("\"h_")), "{steps:?}");
    world.run(&["daemon", "status"]).is(0, &[]);
}

#[test]
fn a_deleted_workspace_fails_its_own_calls_until_it_is_back() {
    let mut world = World::new(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let away = world.path().join("away");
    fs::rename(world.workspace(), &away).unwrap();
    agent.send(json!({"path": "ping"})).fails(&["Shop.echolot is gone"]);
    world.run(&["send", "ping", "-w", "away"]).is(0, &[]);
    world.end_daemon(Signal::KILL);
    agent.send(json!({"path": "ping"})).fails(&["Shop.echolot is gone"]);
    fs::rename(&away, world.workspace()).unwrap();
    agent.send(json!({"path": "ping"})).ok();
}

#[test]
fn clients_that_stall_hold_up_nobody_and_not_the_end() {
    let mut world = World::new(Mode::Daemon);
    world.configure("[daemon]\ndrain-seconds = 0");
    let call =
        |method, params| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string() + "\n";
    let hello = call("hello", json!({"protocol": {"min": 1, "max": 1}, "role": "control", "caller": {}}));
    let flood = hello + &call("daemon.status", json!({})).repeat(100_000);
    let _stalled = ["", "{\"jsonrpc\":", &flood].map(|text| {
        let mut socket = UnixStream::connect(world.home().join("daemon.sock")).unwrap();
        socket.set_write_timeout(Some(std::time::Duration::from_millis(500))).unwrap();
        // The daemon stops reading from one that does not read.
        assert_eq!(socket.write_all(text.as_bytes()).is_err(), text == flood);
        socket
    });
    world.agent(&[]).send(json!({"path": "ping"})).ok();
    world.end_daemon(Signal::TERM);
}
