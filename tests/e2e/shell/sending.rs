//! `send`, `run`, `flow` and `history` pass the gate, are masked and are logged.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::output_without_secrets;
use crate::support::{Api, Mode, Terminal, World, assert_has, leaks};

#[test]
fn a_read_goes_out_with_the_secret_and_comes_back_without_it() {
    for mode in Mode::BOTH {
        let world = World::guarded(mode);
        world.request("forms", "GET", "/forms.json", "");
        world.shell(&["send", "echo"]).is(0, &["Bearer [REDACTED]"]);
        assert_eq!(world.api.last().header("authorization"), Some(format!("Bearer {}", leaks::TOKEN)));
        world.shell(&["send", "forms", "-i"]).is(0, &["[REDACTED]"]);
        let handle = world.shell(&["send", "forms", "--json"]).is(0, &[]).json()["handle"].take();
        world.shell(&["history", "show", handle.as_str().unwrap()]).is(0, &["[REDACTED]"]);

        let history = world.run(&["history", "list", "--json"]).json();
        assert_eq!(history[0]["sender"], "agent:claude-code");
        world.run(&["agents", "log"]).is(0, &["claude-code", "allowed", "echolot send", "echolot history show"]);
        assert!(world.run(&["send", "echo"]).stdout.contains("tk-Vq7"), "a person still gets the body as it came");
    }
}

#[test]
fn each_clients_mark_counts_and_what_its_servers_inherit_does_not() {
    let world = World::guarded(Mode::Headless);
    for mark in [
        ("AI_AGENT", "claude-code_2-1-358_agent"),
        ("CODEX_TOOL_CALL_ID", "call_1"),
        ("CODEX_THREAD_ID", "019b"),
        ("GEMINI_CLI_IN_SHELL", "1"),
        ("CURSOR_AGENT", "1"),
        ("COPILOT_AGENT", "1"),
    ] {
        output_without_secrets(world.command(&["send", "order"]).envs([mark])).is(1, &["Refused (unsafe-send)"]);
    }
    assert_eq!(world.api.lines(), [""; 0]);
    output_without_secrets(world.command(&["send", "order"]).envs([("CLAUDECODE", "1"), ("GEMINI_CLI", "1")]))
        .is(0, &[]);
}

#[test]
fn without_the_daemon_what_needs_a_person_is_refused_and_no_other_way_is_named() {
    let world = World::guarded(Mode::Headless);
    let elsewhere = Api::start();
    let base = format!("base={}", elsewhere.url);
    world.flow("it", "", "order request request = 'order'", "");
    for arguments in [
        &["send", "order"][..],
        &["send", "ping", "-X", "DELETE"],
        &["send", "ping", "--var", &base],
        &["send", "ping", "--env", "prod"],
        &["send", "order", "--trust"],
        &["run", "--folder", "order"],
        &["run", "--folder", "order", "-n", "2", "--concurrency", "2"],
        &["flow", "run", "it"],
        &["history", "clear"],
    ] {
        let output = world.shell(arguments).is(1, &["Refused", "their own terminal"]);
        let text = output.stdout + &output.stderr;
        for other_way in ["echolot send", "--policy", "curl", super::MARK.0] {
            assert!(!text.contains(other_way), "{text}");
        }
    }
    assert_eq!((world.api.lines(), elsewhere.lines()), (vec![], vec![]));
}

#[test]
fn a_command_waits_for_its_approval_and_then_prints_the_result() {
    let world = World::guarded(Mode::Daemon);
    world.configure("");
    let waiting = world.marked(&["send", "order"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(world.question()["client"], "claude-code");
    assert_eq!(world.api.lines(), [""; 0]);
    world.answer(&["allow"]);
    let output = waiting.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &br#"{"ok":true}"#[..]));
    assert_has(String::from_utf8_lossy(&output.stderr), &["Waiting for a person"]);

    let mut interrupted = Terminal::run(world.marked(&["send", "order"]));
    interrupted.expect("Waiting for a person");
    crate::support::signal(interrupted.child.id(), rustix::process::Signal::INT);
    assert_eq!((interrupted.exit_code(), world.questions()), (Some(1), vec![]));
    assert_eq!(world.api.lines(), ["POST /orders"]);
}

#[test]
fn after_the_wait_a_command_exits_with_75_and_its_result_can_be_collected() {
    let world = World::guarded(Mode::Daemon);
    fs::write(world.path().join("body.json"), r#"{"n": 1}"#).unwrap();
    let pending = world.shell(&["send", "echo", "-X", "POST", "-d", "@body.json", "--json"]);
    let question = world.question();
    pending.is(75, &[r#""code":"pending""#, &format!("`echolot collect {}`", question["id"].as_str().unwrap())]);
    world.collect(&question).is(75, &[]);
    fs::remove_file(world.path().join("body.json")).unwrap();

    world.answer(&["allow"]);
    for _ in 0..2 {
        let result = world.collect(&question).is(0, &["[REDACTED]"]).json();
        assert_eq!(result["status"], 200);
    }
    assert_eq!(world.api.lines(), ["POST /echo"]);
    assert_eq!(world.api.last().body, r#"{"n": 1}"#);
    world.run(&["agents", "log"]).is(0, &["approved"]);

    world.shell(&["send", "order"]).is(75, &[]);
    world.collect(&world.answer(&["deny"])).is(1, &["The person denied this"]);
    world.shell(&["collect", "00000000"]).is(1, &["No command is pending"]);
}

#[test]
fn a_run_asks_once_and_its_collected_report_is_whole() {
    let world = World::guarded(Mode::Daemon);
    world.request("echo", "GET", "/echo", "assertions = [{target = 'body', operator = 'equals', expected = 'other'}]");
    world.shell_approved(&["run", "--reporter", "junit", "--out", "report.xml"]).is(1, &[]);
    assert_eq!(world.api.lines(), ["GET /echo", "POST /orders", "GET /ping"]);
    assert_has(fs::read_to_string(world.path().join("report.xml")).unwrap(), &[r#"tests="3""#, "[REDACTED]"]);
}

#[test]
fn with_a_data_file_each_change_asks_with_its_own_values() {
    let world = World::guarded(Mode::Daemon);
    world.request("order", "POST", "/orders/{{n}}", "");
    fs::write(world.path().join("rows.csv"), "n\n1\n2\n").unwrap();
    world.shell(&["run", "--folder", "order", "--data", "rows.csv"]).is(75, &[]);
    let first = world.answer(&["allow"]);
    assert_has(&first["summary"], &["/orders/1"]);
    world.collect(&first).is(75, &[]);
    let second = world.answer(&["allow"]);
    assert_has(&second["summary"], &["/orders/2"]);
    world.collect(&second).is(0, &["2 passed"]);
    assert_eq!(world.api.lines(), ["POST /orders/1", "POST /orders/2"]);
}

#[test]
fn a_flow_takes_typed_inputs_and_its_approve_block_goes_to_a_person() {
    let world = World::guarded(Mode::Daemon);
    let blocks = "in start \n q ask fields = [{name = 'm', type = 'number', default = 3}] \n ok approve message = 'Go?'
        echo request request = 'echo' \n out output";
    let wires = "in.run>q.run q.answers>ok.run ok.approved>echo.send echo.success>out.value";
    world.flow("it", "inputs = [{name = 'n', type = 'number', required = true}]", blocks, wires);
    world.shell_approved(&["flow", "run", "it", "-i", "n=2", "--env", "dev"]).is(0, &["[REDACTED]"]);
    let journal = world.shell(&["flow", "show", "last", "--json"]).is(0, &["agent:claude-code"]).json();
    assert_eq!(journal["inputs"], json!({"n": 2}));
}

#[test]
fn a_mask_is_not_sent_and_no_capture_is_saved() {
    let world = World::guarded(Mode::Headless);
    world.shell(&["send", "ping", "-H", "X-Key: [REDACTED]"]).is(64, &["only stands for a hidden value"]);
    world.request("login", "GET", "/items", "captures = [{variable = 'all', path = '$.items[0].name'}]");
    let manifest = world.read("workspace.toml");
    world.shell(&["send", "login", "--save-captures"]).is(0, &["Nothing was saved"]);
    assert_eq!(world.read("workspace.toml"), manifest);
}

#[test]
fn changes_go_to_the_workspaces_own_mock_unasked_and_only_while_it_runs() {
    for mode in Mode::BOTH {
        let world = World::guarded(mode);
        world.write("mocks/shop.toml", "[[routes]]\nmethod = 'any'\npath = '/orders'\nresponses = [{body = 'mocked'}]");
        let mock = world.mock("shop");
        let base = format!("base={}", mock.url);
        world.shell(&["send", "order", "-X", "DELETE", "--var", &base]).is(0, &["mocked"]);
        world.shell(&["run", "--folder", "order", "--var", &base]).is(0, &["1 passed"]);
        if mode == Mode::Daemon {
            world.shell(&["mock", "stop", "shop"]).is(1, &["a person started that mock"]);
            world.run(&["mock", "stop", "shop"]).is(0, &[]);
        }
        drop(mock);
        world.shell(&["send", "order", "--var", &base, "--headless"]).is(1, &["Refused", "new-host"]);
    }
}

#[test]
fn a_workspace_without_a_stored_secret_or_an_agent_is_as_before() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("order", "POST", "/orders", "");
        world.shell(&["send", "order"]).is(0, &[]);
        world.shell(&["run"]).is(0, &["2 passed"]);
        assert_eq!(world.run(&["history", "list", "--json"]).json()[0]["sender"], "person");
        assert_eq!(world.run(&["agents", "log", "--json"]).json(), json!([]));
    }
}

#[test]
fn the_demo_runs_in_an_agents_shell() {
    World::new(Mode::Headless).shell(&["demo"]).is(0, &[]);
}
