//! `setup` starts the daemon, and has a stand-in for systemctl start it at login.

#![cfg(target_os = "linux")]

use std::fs;

use super::{home_world, install_program, put, snapshot, text};
use crate::support::{Mode, assert_has};

const UNIT: &str = ".config/systemd/user/echolotd.service";

#[test]
fn without_a_service_manager_or_a_client_the_daemon_is_started_all_the_same() {
    let world = home_world(Mode::Headless);
    let output = world.run(&["setup", "--yes"]);
    world.run(&["daemon", "stop"]).is(0, &["The daemon stopped"]);
    output.is(0, &["will not start at login", "No client was found", "The daemon runs"]);
    assert_eq!(snapshot(&world).len(), 0);
}

#[test]
fn the_service_comes_and_goes_without_ending_the_daemon() {
    let world = home_world(Mode::Daemon);
    install_program(&world, "systemctl", "echo \"$2\" >> asked");
    world.run(&["setup", "codex", "gemini", "--yes"]).is(0, &["and starts at login"]);
    world.run(&["setup", "gemini", "--undo", "--yes"]).is(0, &[]);
    assert_has(text(&world, UNIT), &["daemon run"]);
    world.run(&["doctor"]).is(0, &["and starts at login"]);
    world.run(&["setup", "--undo", "--yes"]).is(0, &[]);
    assert_eq!(snapshot(&world).len(), 0);
    let asked = fs::read_to_string(world.path().join("asked")).unwrap();
    assert_eq!(asked, "show-environment\ndaemon-reload\nenable\ndisable\n");
    assert_eq!(world.status()["pid"], world.daemon.as_ref().unwrap().id());

    put(&world, UNIT, "mine");
    world.run(&["setup", "--yes"]).is(0, &["echolotd.service differs"]);
    world.run(&["setup", "--undo", "--yes"]).is(0, &[]);
    assert_eq!(text(&world, UNIT), "mine");
}
