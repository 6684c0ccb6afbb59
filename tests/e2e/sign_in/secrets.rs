//! `echolot secret` where there is no keyring.

use std::io::Write;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use super::pending::output_with_secrets;
use crate::support::{Mode, Output, World, assert_has, leaks};

pub(super) fn set(world: &World, arguments: &[&str], value: &[u8]) -> Output {
    let mut command = world.command(&[&["secret", "set"], arguments].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its arguments reads none of it.
    let _ = child.stdin.take().unwrap().write_all(value);
    output_with_secrets(child)
}

/// Makes a world in which no variable gives `token` a value.
pub(super) fn without_variables(mode: Mode) -> World {
    let mut world = World::new(mode);
    world.variables.retain(|name, _| !name.starts_with("ECHOLOT_SECRET_"));
    world
}

fn lose_the_bus(world: &mut World) {
    world.variables.remove("ECHOLOT_KEYCHAIN");
    world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", world.path().display()));
}

#[test]
fn without_a_keyring_or_a_daemon_nothing_is_stored_and_the_next_step_is_named() {
    let mut world = without_variables(Mode::Headless);
    let value = leaks::ISSUED.as_bytes();
    set(&world, &["token"], value).is(1, &["turned off", "echolot daemon start", "--command"]);
    world.run(&["secret", "remove", "token"]).is(1, &["No secret `token` is stored"]);
    // Nobody types a secret in vain.
    let mut terminal = world.terminal(&["secret", "set", "token"]);
    assert!(!terminal.expect("turned off").contains("Value of"));

    lose_the_bus(&mut world);
    set(&world, &["token"], value).is(1, &["There is no keyring", "echolot daemon start"]);
    world.set("CI", "true");
    set(&world, &["token"], value).is(1, &["turned off", "ECHOLOT_KEYCHAIN=1"]);
}

#[test]
fn without_a_keyring_the_daemon_keeps_a_secret_until_it_stops() {
    for is_turned_off in [true, false] {
        let mut world = without_variables(Mode::Daemon);
        if !is_turned_off {
            lose_the_bus(&mut world);
        }
        set(&world, &["token"], leaks::TOKEN.as_bytes()).is(0, &["memory", "until it stops", "--command"]);
        let stored = set(&world, &["token", "--env", "dev", "--json"], leaks::ISSUED.as_bytes()).json();
        assert_eq!((&stored["keptIn"], &stored["durable"]), (&json!("memory"), &json!(false)));
        world.run(&["secret", "list"]).is(0, &["token  (all)        memory"]);

        let mut agent = world.agent(&[]);
        assert_has(agent.send(json!({"url": "{{base}}/forms.txt"})).ok(), &["[REDACTED]"]);
        assert_eq!(world.api.last().header("authorization"), Some(format!("Bearer {}", leaks::TOKEN)));
        agent.send(json!({"path": "ping", "environment": "dev"})).ok();
        assert_eq!(world.api.last().header("authorization"), Some(format!("Bearer {}", leaks::ISSUED)));
        world.run(&["send", "ping", "--headless"]).is(1, &["daemon's memory", "without the daemon"]);

        assert_eq!(world.status()["has_secrets_in_memory"], true);
        world.end_daemon(Signal::TERM);
        world.start_daemon();
        world.run(&["send", "ping"]).is(1, &["daemon's memory", "restarted", "echolot secret set token"]);
        let listed = world.run(&["secret", "list", "--json"]).json();
        assert_eq!((&listed[0]["keptIn"], &listed[0]["lost"]), (&json!(null), &json!(true)));
        set(&world, &["token"], leaks::TOKEN.as_bytes()).is(0, &[]);
        world.run(&["send", "ping"]).is(0, &[]);
        // The workspace's value does not take the place of the environment's that was lost.
        world.run(&["send", "ping", "--env", "dev"]).is(1, &["secret set token --env dev"]);
        world.run(&["secret", "remove", "token"]).is(0, &["Removed token from the daemon's memory"]);
        assert!(!world.run(&["send", "ping"]).is(1, &["has no value"]).stderr.contains("memory"));
    }
}

#[test]
fn a_credential_from_a_file_is_not_moved_to_memory() {
    let world = without_variables(Mode::Daemon);
    world.write("../call.sh", format!("curl -H 'X-Api-Key: from-a-file-73c1' {}/load", world.api.url));
    let report = world.run(&["import", "call.sh"]).is(0, &["echolot secret set", "--command"]);
    assert!(!report.stdout.contains("ECHOLOT_SECRET"));
    assert!(!world.run(&["secret", "list"]).is(0, &["not set"]).stdout.contains("memory"));
}

#[test]
fn wrong_input_is_refused_and_not_repeated() {
    let world = World::new(Mode::Headless);
    set(&world, &["token", leaks::ISSUED], b"").is(64, &["no value", "shell's history"]);
    set(&world, &[&format!("token={}", leaks::ISSUED)], b"x").is(64, &["not the name of a variable"]);
    set(&world, &["token"], b"\r\n").is(64, &["empty"]);
    set(&world, &["token"], b"\xff\xfe").is(64, &["not UTF-8"]);
    set(&world, &["token"], &[b'x'; 64_001]).is(1, &["limit of 64.0 kB"]);
    set(&world, &["token", "--env", "prd"], b"x").is(64, &["Did you mean `prod`"]);
}

#[test]
fn the_list_says_where_each_value_comes_from() {
    let world = World::new(Mode::Headless);
    world.write("environments/dev.toml", "variables = [{name = 'key', secret = true}]");
    let listed = world.run(&["secret", "list", "--json"]).json();
    let token = json!({"name": "token", "environment": null, "declared": true, "keyring": false, "variable": "ECHOLOT_SECRET_TOKEN", "keptIn": "environment"});
    assert_eq!(
        listed,
        json!([token, {"name": "key", "environment": "dev", "declared": true, "keyring": false, "variable": null, "keptIn": null}])
    );
    world.run(&["secret", "list"]).is(0, &["key    dev          not set"]);
    assert!(
        !world.run(&["secret", "list", "--env", "prod"]).is(0, &["ECHOLOT_SECRET_PROD__TOKEN"]).stdout.contains("key")
    );
}

#[test]
fn only_a_person_is_told_of_the_variable_for_ci() {
    let world = without_variables(Mode::Headless);
    world.run(&["send", "ping"]).is(1, &["echolot secret set token", "ECHOLOT_SECRET_TOKEN only in CI"]);
    let answer = world.agent(&[]).request("tools/call", json!({"name": "send_request", "arguments": {"path": "ping"}}));
    assert_has(&answer, &["echolot secret set token"]);
    assert!(!answer.to_string().contains("ECHOLOT_SECRET"));
}
