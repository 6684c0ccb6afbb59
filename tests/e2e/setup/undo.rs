//! `setup --undo` takes back its own changes, and no others.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{home_world, in_home, put, settings, snapshot, text};
use crate::support::{Mode, assert_has};

const ALL: [&str; 6] = ["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini"];

#[test]
fn two_workspaces_come_and_go_and_the_home_folder_is_as_it_was() {
    let world = home_world(Mode::Daemon);
    put(&world, ".claude.json", r#"{"mcpServers":{"mine":{"command":"x"}},"n":1.50}"#);
    put(&world, ".claude/settings.json", "\u{feff}{\r\n\t\"permissions\": {\"allow\": [\"mcp__echolot-shop\"]}\r\n}");
    put(&world, ".gemini/settings.json", "{\n  // my theme\n  \"theme\": \"dark\" // really\n}\n");
    put(&world, "dotfiles/codex", "# my model\r\nmodel = 'a'\r\n\r\n[mcp_servers.mine] # old\r\ncommand = 'x'");
    fs::set_permissions(in_home(&world, "dotfiles/codex"), fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(in_home(&world, ".codex")).unwrap();
    symlink("../dotfiles/codex", in_home(&world, ".codex/config.toml")).unwrap();
    world.run(&["init", "other/Bank.echolot"]).is(0, &[]);
    let before = snapshot(&world);

    for workspace in ["Shop.echolot", "other/Bank.echolot"] {
        world.run(&[&["setup", "--yes", "--sandbox", "-w", workspace], &ALL[..]].concat()).is(0, &[]);
    }
    assert_has(text(&world, "dotfiles/codex"), &["# my model\r\n", "# old\r\n", "[mcp_servers.echolot-bank]\r\n"]);
    assert_has(text(&world, ".gemini/settings.json"), &["// my theme", "// really", "echolot-shop"]);
    world.run(&["setup", "--undo", "--yes"]).is(0, &["Undone."]);
    assert!(!text(&world, ".codex/config.toml").to_lowercase().contains("shop"));
    world.run(&["setup", "--sandbox", "-w", "other/Bank.echolot"]).is(0, &["No file needs a change."]);

    world.run(&["setup", "--undo", "--yes", "codex", "-w", "other/Bank.echolot"]).is(0, &[]);
    assert_has(text(&world, ".claude.json"), &["echolot-bank"]);
    fs::remove_dir_all(world.path().join("other/Bank.echolot")).unwrap();
    world.run(&["setup", "--undo", "--yes", "-w", "nowhere"]).is(64, &["other/Bank.echolot"]);
    world.run(&["setup", "--undo", "--yes", "-w", "other/Bank.echolot"]).is(0, &[]);
    assert_eq!(snapshot(&world), before);
    world.run(&["setup", "--undo", "--yes"]).is(0, &["nothing to undo"]);
}

#[test]
fn what_was_changed_since_stays() {
    let world = home_world(Mode::Daemon);
    world.run(&["setup", "--yes", "--sandbox", "claude-code", "codex"]).is(0, &[]);
    // A client rewrites its file in its own way.
    let mut claude = settings(&world, ".claude.json");
    claude["numStartups"] = 3.into();
    put(&world, ".claude.json", claude.to_string());
    put(&world, ".claude/skills/echolot-shop/SKILL.md", "mine");
    put(
        &world,
        ".codex/config.toml",
        text(&world, ".codex/config.toml") + "[permissions.echolot.network]\nenabled = true\n",
    );

    world
        .run(&["setup", "--undo", "--yes"])
        .is(0, &["SKILL.md was changed after setup wrote it", "Codex's sandbox stays"]);
    assert_eq!(settings(&world, ".claude.json"), json!({"numStartups": 3}));
    assert_eq!(text(&world, ".claude/skills/echolot-shop/SKILL.md"), "mine");
    let codex = settings(&world, ".codex/config.toml");
    assert_eq!((&codex["default_permissions"], codex.get("mcp_servers")), (&json!("echolot"), None));
}

#[test]
fn an_entry_of_the_persons_own_is_completed_and_then_is_theirs_again() {
    let world = home_world(Mode::Daemon);
    let arguments = json!(["mcp", "serve", world.workspace(), "--policy", "readonly"]);
    let own =
        format!("[mcp_servers.my_shop]\ncommand = '/gone/echolot'\nargs = {arguments}\nenv = {{ KEY = 'hunter2' }}\n");
    put(&world, ".codex/config.toml", &own);
    world.run(&["setup", "--yes"]).is(0, &["has the server my_shop"]);
    world.run(&["setup", "--yes"]).is(0, &["No file needs a change."]);
    let entry = settings(&world, ".codex/config.toml")["mcp_servers"]["my_shop"].take();
    assert_eq!((&entry["args"], &entry["default_tools_approval_mode"]), (&arguments, &json!("approve")));
    assert_eq!(entry["command"], env!("CARGO_BIN_EXE_echolot"));
    assert!(!fs::read_to_string(world.home().join("setup.json")).unwrap().contains("hunter2"));
    world.run(&["setup", "--undo", "--yes"]).is(0, &[]);
    assert_eq!(text(&world, ".codex/config.toml"), own);
}

#[test]
fn a_workspace_that_has_moved_keeps_its_entry() {
    let world = home_world(Mode::Daemon);
    world.run(&["setup", "--yes", "--sandbox", "codex", "--tools", "meta"]).is(0, &[]);
    let moved = world.path().join("Moved.echolot");
    fs::rename(world.workspace(), &moved).unwrap();
    world.run(&["doctor"]).is(1, &["which is gone"]);
    world.run(&["setup", "--yes"]).is(0, &[]);
    let codex = settings(&world, ".codex/config.toml");
    assert_eq!(codex["mcp_servers"]["echolot-shop"]["args"], json!(["mcp", "serve", moved, "--tools", "meta"]));
    assert!(!codex.to_string().contains("Shop.echolot"), "{codex}");
    world.run(&["setup", "--undo", "--yes"]).is(0, &[]);
    assert_eq!(snapshot(&world).len(), 0);
}

#[test]
fn a_record_that_cannot_be_read_stops_both_ways() {
    let world = home_world(Mode::Daemon);
    for (record, reason) in [("{\"version\": 1", "cannot be used"), ("{\"version\": 2}", "newer version")] {
        fs::write(world.home().join("setup.json"), record).unwrap();
        world.run(&["setup", "codex", "--yes"]).is(1, &["setup.json", reason]);
        world.run(&["setup", "--undo", "--yes"]).is(1, &[reason]);
    }
    assert_eq!(snapshot(&world).len(), 0);
}
