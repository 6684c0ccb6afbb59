//! The commands of one run of a client are one agent connection.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::json;

use super::{MARK, output_without_secrets};
use crate::support::{Agent, Era, Mode, Output, World, assert_has, wait_until};

fn in_conversation(world: &World, id: &str, arguments: &[&str]) -> Output {
    output_without_secrets(world.command(arguments).env("CODEX_THREAD_ID", id))
}

fn marked_serve(world: &World, options: &[&str]) -> Agent {
    let command = world.marked(&[&["mcp", "serve"], options].concat());
    let mut agent = Agent::start(command, world.path().join("marked-serve.log"), Era::Stateless);
    agent.handshake();
    agent
}

#[test]
fn grants_and_captures_belong_to_one_run() {
    let world = World::guarded(Mode::Daemon);
    world.request("login", "GET", "/items", "captures = [{variable = 'item', path = '$.items[1].id'}]");
    world.request("show", "GET", "/show/{{item}}", "");
    in_conversation(&world, "one", &["send", "login"]).is(0, &[]);
    in_conversation(&world, "one", &["send", "show"]).is(0, &[]);
    in_conversation(&world, "two", &["send", "show"]).is(1, &["item"]);
    world.run(&["send", "show"]).is(1, &["item"]);

    in_conversation(&world, "one", &["send", "order"]).is(75, &[]);
    world.collect(&world.answer(&["allow", "--session"])).is(0, &[]);
    in_conversation(&world, "one", &["send", "order"]).is(0, &[]);
    in_conversation(&world, "two", &["send", "order"]).is(75, &[]);
    assert_eq!(world.api.lines(), ["GET /items", "GET /show/1", "POST /orders", "POST /orders"]);
    assert_eq!(world.connected_agents().len(), 2);
}

#[test]
fn the_connection_and_its_question_end_with_the_client() {
    let world = World::guarded(Mode::Daemon);
    // The outer shell is the client, and each inner one is a call of its shell tool.
    let script = format!(
        r#"for request in ping order; do {}=1 sh -c '"$0" send "$1"; true' "$0" $request; done; read -r _"#,
        MARK.0
    );
    let mut client = world.program("sh", &["-c", &script, env!("CARGO_BIN_EXE_echolot")]);
    let mut client = client.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    world.question();
    let agents = world.connected_agents();
    assert_eq!((agents.len(), &agents[0]["pid"], &agents[0]["sends"]), (1, &json!(client.id()), &json!(1)));

    drop(client.stdin.take());
    client.wait().unwrap();
    wait_until("the connection's end", || world.connected_agents().is_empty() && world.questions().is_empty());
    assert_eq!(world.api.lines(), ["GET /ping"]);
}

#[test]
fn a_block_holds_headless_after_a_restart_and_for_a_serve_in_the_shell() {
    let mut world = World::guarded(Mode::Daemon);
    world.shell(&["send", "ping"]).is(0, &[]);
    let id = world.connected_agents()[0]["id"].as_str().unwrap().to_owned();
    world.run(&["agents", "block", &id]).is(0, &[]);
    world.shell(&["history", "list"]).is(1, &["blocked"]);
    world.shell(&["send", "ping", "--headless"]).is(1, &["blocked"]);
    marked_serve(&world, &[]).send(json!({"path": "ping"})).fails(&["blocked"]);

    world.end_daemon(Signal::KILL);
    world.shell(&["send", "ping"]).is(1, &["blocked"]);
    world.start_daemon();
    world.shell(&["send", "ping"]).is(1, &["blocked"]);
    assert_eq!(world.api.lines().len(), 1);

    assert_eq!(world.terminal(&["agents", "unblock", &id]).exit_code(), Some(0));
    world.shell(&["send", "ping"]).is(0, &[]);
}

#[test]
fn a_block_of_the_clients_server_holds_for_its_shell() {
    let world = World::guarded(Mode::Daemon);
    let _server = world.agent(&[]);
    world.run(&["agents", "block", world.connected_agents()[0]["id"].as_str().unwrap()]).is(0, &[]);
    world.shell(&["send", "ping"]).is(1, &["blocked"]);
}

#[test]
fn the_limit_counts_the_sends_of_every_host_and_a_damaged_record_stops_them() {
    let mut world = World::guarded(Mode::Daemon);
    world.manifest("[agents]\nmax-requests = 3");
    for arguments in [&["send", "ping"][..], &["send", "ping", "--headless"], &["send", "ping"]] {
        world.shell(arguments).is(0, &[]);
    }
    world.end_daemon(Signal::TERM);
    world.start_daemon();
    world.shell(&["send", "ping"]).is(1, &["max-requests"]);

    let record = std::fs::read_dir(world.home().join("shells")).unwrap().next().unwrap().unwrap();
    std::fs::write(record.path(), "{").unwrap();
    world.shell(&["send", "ping", "--headless"]).is(1, &["is damaged"]);
    assert_eq!(world.api.lines().len(), 3);
}

#[test]
fn the_policy_comes_from_the_settings_and_a_change_counts_at_once() {
    for mode in Mode::BOTH {
        let world = World::guarded(mode);
        world.configure("[agents]\nshell-policy = 'permissive'");
        world.shell(&["send", "order"]).is(0, &[]);
        world.configure("[agents]\nshell-policy = 'readonly'\n");
        world.shell(&["send", "ping"]).is(1, &["The policy `readonly`", "shell-policy"]);
        world.shell(&["history", "list"]).is(0, &["/orders"]);
        world.configure("[agents]\nshell-policy = 'anything'");
        world.shell(&["send", "ping"]).is(1, &["config.toml:2", "readonly"]);
        world.shell(&["validate"]).is(0, &[]);
        world.configure("");
        world.manifest("[agents]\nenabled = false");
        world.shell(&["history", "list"]).is(64, &["turns agents off"]);
        assert_eq!(world.api.lines(), ["POST /orders"]);
    }
}

#[test]
fn a_daemon_that_keeps_agents_out_sends_the_command_headless() {
    let world = World::guarded(Mode::Daemon);
    world.configure("[agents]\nenabled = false");
    world.shell(&["send", "echo"]).is(0, &["Going headless", "[REDACTED]"]);
    world.shell(&["send", "order"]).is(1, &["Refused"]);
}

#[test]
fn the_options_of_a_serve_in_the_shell_only_tighten() {
    let world = World::new(Mode::Headless);
    world.request("order", "POST", "/orders", "");
    world.manifest("[agents.rules]\nunsafe-send = 'allow'");
    let mut loosened = marked_serve(&world, &["--policy", "permissive", "--trust-workspace-policy"]);
    loosened.send(json!({"path": "order"})).fails(&["Refused (unsafe-send)"]);
    assert_has(loosened.stderr(), &["the policy is `standard`", "--trust-workspace-policy does not count"]);
    marked_serve(&world, &["--policy", "readonly"]).send(json!({"path": "ping"})).fails(&["readonly"]);
    assert_eq!(world.api.lines(), [""; 0]);
}
