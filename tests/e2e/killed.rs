//! An import or an edit is killed while it writes. Each single moment is tried in the tests of `echolot-workspace`.

use std::fs;
use std::process::{Child, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Api, Mode, WAIT_TIMEOUT, World, signal};

const OPERATIONS: usize = 400;
const PENDING: &str = ".echolot-change";

fn spec(server: &str, summary: &str) -> String {
    let operation = |at| json!({"get": {"operationId": format!("o{at}"), "summary": summary}});
    let paths: Value = (0..OPERATIONS).map(|at| (format!("/p{at}"), operation(at))).collect();
    let info = json!({"title": "Pets", "version": "1"});
    json!({"openapi": "3.0.3", "info": info, "servers": [{"url": server}], "paths": paths}).to_string()
}

impl World {
    /// Starts a command, and returns once `marker` exists or the command has ended. `marker` is relative to the world.
    fn start_until(&self, arguments: &[&str], marker: &str) -> Child {
        let mut command = self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let started = std::time::Instant::now();
        // This loop does not sleep, since the steps of a change take only moments.
        while !self.path().join(marker).exists() && command.try_wait().unwrap().is_none() {
            assert!(started.elapsed() < WAIT_TIMEOUT, "gave up waiting for {marker}");
            std::thread::yield_now();
        }
        command
    }

    /// Kills whichever process does the writing.
    fn kill_at(&mut self, arguments: &[&str], marker: &str) {
        let mut command = self.start_until(arguments, marker);
        if self.daemon.is_some() {
            self.end_daemon(Signal::KILL);
            command.wait().unwrap();
            self.start_daemon();
        } else {
            command.kill().unwrap();
            command.wait().unwrap();
        }
    }

    fn requests_named(&self, name: &str) -> usize {
        self.files().iter().filter(|(file, text)| file.ends_with(".req.toml") && text.contains(name)).count()
    }

    #[track_caller]
    fn assert_no_temporary_files(&self) {
        assert_eq!(self.files().keys().find(|file| file.contains(".echolot-")), None);
    }
}

#[test]
fn an_import_is_whole_or_absent_and_never_lends_the_workspaces_token() {
    for mode in Mode::BOTH {
        for marker in [&format!("{PENDING}/new/requests"), "specs", "requests/pets"] {
            let mut world = World::new(mode);
            let imported_api = Api::start();
            fs::write(world.path().join("pets.json"), spec(&imported_api.url, "First")).unwrap();
            let before = world.files();
            world.kill_at(&["import", "pets.json"], &format!("Shop.echolot/{marker}"));

            let is_imported = world.run(&["send", "pets/o0"]).code == 0;
            if is_imported {
                assert_eq!(world.requests_named("First"), OPERATIONS);
                assert_eq!(imported_api.last().header("authorization"), None);
                world.assert_no_temporary_files();
            } else {
                assert_eq!(world.files(), before);
            }
        }
    }
}

#[test]
fn an_import_into_a_new_workspace_makes_all_of_it_or_no_folder() {
    for mode in Mode::BOTH {
        for marker in [&format!("{PENDING}/new/requests"), "specs"] {
            let mut world = World::new(mode);
            fs::write(world.path().join("pets.json"), spec(&world.api.url, "First")).unwrap();
            world.kill_at(&["import", "pets.json", "-w", "fresh.echolot"], &format!("fresh.echolot/{marker}"));
            let validated = world.run(&["validate", "fresh.echolot"]);
            if world.path().join("fresh.echolot").exists() {
                validated.is(0, &[&format!("{OPERATIONS} requests")]);
                assert!(!world.path().join("fresh.echolot").join(PENDING).exists());
            }
        }
    }
}

#[test]
fn a_connected_agent_finds_a_spec_applied_to_all_requests_or_to_none() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        fs::write(world.path().join("pets.json"), spec(&world.api.url, "First")).unwrap();
        world.run(&["import", "pets.json"]).is(0, &[]);
        let mut agent = world.agent(&[]);
        world.write("specs/pets.json", spec(&world.api.url, "Second"));
        world.kill_at(&["spec", "apply", "pets"], &format!("Shop.echolot/{PENDING}/steps.json"));

        agent.call("list_requests", json!({})).ok();
        assert_eq!(world.requests_named("Second"), OPERATIONS);
        world.assert_no_temporary_files();
        world.run(&["spec", "check", "pets"]).is(0, &["in step"]);
    }
}

#[test]
fn a_reader_does_not_undo_an_import_that_is_only_suspended() {
    let world = World::new(Mode::Headless);
    fs::write(world.path().join("pets.json"), spec(&world.api.url, "First")).unwrap();
    let staged = format!("Shop.echolot/{PENDING}/new/requests");
    let mut import = world.start_until(&["import", "pets.json"], &staged);
    if import.try_wait().unwrap().is_none() {
        signal(import.id(), Signal::STOP);
    }
    let mut reader = world.command(&["send", "ping"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    // A reader goes on beside staging, and rightly waits if the import has come further than that.
    let steps = world.workspace().join(PENDING).join("steps.json");
    crate::support::wait_until("the reader", || steps.exists() || reader.try_wait().unwrap().is_some());
    if import.try_wait().unwrap().is_none() {
        signal(import.id(), Signal::CONT);
    }
    assert!(import.wait().unwrap().success() && reader.wait().unwrap().success());
    assert_eq!(world.requests_named("First"), OPERATIONS);
}

#[test]
fn the_servers_of_a_configuration_arrive_together() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let servers: Value = (0..100).map(|at| (format!("s{at}"), json!({"command": "serve"}))).collect();
        fs::write(world.path().join("client.json"), json!({"mcpServers": servers}).to_string()).unwrap();
        world.kill_at(&["mcp", "import", "client.json"], "Shop.echolot/mcp-servers");
        assert_eq!(world.run(&["mcp", "list", "--json"]).json().as_array().unwrap().len(), 100);
        world.assert_no_temporary_files();
    }
}
