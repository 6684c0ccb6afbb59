//! `daemon install` against a stand-in for systemctl. `tests/interop` has systemd itself read the unit.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Mode, World, assert_has};

fn with_systemctl(script: &str) -> World {
    let mut world = World::new(Mode::Headless);
    let program = world.path().join("systemctl");
    fs::write(&program, format!("#!/bin/sh\necho \"$*\" >> asked\n{script}\n")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    world.set("PATH", format!("{}:/usr/bin:/bin", world.path().display()));
    world.set("HOME", world.path().display());
    world.set("ECHOLOT_HOME", world.path().join("my 100% state").display());
    world
}

#[test]
fn the_service_takes_over_from_a_running_daemon_and_is_used_from_then_on() {
    let echolot = env!("CARGO_BIN_EXE_echolot");
    let mut world = with_systemctl(&format!(
        "case $2 in restart) '{echolot}' daemon run >/dev/null 2>&1 & ;; disable) '{echolot}' daemon stop ;; esac"
    ));
    world.start_daemon();
    let by_hand = world.status()["pid"].take();
    let unit = world.path().join(".config/systemd/user/echolotd.service");
    world.run(&["daemon", "install"]).is(0, &["Installed", "starts at login"]);
    let of_service = world.status()["pid"].take();
    let text = fs::read_to_string(&unit).unwrap();
    let restarted = world.run(&["daemon", "restart"]);
    world.run(&["daemon", "uninstall"]).is(0, &["removed"]);

    restarted.is(0, &["restarted"]);
    assert_ne!(of_service, by_hand);
    assert_has(text, &[&format!("ExecStart=\"{echolot}\" daemon run"), "/my 100%% state\"\n"]);
    let asked =
        fs::read_to_string(world.path().join("asked")).unwrap().replace("--user ", "").replace(" echolotd.service", "");
    assert_eq!(asked, "daemon-reload\nenable\nrestart\nrestart\ndisable --now\ndaemon-reload\n");
    world.run(&["daemon", "status"]).is(1, &[]);
    world.run(&["daemon", "uninstall"]).is(0, &["No service"]);
}

#[test]
fn without_a_service_manager_the_running_daemon_and_an_edited_unit_are_kept() {
    let mut world = with_systemctl("echo 'Failed to connect to bus' >&2; exit 1");
    world.set("XDG_CONFIG_HOME", world.path().join("config").display());
    world.start_daemon();
    let folder = world.path().join("config/systemd/user");
    fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join("echolotd.service"), "mine")).unwrap();
    world.run(&["daemon", "install"]).is(1, &["is written", "Failed to connect to bus", "echolot daemon start"]);
    assert_eq!(fs::read_to_string(folder.join("echolotd.service.bak")).unwrap(), "mine");
    assert_eq!(world.status()["pid"], world.daemon.as_ref().unwrap().id());
}
