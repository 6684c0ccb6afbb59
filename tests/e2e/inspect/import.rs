//! `echolot mcp import`, which reads the servers out of MCP clients' configuration files.

use std::fs;

use serde_json::json;

use super::fixture::FIXTURE;
use crate::support::{Mode, World, assert_has, leaks};

/// The clients' files lie outside the world, since they hold test secrets on purpose.
fn with_home() -> (World, tempfile::TempDir) {
    let mut world = World::new(Mode::Headless);
    let home = tempfile::tempdir().unwrap();
    world.set("HOME", home.path().display());
    (world, home)
}

fn put(path: std::path::PathBuf, text: impl ToString) {
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text.to_string())).unwrap();
}

#[test]
fn the_files_of_all_six_clients_are_found() {
    let (world, home) = with_home();
    let settings = home.path().join(if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" });
    let one = |name: &str, server| json!({"mcpServers": {name: server}});
    put(
        settings.join("Claude/claude_desktop_config.json"),
        one("desktop", json!({"command": "a", "env": {"PORT": 80}})),
    );
    put(
        home.path().join(".claude.json"),
        json!({"projects": {"/projects/shop": one("code", json!({"command": "b"}))}}),
    );
    put(world.path().join(".mcp.json"), one("project", json!({"command": "c", "args": ["${MODE:-fast}"]})));
    put(home.path().join(".cursor/mcp.json"), one("cursor", json!({"command": "npx -y 'a b'"})));
    put(
        home.path().join(".codeium/windsurf/mcp_config.json"),
        one("windsurf", json!({"serverUrl": "https://w.example/mcp"})),
    );
    let vscode = r#"{ // mine
        "servers": {"vscode": {"url": "https://v.example", "headers": {"X-Key": "${input:key}"},},}, }"#;
    put(world.path().join(".vscode/mcp.json"), format!("\u{feff}{}", vscode.replace('\n', "\r\n")));
    let codex = "model = 'a'\n[mcp_servers.codex]\nurl = 'https://c.example'\nbearer_token_env_var = 'C_TOKEN'\n";
    put(home.path().join(".codex/config.toml"), codex);

    world.run(&["mcp", "import"]).is(0, &["Imported 7 servers", "echolot trust", "secret set vscode-key"]);
    let expected: [(&str, &[&str]); 7] = [
        ("desktop", &["name = \"PORT\"\nvalue = \"80\""]),
        ("code", &["working-directory = \"/projects/shop\""]),
        ("project", &["{{$env('MODE', 'fast')}}", "working-directory = \"..\""]),
        ("cursor", &["command = \"npx\"\narguments = [\"-y\", \"a b\"]"]),
        ("windsurf", &["url = \"https://w.example/mcp\""]),
        ("vscode", &["{{vscode-key}}"]),
        ("codex", &["Bearer {{$env('C_TOKEN')}}"]),
    ];
    for (slug, parts) in &expected {
        assert_has(world.read(&format!("mcp-servers/{slug}.toml")), parts);
    }
    world.run(&["validate"]).is(0, &[]);
    world.run(&["mcp", "import"]).is(0, &["Imported 0 servers", "in the workspace already"]);
}

#[test]
fn a_literal_credential_becomes_a_secret_that_then_works() {
    let (mut world, home) = with_home();
    let server =
        json!({"command": *FIXTURE, "args": ["--api-key", leaks::ISSUED], "env": {"SHOP_TOKEN": leaks::TOKEN}});
    let file = home.path().join(".cursor/mcp.json");
    put(file.clone(), json!({"mcpServers": {"shop": server}}));
    let before = fs::read(&file).unwrap();
    world.run(&["mcp", "import", "cursor"]).is(0, &["secret set shop-token", "secret set shop-api-key", "--command"]);
    assert_eq!(fs::read(&file).unwrap(), before);

    world.set("ECHOLOT_SECRET_SHOP_TOKEN", "one");
    world.set("ECHOLOT_SECRET_SHOP_API_KEY", "two");
    let call = ["mcp", "call", "shop", "--tool", "getenv", "-a", "name=SHOP_TOKEN"];
    world.run(&call).is(1, &["echolot trust"]);
    assert_eq!(world.run(&[&call[..], &["--trust"]].concat()).json()["structuredContent"]["value"], "one");
}

#[test]
fn an_imported_file_cannot_claim_a_secret_of_the_workspace() {
    let world = World::new(Mode::Headless);
    let server = json!({"url": "https://a.example/?a={{token}}", "headers": {"Token": "x"}});
    put(world.path().join("theirs.json"), json!({"token": server}));
    world.run(&["mcp", "import", "theirs.json"]).is(0, &["secret set token-2"]);
    assert!(!world.read("mcp-servers/token.toml").contains("{{token}}"));
}

#[test]
fn what_cannot_be_imported_is_named_and_spares_the_rest() {
    let (world, home) = with_home();
    world.run(&["mcp", "import"]).is(1, &["None of these files exists", ".cursor/mcp.json"]);
    world.run(&["mcp", "import", "cursr"]).is(64, &["Did you mean `cursor`?"]);
    put(home.path().join(".cursor/mcp.json"), "{\n\"mcpServers\": {");
    let servers = json!({
        "empty": {},
        "socket": {"type": "ws", "url": "ws://a.example"},
        "helped": {"url": "https://a.example", "headersHelper": "touch ran"},
        "us": {"command": "/bin/echolot", "args": ["mcp", "serve"]},
    });
    put(world.path().join(".mcp.json"), json!({"mcpServers": servers}));
    let parts = [
        "line 2",
        "no `command` and no `url`",
        "ws is not supported",
        "headersHelper was left out",
        "Echolot itself",
        "Imported 1 server.",
    ];
    world.run(&["mcp", "import"]).is(1, &parts);
    assert!(!world.path().join("ran").exists());
}
