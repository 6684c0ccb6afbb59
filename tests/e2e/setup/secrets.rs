//! `setup` stores the secrets of the environment, and asks for the others. `tests/interop` has it use a real keyring.

use std::fs;

use serde_json::json;

use super::{home_world, put};
use crate::support::{Mode, assert_has, leaks};

#[test]
fn a_line_is_to_be_deleted_only_once_its_value_outlasts_the_daemon() {
    let mut world = home_world(Mode::Daemon);
    put(&world, ".zshrc", "# export ECHOLOT_SECRET_TOKEN=old\r\nexport ECHOLOT_SECRET_TOKEN=hunter2\r\n");
    fs::write(world.path().join(".env"), "ECHOLOT_SECRET_PROD__TOKEN=hunter2\n").unwrap();
    world.set("ECHOLOT_SECRET_TOKEN", leaks::TOKEN);
    world.set("ECHOLOT_SECRET_PROD__TOKEN", leaks::PROD_TOKEN);
    let parts =
        ["No client was found", "daemon's memory", ".zshrc:2", ".env:1", "secret set token --env prod --command"];
    let in_memory = world.run(&["setup", "--yes"]).is(0, &parts).stdout;
    assert!(!in_memory.to_lowercase().contains("delete") && !in_memory.contains("hunter2"), "{in_memory}");

    world.run(&["secret", "set", "token", "--command", "echo from-the-command"]).is(0, &[]);
    world.run(&["setup", "--yes"]).is(0, &["was not replaced", "delete it at", ".zshrc:2"]);
    world.variables.retain(|name, _| !name.starts_with("ECHOLOT_SECRET_"));
    let listed = world.run(&["secret", "list", "--json"]).json();
    assert_eq!((&listed[0]["keptIn"], &listed[1]["keptIn"]), (&json!("command"), &json!("memory")));
}

#[test]
fn a_missing_secret_is_asked_for_on_a_terminal_and_named_without_one() {
    let world = home_world(Mode::Daemon);
    world.run(&["setup", "--yes"]).is(0, &["has no value yet", "echolot secret set token"]);
    let mut terminal = world.terminal(&["setup", "codex"]);
    assert_has(terminal.expect("Go ahead?"), &["config.toml", "for the secret token"]);
    terminal.enter("y");
    terminal.expect("Enter skips it): ");
    terminal.enter(leaks::TOKEN);
    terminal.expect("Codex has the server");
    assert_eq!(terminal.exit_code(), Some(0));
    world.agent(&[]).send(json!({"path": "ping"})).ok();
}
