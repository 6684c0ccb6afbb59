//! The inspector's commands.

use std::fs;

use crate::inspect::fixture::FIXTURE;
use crate::support::{Api, Mode, Terminal, World, assert_has};

/// Makes a guarded world with the server `shop`, which a person has added, and which gets the token as `KEY`.
fn with_shop() -> World {
    let world = World::guarded(Mode::Daemon);
    world.inspect(&["add", "shop", "-e", "KEY={{token}}"], &[]).is(0, &[]);
    world
}

#[test]
fn a_tool_that_reads_is_called_and_masked_and_another_asks() {
    let world = with_shop();
    world.shell(&["mcp", "call", "shop", "--tool", "getenv", "-a", "name=KEY", "-v"]).is(0, &["[REDACTED]"]);
    world.shell(&["mcp", "call", "shop", "--tool", "echo", "-a", "text=[REDACTED]"]).is(64, &["hidden value"]);
    world.shell(&["mcp", "log", "shop"]).is(0, &["getenv", "[REDACTED]"]);
    world.shell(&["mcp", "check", "shop"]).is(0, &["getenv"]);
    world.shell(&["mcp", "call", "shop", "--tool", "order", "--unchecked", "--headless"]).is(1, &["unsafe-send"]);
    world.shell(&["mcp", "check", "shop", "--environment", "prod", "--yes", "--headless"]).is(1, &["protected-send"]);

    let saving = ["mcp", "call", "shop", "--tool", "echo", "-a", "text=hi", "--save", "hello"];
    world.shell_approved(&saving).is(0, &["hello.mcp.toml"]);
    world.shell_approved(&["mcp", "check", "shop", "--save-baseline", "pinned.json"]).is(0, &["pinned.json"]);
}

#[test]
fn a_watch_ends_with_its_command() {
    let world = with_shop();
    world.shell(&["mcp", "watch", "shop", "--keep"]).is(1, &["only a person"]);
    world.shell(&["mcp", "unwatch", "shop"]).is(1, &["only a person"]);
    Terminal::run(world.marked(&["mcp", "watch", "shop"])).expect("atching");
    assert_eq!(world.status()["watches"], serde_json::json!([]));
}

#[test]
fn a_model_gets_nothing_unasked() {
    let world = with_shop();
    let model = Api::start();
    let options = ["--server", "shop", "--provider", "openai", "--model", "m1", "--base-url", &model.url];
    world.shell(&[&["mcp", "try", "Say hi"], &options[..]].concat()).is(75, &[]);
    assert_has(world.answer(&["deny"]), &["consent", "Say hi", &model.url]);
    assert_eq!(model.lines(), [""; 0]);
}

#[test]
fn an_agents_server_is_written_after_a_question_and_does_not_run() {
    let world = World::guarded(Mode::Daemon);
    let file = world.workspace().join("mcp-servers/mine.toml");
    world.shell_approved(&["mcp", "add", "mine", "-e", "KEY={{token}}", "--", &FIXTURE]).is(0, &["echolot trust"]);
    for options in [&[][..], &["--trust"]] {
        let refused = world.shell(&[&["mcp", "check", "mine"], options].concat()).is(1, &["nobody has reviewed it"]);
        assert!(!refused.stderr.contains("--trust"));
    }
    world.shell(&["mcp", "check", "--", &FIXTURE]).is(1, &["only the servers that a person has reviewed"]);

    world.shell(&["mcp", "remove", "mine", "--headless"]).is(1, &["Refused"]);
    assert!(file.exists());
    world.shell_approved(&["mcp", "remove", "mine"]).is(0, &[]);
    assert!(!file.exists());
}

#[test]
fn an_agents_import_of_servers_stores_no_credential() {
    let world = World::guarded(Mode::Daemon);
    let config = r#"{"mcpServers": {"other": {"command": "true", "env": {"API_TOKEN": "ghp-0123456789abcdef"}}}}"#;
    fs::write(world.path().join("client.json"), config).unwrap();
    world.shell_approved(&["mcp", "import", "client.json"]).is(0, &["other", "secret set"]);
    assert!(!world.read("mcp-servers/other.toml").contains("ghp-"));
    let secrets = world.run(&["secret", "list", "--json"]).json();
    let stored = secrets.as_array().unwrap().iter().filter(|secret| !secret["keptIn"].is_null());
    assert_eq!(stored.count(), 1);
}
