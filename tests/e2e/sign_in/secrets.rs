//! `echolot secret` where there is no keyring.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::pending::output_with_secrets;
use crate::support::{Mode, Output, World, leaks};

fn set(world: &World, arguments: &[&str], value: &[u8]) -> Output {
    let mut command = world.command(&[&["secret", "set"], arguments].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its arguments reads none of it.
    let _ = child.stdin.take().unwrap().write_all(value);
    output_with_secrets(child)
}

#[test]
fn without_a_keyring_nothing_is_stored_and_the_variable_is_named() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let value = leaks::ISSUED.as_bytes();
        set(&world, &["token", "--env", "Production"], value).is(1, &["turned off", "ECHOLOT_SECRET_PROD__TOKEN"]);
        world.run(&["secret", "remove", "token"]).is(1, &["turned off"]);
        // Nobody types a secret in vain.
        let mut terminal = world.terminal(&["secret", "set", "token"]);
        assert!(!terminal.expect("turned off").contains("Value of"));

        world.variables.remove("ECHOLOT_KEYCHAIN");
        world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/no-bus", world.path().display()));
        world.set("CI", "true");
        set(&world, &["token"], value).is(1, &["turned off", "ECHOLOT_KEYCHAIN=1"]);
    }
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
    let token = json!({"name": "token", "environment": null, "declared": true, "keyring": false, "variable": "ECHOLOT_SECRET_TOKEN"});
    assert_eq!(
        listed,
        json!([token, {"name": "key", "environment": "dev", "declared": true, "keyring": false, "variable": null}])
    );
    world.run(&["secret", "list"]).is(0, &["key    dev          not set"]);
    assert!(
        !world.run(&["secret", "list", "--env", "prod"]).is(0, &["ECHOLOT_SECRET_PROD__TOKEN"]).stdout.contains("key")
    );
}

#[test]
fn only_with_the_keyring_on_is_storing_a_secret_advised() {
    let mut world = World::new(Mode::Headless);
    world.write("environments/dev.toml", "variables = [{name = 'key', secret = true}]");
    let send = ["send", "{{base}}/?k={{key}}", "--env", "dev"];
    world.run(&send).is(1, &["ECHOLOT_SECRET_KEY where Echolot is started."]);
    // With nothing stored, the keyring is not opened.
    world.set("ECHOLOT_KEYCHAIN", 1);
    world.run(&send).is(1, &["echolot secret set key --env dev"]);
}
