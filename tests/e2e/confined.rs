//! Commands that are kept from the state directory or from the socket, as in a coding agent's sandbox.
//!
//! Permissions stand in for the sandbox here. The real ones are in `tests/interop/coding-agents/`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::{Agent, Api, Era, Mode, Output, World};

const NEXT_STEP: &str = "their own terminal";

/// Other permissions for a file, until this is dropped.
struct Restriction {
    path: PathBuf,
    before: Permissions,
}

impl Restriction {
    fn of(path: &Path, mode: u32) -> Self {
        let before = path.metadata().unwrap().permissions();
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        Self { path: path.to_owned(), before }
    }
}

impl Drop for Restriction {
    fn drop(&mut self) {
        fs::set_permissions(&self.path, self.before.clone()).unwrap();
    }
}

/// A command that permissions hold for, also where the tests run as root.
fn confined(world: &World, arguments: &[&str]) -> Command {
    if !rustix::process::geteuid().is_root() {
        return world.command(arguments);
    }
    let without_privileges = ["--bounding-set=-all", "--inh-caps=-all", env!("CARGO_BIN_EXE_echolot")];
    world.program("setpriv", &[&without_privileges, arguments].concat())
}

fn run_confined(world: &World, arguments: &[&str]) -> Output {
    let output = confined(world, arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn a_daemon_behind_a_forbidden_socket_is_not_said_to_be_stopped() {
    let world = World::new(Mode::Daemon);
    let restriction = Restriction::of(&world.home().join("daemon.sock"), 0o000);
    for command in [&["daemon", "status"], &["daemon", "start"], &["daemon", "stop"], &["approvals", "list"]] {
        run_confined(&world, command).is(1, &["The daemon is running, but this process may not connect", NEXT_STEP]);
    }
    run_confined(&world, &["validate"]).is(0, &["no problems"]);
    drop(restriction);
    world.run(&["daemon", "status"]).is(0, &["is running"]);
}

#[test]
fn what_needs_an_unreadable_state_directory_says_so_and_the_rest_works() {
    let mut world = World::new(Mode::Daemon);
    world.run(&["send", "ping"]).is(0, &[]);
    world.set("ECHOLOT_KEYCHAIN", "1");
    world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", world.path().display()));
    let _restriction = Restriction::of(&world.home(), 0o000);
    let cause = "Could not read the state directory";
    for command in [
        &["daemon", "status"],
        &["daemon", "start"],
        &["daemon", "stop"],
        &["daemon", "logs"],
        &["history", "list"],
        &["agents", "log"],
        &["approvals", "always"],
        &["secret", "list"],
        &["flow", "runs"],
    ] {
        run_confined(&world, command).is(1, &[cause, "Permission denied", NEXT_STEP]);
    }
    assert_eq!(run_confined(&world, &["validate"]).is(0, &["no problems"]).stderr, "");
    // A job in CI may have such a home, and takes its secrets from the environment.
    run_confined(&world, &["run"]).is(0, &["1 passed", "missing from history", cause]);
}

#[test]
fn an_unreadable_state_directory_does_not_pass_for_a_fresh_one() {
    let world = World::new(Mode::Headless);
    let elsewhere = Api::start();
    let mut agent = world.agent(&["--policy", "permissive"]);
    agent.call("create_request", json!({"name": "out", "url": elsewhere.url})).ok();
    drop(agent);

    let _restriction = Restriction::of(&world.home(), 0o000);
    let mut agent = Agent::start(confined(&world, &["mcp", "serve"]), world.path().join("serve.log"), Era::Stateless);
    assert_eq!(agent.exit_code(), Some(1));
    assert!(agent.stderr().contains("Could not read the state directory"));
    assert_eq!(elsewhere.lines(), [""; 0]);
}

#[test]
fn a_state_directory_that_cannot_be_written_is_named_as_the_cause() {
    let world = World::new(Mode::Headless);
    fs::create_dir(world.home()).unwrap();
    let _restriction = Restriction::of(&world.home(), 0o500);
    let cause = "Could not use the state directory";
    run_confined(&world, &["daemon", "status"]).is(1, &["The daemon is not running"]);
    run_confined(&world, &["daemon", "start"]).is(1, &[cause, "ECHOLOT_HOME"]);
    run_confined(&world, &["run"]).is(0, &["1 passed", "missing from history", cause]);
}
