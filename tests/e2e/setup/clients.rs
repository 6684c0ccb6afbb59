//! What `setup` puts into each client's files, and when it does not.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{home_world, in_home, install_program, put, settings, snapshot, text};
use crate::support::{Agent, Era, Mode, assert_has, leaks};

#[test]
fn the_clients_that_are_found_get_a_working_server_their_rules_and_a_skill() {
    let mut world = home_world(Mode::Daemon);
    install_program(&world, "claude", "exit 1");
    put(&world, ".codex/config.toml", "model = \"mine\"\n");
    put(&world, ".gemini/settings.json", "");
    put(&world, ".cursor/permissions.json", r#"{"mcpAllowlist": ["mine:*"]}"#);
    world.set("ECHOLOT_SECRET_TOKEN", leaks::TOKEN);
    world.run(&["setup", "--yes"]).is(0, &["+ permissions.allow: \"mcp__echolot-shop\"", "Codex has the server"]);
    world.variables.remove("ECHOLOT_SECRET_TOKEN");

    let state = world.home().canonicalize().unwrap().display().to_string();
    let denied = [format!("Read(/{state}/**)"), format!("Edit(/{state}/**)")];
    let claude = json!({"permissions": {"allow": ["mcp__echolot-shop"], "deny": denied}});
    assert_eq!(settings(&world, ".claude/settings.json"), claude);
    assert_eq!(settings(&world, ".cursor/permissions.json")["mcpAllowlist"], json!(["mine:*", "echolot-shop:*"]));
    assert_eq!(settings(&world, ".gemini/policies/echolot-shop.toml")["rule"][0]["mcpName"], "echolot-shop");
    assert_eq!(settings(&world, ".gemini/policies/echolot-shop.deny.toml")["rule"][0]["decision"], "deny");
    for folder in [".claude", ".agents", ".gemini", ".cursor"] {
        assert_has(
            text(&world, &format!("{folder}/skills/echolot-shop/SKILL.md")),
            &["name: echolot-shop", "Shop API"],
        );
    }
    assert!(!in_home(&world, ".copilot").exists());

    for (file, list) in [
        (".claude.json", "mcpServers"),
        (".codex/config.toml", "mcp_servers"),
        (".gemini/settings.json", "mcpServers"),
        (".cursor/mcp.json", "mcpServers"),
    ] {
        let entry = settings(&world, file)[list]["echolot-shop"].take();
        let arguments: Vec<_> = entry["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let mut command = world.program(entry["command"].as_str().unwrap(), &arguments);
        command.env_clear().env("ECHOLOT_HOME", entry["env"]["ECHOLOT_HOME"].as_str().unwrap()).current_dir("/");
        command.env("ECHOLOT_KEYCHAIN", "0");
        Agent::start(command, world.path().join("serve.log"), Era::Stateless).send(json!({"path": "ping"})).ok();
    }
    let before = snapshot(&world);
    world.run(&["setup"]).is(0, &["No file needs a change."]);
    assert_eq!(snapshot(&world), before);
}

#[test]
fn nothing_changes_without_a_yes_or_in_an_agents_shell() {
    let mut world = home_world(Mode::Headless);
    world.run(&["setup", "codex"]).is(0, &["mcp_servers.echolot-shop", "Start the daemon.", "add --yes"]);
    let shown = world.run(&["setup", "codex", "--json"]).json();
    assert_eq!((&shown["applied"], &shown["changes"][0]["purpose"]), (&json!(false), &json!("server")));
    let mut terminal = world.terminal(&["setup", "codex"]);
    terminal.expect("Go ahead?");
    terminal.enter("n");
    assert_eq!(terminal.exit_code(), Some(1));
    world.set("CODEX_THREAD_ID", "1");
    world.run(&["setup", "codex", "--yes"]).is(0, &["mcp_servers.echolot-shop", "their own terminal"]);
    assert_eq!(snapshot(&world).len(), 0);
    world.run(&["daemon", "status"]).is(1, &[]);

    world.variables.remove("CODEX_THREAD_ID");
    world.run(&["setup", "codex", "--yes", "--headless"]).is(0, &[]);
    let set_up = snapshot(&world);
    world.set("CLAUDE_CODE_CHILD_SESSION", "1");
    world.run(&["setup", "--undo", "--yes"]).is(0, &["- mcp_servers.echolot-shop", "their own terminal"]);
    assert_eq!(snapshot(&world), set_up);
}

#[test]
fn variables_move_the_clients_files() {
    let mut world = home_world(Mode::Daemon);
    for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"] {
        world.set(variable, in_home(&world, variable).display());
    }
    world.run(&["setup", "claude-code", "codex", "gemini", "vscode", "--yes"]).is(0, &[]);
    for file in [
        "CLAUDE_CONFIG_DIR/.claude.json",
        "CLAUDE_CONFIG_DIR/settings.json",
        "CODEX_HOME/config.toml",
        "GEMINI_CLI_HOME/.gemini/settings.json",
        "COPILOT_HOME/mcp-config.json",
    ] {
        assert_has(text(&world, file), &["echolot-shop"]);
    }
    world.run(&["setup", "mcpb"]).is(64, &["gemini"]);
}

#[test]
fn a_file_that_cannot_be_used_is_left_alone_and_named_and_the_rest_is_done() {
    let world = home_world(Mode::Daemon);
    put(&world, ".claude.json", "{\"mcpServers\": {");
    put(&world, ".codex/config.toml", "token = hunter2\n");
    put(&world, ".cursor/mcp.json", "{}");
    fs::set_permissions(in_home(&world, ".cursor/mcp.json"), fs::Permissions::from_mode(0o444)).unwrap();
    put(&world, ".copilot/mcp-config.json", "");
    let huge = fs::File::options().write(true).open(in_home(&world, ".copilot/mcp-config.json")).unwrap();
    huge.set_len(64_000_001).unwrap();
    let reasons = [".claude.json is left alone", "line 1 is not valid TOML", "read-only", "limit of 64.0 MB"];
    let output = world.run(&["setup", "claude-code", "codex", "cursor", "vscode", "gemini", "--yes"]).is(1, &reasons);
    huge.set_len(0).unwrap();

    assert!(!output.stdout.contains("hunter2"));
    assert_has(output.stdout, &["Gemini CLI has the server"]);
    assert_eq!(text(&world, ".claude.json"), "{\"mcpServers\": {");
    assert_eq!(
        (text(&world, ".codex/config.toml"), text(&world, ".cursor/mcp.json")),
        ("token = hunter2\n".into(), "{}".into())
    );
    assert!(!in_home(&world, ".claude").exists());
}

#[test]
fn another_server_keeps_its_name_and_is_not_allowed() {
    let world = home_world(Mode::Daemon);
    put(&world, ".claude.json", r#"{"mcpServers": {"echolot-shop": {"command": "other"}}}"#);
    world.run(&["setup", "--name", "echolot-shop", "--yes"]).is(1, &["another server named echolot-shop"]);
    world.run(&["setup", "--yes", "--policy", "readonly"]).is(0, &["has the server echolot-shop-2"]);
    world.run(&["setup", "--yes"]).is(0, &["No file needs a change."]);
    let servers = settings(&world, ".claude.json")["mcpServers"].take();
    assert_eq!(
        (&servers["echolot-shop"], &servers["echolot-shop-2"]["args"][4]),
        (&json!({"command": "other"}), &json!("readonly"))
    );
    assert_eq!(settings(&world, ".claude/settings.json")["permissions"]["allow"], json!(["mcp__echolot-shop-2"]));
}

#[test]
fn the_sandbox_is_turned_on_only_when_asked_and_stays_on() {
    let world = home_world(Mode::Daemon);
    put(&world, ".claude/settings.json", r#"{"sandbox": {"enabled": false}}"#);
    put(
        &world,
        ".codex/config.toml",
        "sandbox_mode = \"read-only\"\n[shell_environment_policy.filters]\nA = \"exclude\"\n",
    );
    world.run(&["setup", "--yes"]).is(0, &["add --sandbox"]);
    assert_eq!(settings(&world, ".claude/settings.json")["sandbox"], json!({"enabled": false}));
    assert_eq!(settings(&world, ".codex/config.toml").get("permissions"), None);

    world.run(&["setup", "--yes", "--sandbox"]).is(0, &["- sandbox.enabled: false", "+ sandbox.enabled: true"]);
    world.run(&["setup", "--yes"]).is(0, &["No file needs a change."]);
    let workspace = world.workspace().display().to_string();
    let claude = settings(&world, ".claude/settings.json");
    assert_eq!(
        (&claude["sandbox"]["enabled"], &claude["sandbox"]["allowUnsandboxedCommands"]),
        (&json!(true), &json!(false))
    );
    assert_has(claude, &[&format!("Edit(/{workspace}/**)"), r#"{"name":"ECHOLOT_SECRET_PROD__TOKEN","mode":"deny"}"#]);
    let codex = settings(&world, ".codex/config.toml");
    let profile = &codex["permissions"][codex["default_permissions"].as_str().unwrap()];
    assert_eq!((&profile["extends"], &profile["filesystem"][&workspace]), (&json!(":read-only"), &json!("read")));
    assert_eq!(profile["filesystem"][world.home().canonicalize().unwrap().to_str().unwrap()], "deny");
    assert_eq!(codex["shell_environment_policy"], json!({"filters": {"A": "exclude", "ECHOLOT_SECRET_*": "exclude"}}));
}
