//! What the state directory holds of a workspace follows it to another folder, and never goes to a copy.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::inspect::fixture::FIXTURE;
use crate::support::{Api, Mode, World, wait_until};

/// How much of each kind of state a workspace has.
#[derive(Debug, Default, PartialEq)]
struct StateCounts {
    exchanges: usize,
    agents_calls: usize,
    runs: usize,
    approvals: usize,
    reviewed_servers: usize,
}

impl World {
    /// A workspace with some of each kind of state. The daemon runs afterwards only if `mode` says so.
    fn with_state(mode: Mode, id: Option<&str>) -> Self {
        let mut world = Self::new(Mode::Daemon);
        world.set_id(&world.workspace(), id);
        world.write("requests/load.txt", "rope");
        world.request("upload", "POST", "/upload", "body = {stream-from = 'load.txt'}");
        world.flow("it", "", "first request request = 'ping'", "");
        world.run(&["flow", "run", "it"]).is(0, &[]);
        world.run(&["mcp", "add", "local", "--", &FIXTURE, "live"]).is(0, &[]);
        let mut agent = world.agent(&[]);
        let call = agent.begin_call("send_request", json!({"path": "upload"}));
        world.answer(&["allow", "--always"]);
        agent.end_call(call).ok();
        drop(agent);
        if mode == Mode::Headless {
            world.end_daemon(Signal::TERM);
        }
        assert_eq!(world.state_of(&world.workspace()), full_state());
        world
    }

    fn review_script(&self) {
        self.write("requests/ping.pre.js", "console.log('reviewed')");
        let mut terminal = self.terminal(&["trust"]);
        terminal.expect("Trust it?");
        terminal.enter("y");
        terminal.expect("Trusted 1 script");
    }

    fn set_id(&self, folder: &Path, id: Option<&str>) {
        let file = folder.join("workspace.toml");
        let text = fs::read_to_string(&file).unwrap();
        let rest: Vec<_> = text.lines().filter(|line| !line.starts_with("id = ")).collect();
        fs::write(file, id.map(|id| format!("id = '{id}'\n")).unwrap_or_default() + &rest.join("\n")).unwrap();
    }

    fn state_of(&self, folder: &Path) -> StateCounts {
        let listed = |command: &[&str]| -> Vec<Value> {
            let output = self.run(&[command, &["-w", folder.to_str().unwrap(), "--json"]].concat()).is(0, &[]).stdout;
            let lines = || output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            serde_json::from_str(&output).unwrap_or_else(|_| lines())
        };
        let exchanges = listed(&["history", "list"]).len();
        let approvals = self.run(&["approvals", "always", "--json"]).json();
        StateCounts {
            exchanges,
            agents_calls: listed(&["agents", "log"]).iter().filter(|call| call["workspace"] == json!(folder)).count(),
            runs: listed(&["flow", "runs"]).len(),
            approvals: approvals
                .as_array()
                .unwrap()
                .iter()
                .filter(|approval| approval["workspace"] == json!(folder))
                .count(),
            reviewed_servers: listed(&["mcp", "list"]).iter().filter(|server| server["review"].is_null()).count(),
        }
    }

    /// Moves a folder. `to` is relative to the world.
    fn rename(&self, from: &Path, to: &str) -> PathBuf {
        let to = self.path().join(to);
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::rename(from, &to).unwrap();
        to
    }

    /// Copies a folder and keeps the files' times, as a move to another disk does.
    fn copy(&self, from: &Path, to: &str) -> PathBuf {
        let to = self.path().join(to);
        assert!(self.program("cp", &["-Rp"]).arg(from).arg(&to).status().unwrap().success());
        to
    }
}

fn full_state() -> StateCounts {
    StateCounts { exchanges: 2, agents_calls: 1, runs: 1, approvals: 1, reviewed_servers: 1 }
}

fn state_without_review() -> StateCounts {
    StateCounts { reviewed_servers: 0, ..full_state() }
}

#[test]
fn all_state_follows_a_rename_and_a_move_and_the_way_back() {
    for (mode, id) in [(Mode::Headless, None), (Mode::Daemon, Some("5f0c"))] {
        let world = World::with_state(mode, id);
        let mut folder = world.workspace();
        for name in ["Store.echolot", "elsewhere/deep/Store.echolot", "Shop.echolot"] {
            folder = world.rename(&folder, name);
            assert_eq!(world.state_of(&folder), full_state(), "{name}");
        }
        let folder = world.rename(&folder, "Last.echolot");
        world.agent(&[]).send(json!({"path": "upload"})).ok();
        world.run(&["flow", "rerun", "last", "--from", "first"]).is(0, &[]);
        if mode == Mode::Daemon {
            assert_eq!(world.status()["workspaces"], json!([folder]));
            assert_eq!(world.status()["problems"], json!([]));
        }
    }
}

#[test]
fn a_copy_gets_nothing_even_once_the_original_is_gone() {
    for mode in Mode::BOTH {
        let world = World::with_state(mode, Some("5f0c"));
        let copy = world.copy(&world.workspace(), "Copy.echolot");
        assert_eq!(world.state_of(&copy), StateCounts::default());
        assert_eq!(world.state_of(&world.workspace()), full_state());
        fs::remove_dir_all(world.workspace()).unwrap();
        assert_eq!(world.state_of(&copy), StateCounts::default());
    }
}

#[test]
fn a_copy_that_is_used_before_the_renamed_original_gets_nothing() {
    for copy_name in ["Copy.echolot", "Shop.echolot"] {
        let world = World::with_state(Mode::Headless, Some("5f0c"));
        let renamed = world.rename(&world.workspace(), "Store.echolot");
        assert_eq!(world.state_of(&world.copy(&renamed, copy_name)), StateCounts::default());
        assert_eq!(world.state_of(&renamed), full_state());
    }
}

#[test]
fn the_id_tells_a_workspace_that_has_come_from_another_disk_and_carries_no_review() {
    let cases = Mode::BOTH.map(|mode| (mode, "5f0c", state_without_review()));
    for (mode, id, expected) in cases.into_iter().chain([(Mode::Headless, "other", StateCounts::default())]) {
        let world = World::with_state(mode, Some("5f0c"));
        world.review_script();
        let arrived = world.copy(&world.workspace(), "Arrived.echolot");
        world.set_id(&arrived, Some(id));
        fs::remove_dir_all(world.workspace()).unwrap();
        assert_eq!(world.state_of(&arrived), expected);
        world.terminal(&["trust"]).expect("Trust it?");
    }
}

#[test]
fn the_id_gets_no_review_by_way_of_the_old_folder() {
    let world = World::with_state(Mode::Headless, Some("5f0c"));
    let arrived = world.copy(&world.workspace(), "Arrived.echolot");
    fs::remove_dir_all(world.workspace()).unwrap();
    assert_eq!(world.state_of(&arrived), state_without_review());
    assert_eq!(world.state_of(&world.rename(&arrived, "Shop.echolot")), state_without_review());
}

#[test]
fn the_id_gets_no_review_that_was_set_aside() {
    let world = World::with_state(Mode::Headless, Some("5f0c"));
    let backup = world.copy(&world.workspace(), "backup");
    let use_another_in_its_place = || {
        world.run(&["init", "Shop.echolot"]).is(0, &[]);
        assert_eq!(world.state_of(&world.workspace()), StateCounts::default());
        fs::remove_dir_all(world.workspace()).unwrap();
    };
    fs::remove_dir_all(world.workspace()).unwrap();
    use_another_in_its_place();
    assert_eq!(world.state_of(&world.rename(&backup, "Shop.echolot")), state_without_review());

    let moved = world.rename(&world.workspace(), "elsewhere/Shop.echolot");
    use_another_in_its_place();
    assert_eq!(world.state_of(&moved), state_without_review());
}

#[test]
fn another_workspace_in_the_old_folder_takes_nothing_away() {
    let world = World::with_state(Mode::Daemon, Some("5f0c"));
    let moved = world.rename(&world.workspace(), "elsewhere/Shop.echolot");
    world.run(&["init", "Shop.echolot"]).is(0, &[]);
    world.run(&["approvals", "always"]).is(0, &["upload"]);
    assert_eq!(world.state_of(&world.workspace()), StateCounts::default());
    assert_eq!(world.state_of(&moved), full_state());
}

#[test]
fn an_agents_host_stays_new_and_a_reviewed_script_stays_reviewed() {
    let world = World::new(Mode::Headless);
    let elsewhere = Api::start();
    let mut editor = world.agent(&["--policy", "permissive"]);
    world.review_script();
    editor.call("create_request", json!({"name": "far", "url": format!("{}/far", elsewhere.url)})).ok();
    drop(editor);

    world.rename(&world.workspace(), "Store.echolot");
    let mut agent = world.agent(&[]);
    agent.send(json!({"path": "far"})).fails(&["new-host"]);
    assert_eq!(elsewhere.lines(), [""; 0]);
    agent.send(json!({"path": "ping"})).ok();
}

#[test]
fn a_kept_watch_goes_on_in_the_new_folder() {
    let mut world = World::new(Mode::Daemon);
    world.run(&["mcp", "add", "local", "--", &FIXTURE, "live"]).is(0, &[]);
    world.run(&["mcp", "watch", "local", "--keep"]).is(0, &[]);
    let assert_watched_in = |world: &World, folder: &Path| {
        wait_until("the watch", || world.status()["watches"][0]["state"] == "watching");
        let status = world.status();
        assert_eq!(status["watches"].as_array().unwrap().len(), 1);
        assert_eq!(status["watches"][0]["workspace"], json!(folder));
        assert_eq!(status["workspaces"], json!([folder]));
    };
    let renamed = world.rename(&world.workspace(), "Store.echolot");
    world.run(&["send", "ping"]).is(0, &[]);
    assert_watched_in(&world, &renamed);

    world.end_daemon(Signal::TERM);
    let renamed = world.rename(&renamed, "Market.echolot");
    world.run(&["send", "ping"]).is(0, &[]);
    world.start_daemon();
    assert_watched_in(&world, &renamed);
}
