//! Commands that do not start, do not stop, or do not stop writing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::fixture::FIXTURE;
use crate::support::{Mode, World, assert_has, wait_for};

/// A launcher whose child ignores both the end of its input and SIGTERM.
const STUBBORN: &str = r#"trap '' TERM; sleep 600 & echo $! > pid; "$0" $1; wait"#;

fn is_running(world: &World) -> bool {
    let pid = fs::read_to_string(world.path().join("pid")).unwrap();
    let state = world.program("ps", &["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

#[test]
fn a_missing_command_is_told_from_a_missing_interpreter() {
    let world = World::new(Mode::Headless);
    world.check(&["--", "no-such-server"]).fails("server-starts", &["`no-such-server` was not found", "/usr/bin:/bin"]);
    world.check(&["--", "node server.js"]).fails("server-starts", &["separate words"]);
    let cases = [
        ("#!/no/python\n", 0o755, "its interpreter `/no/python` was not found"),
        ("#!/usr/bin/env no-python\n", 0o755, "its interpreter `no-python` was not found"),
        ("#!/bin/sh\r\n", 0o755, "Windows line endings"),
        ("#!/bin/sh\n", 0o644, "chmod +x"),
    ];
    for (text, mode, part) in cases {
        let script = world.path().join("server");
        fs::write(&script, text).and_then(|()| fs::set_permissions(&script, fs::Permissions::from_mode(mode))).unwrap();
        world.check(&["--", "./server"]).fails("server-starts", &[part]);
    }
}

#[test]
fn an_exit_is_reported_with_its_status_and_the_end_of_stderr() {
    let world = World::new(Mode::Headless);
    let report = world.check_script(r"seq 100 >&2; printf '\033[31mNo API key\033[0m' >&2; exit 7");
    let report = report.fails("server-starts", &["exited with status 7", "  100\n  No API key"]);
    assert!(!report.0["steps"][0]["detail"].as_str().unwrap().contains("\n  50\n"));
    world.check_script("echo 'Usage: serve --stdio'").fails("server-starts", &["status 0", "Usage: serve --stdio"]);
    world.check_script("kill -s KILL $$").fails("server-starts", &["signal 9"]);
    world.check_script("exec >&-; sleep 600").fails("server-starts", &["closed its standard output"]);
    world.check_stdio(&["exits-on=tools/list"]).fails("tools", &["exited with status 3"]);
}

#[test]
fn a_hang_shows_what_the_server_last_said() {
    let script = "printf 'Ok to proceed? (y) '; echo 'Listening on 3000' >&2; sleep 600";
    let report = World::new(Mode::Headless).check(&["--timeout", "1.5", "--", "sh", "-c", script]);
    report.fails("reachable", &["within 1.5 s", "Ok to proceed? (y)", "Listening on 3000"]);
}

#[test]
fn floods_are_bounded() {
    let world = World::new(Mode::Headless);
    let flood = r#"yes 'a line of logging' | head -c 5000000 >&2; exec "$0""#;
    world.check_script(flood).passes(&[]);
    let log =
        world.run(&["mcp", "check", "-v", "--", "sh", "-c", flood, &FIXTURE]).is(0, &["is left out", "tools/list"]);
    assert!(log.stderr.lines().count() < 2_100);
    world.check(&["--", "yes"]).fails("protocol", &["over 100000 lines"]);
    world.check(&["--", "cat", "/dev/zero"]).fails("protocol", &["more than 32.0 MB"]);
}

#[test]
fn nothing_that_a_launcher_started_outlives_the_check() {
    let world = World::new(Mode::Headless);
    assert_has(&world.check_script(STUBBORN).passes(&[]).0["notes"], &["SIGTERM"]);
    assert!(!is_running(&world));
}

#[test]
fn nothing_outlives_a_check_that_is_interrupted_or_killed() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let world = World::new(Mode::Headless);
        let script = STUBBORN.replace("$1", "hangs-on=tools/list journal=journal");
        let mut command = world.command(&["mcp", "check", "--", "sh", "-c", &script, &FIXTURE]);
        let mut check = command.stderr(Stdio::null()).spawn().unwrap();
        wait_for("the request that hangs", || world.received("tools/list").pop());
        kill_process(Pid::from_child(&check), signal).unwrap();
        assert!(!check.wait().unwrap().success());
        if signal == Signal::KILL {
            wait_for("the watchdog", || (!is_running(&world)).then_some(()));
        }
        assert!(!is_running(&world));
    }
}
