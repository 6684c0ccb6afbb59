//! What only a person may decide is refused, in every workspace and also on a terminal.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rustix::process::Signal;

use crate::support::{Mode, Terminal, World, assert_has, wait_for};

/// Runs a command on a terminal of the agent's, and expects a refusal that names `persons_command`.
#[track_caller]
fn assert_refused(world: &World, arguments: &[&str], persons_command: &str) {
    let mut terminal = Terminal::run(world.marked(arguments));
    assert_has(terminal.expect("in their own terminal"), &["Refused", &format!("`echolot {persons_command}")]);
    assert_eq!(terminal.exit_code(), Some(1));
}

fn set_secret(mut command: Command) -> Option<i32> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"some-typed-value").unwrap();
    child.wait().unwrap().code()
}

#[test]
fn an_agent_cannot_answer_its_own_question_or_lift_its_block() {
    let world = World::guarded(Mode::Daemon);
    world.shell(&["send", "order"]).is(75, &[]);
    let question = world.question();
    let id = question["id"].as_str().unwrap();
    assert_refused(&world, &["approvals", "allow", id], "approvals");
    assert_refused(&world, &["approvals", "allow", id, "--always"], "approvals");
    assert_refused(&world, &["approvals", "revoke", "--all"], "approvals revoke");
    assert_refused(&world, &["approvals"], "approvals");
    let listed = world.shell(&["approvals", "list", "--json"]).json();
    assert_eq!((&listed[0]["id"], &listed[0]["summary"]), (&question["id"], &question["summary"]));
    assert_has(&listed[0]["detail"], &["only in a person's own terminal"]);

    let agent = question["agent"].as_str().unwrap();
    world.shell(&["agents", "block", agent]).is(0, &[]);
    assert_refused(&world, &["agents", "unblock", agent], "agents unblock");
    assert_eq!(world.api.lines(), [""; 0]);
}

#[test]
fn an_agent_stores_a_new_secret_and_changes_none() {
    let world = World::new(Mode::Daemon);
    assert_refused(&world, &["secret", "set", "token", "--command", "echo x"], "secret set --command");
    assert_refused(&world, &["sign-in", "ping", "--print"], "sign-in --print");
    assert_refused(&world, &["mcp", "sign-out", "shop"], "mcp sign-out");
    assert_eq!(set_secret(world.marked(&["secret", "set", "token"])), Some(0));

    assert_eq!(set_secret(world.marked(&["secret", "set", "token"])), Some(1));
    assert_refused(&world, &["secret", "set", "token", "--env", "dev"], "secret set");
    assert_refused(&world, &["secret", "remove", "token"], "secret remove");
    assert_refused(&world, &["daemon", "restart"], "daemon stop");
    assert_refused(&world, &["sign-in", "ping"], "sign-in");
    assert_refused(&world, &["close"], "close");
    assert_eq!(world.shell(&["secret", "list", "--json"]).json()[0]["stored"], "memory");
}

#[test]
fn an_agent_accepts_nothing_and_approves_no_flow_also_where_nothing_is_stored() {
    let world = World::new(Mode::Headless);
    world.flow("it", "", "ok approve \n send request request = 'ping'", "ok.approved>send.send");
    assert_eq!(Terminal::run(world.marked(&["flow", "run", "it"])).exit_code(), Some(1));
    assert_eq!(world.api.lines(), [""; 0]);

    world.write("mcp-servers/local.toml", "command = 'true'");
    assert_refused(&world, &["trust"], "trust");
    world.run(&["mcp", "check", "local"]).is(1, &["nobody has reviewed it"]);
}

#[test]
fn the_daemon_opens_the_page_and_the_agents_programs_never_get_the_link() {
    let mut world = World::new(Mode::Daemon);
    let script_in = |folder: &str| {
        let folder = world.path().join(folder);
        fs::create_dir_all(&folder).unwrap();
        for name in ["xdg-open", "open"] {
            fs::write(folder.join(name), format!("#!/bin/sh\necho \"$1\" > '{}/link'\n", folder.display())).unwrap();
            fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        folder
    };
    let agents = script_in("agents");
    let systems = script_in("systems");
    world.end_daemon(Signal::TERM);
    let mut daemon = world.program(env!("CARGO_BIN_EXE_echolotd"), &[]);
    world.start_daemon_as(daemon.env("PATH", &systems));
    world.set("PATH", agents.display());
    world.set("ECHOLOT_BROWSER", agents.join("open").display());
    world.set("DISPLAY", ":77");

    assert_refused(&world, &["ui", "--no-browser"], "ui");
    let mut terminal = Terminal::run(world.marked(&["ui", "--json"]));
    assert_has(terminal.expect("}"), &[r#""opened":true"#, r#""link":null"#]);
    assert_eq!(terminal.exit_code(), Some(0));
    assert_has(wait_for("the link", || fs::read_to_string(systems.join("link")).ok()), &["?token="]);
    assert!(!agents.join("link").exists());
}
