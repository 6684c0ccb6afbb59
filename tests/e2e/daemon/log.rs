//! What `ECHOLOT_LOG=debug` shows of a call.

use std::fs;

use serde_json::json;

use crate::inspect::fixture::FIXTURE;
use crate::support::{Mode, World, leaks, wait_for};

/// The steps of an agent's send, from the socket to the server and back.
const STEPS: [&str; 7] = [
    "The call started",
    "A send begins",
    "The gate has judged an effect",
    "Sending GET http://127.0.0.1",
    "The server has answered status=200",
    "The response is masked, stored and checked",
    "The call ended",
];

#[test]
fn one_call_can_be_followed_through_the_log_which_holds_no_secret() {
    for mode in Mode::BOTH {
        let mut world = World::new(Mode::Headless);
        world.set("ECHOLOT_LOG", "debug");
        if mode == Mode::Daemon {
            let mut daemon = world.program(env!("CARGO_BIN_EXE_echolotd"), &[]);
            world.start_daemon_as(daemon.env_clear().env("ECHOLOT_LOG", "debug"));
        }
        world.request("echo", "GET", "/echo/{{token}}?key={{token}}", "");
        let mut agent = world.agent(&[]);
        agent.call("list_requests", json!({})).ok();
        agent.send(json!({"path": "echo"})).ok();

        let read_log = || match mode {
            Mode::Daemon => fs::read_to_string(world.home().join("daemon.log")).unwrap(),
            Mode::Headless => agent.stderr(),
        };
        let lines_of_send = |log: &str| -> Vec<String> {
            log.lines().filter(|line| line.contains(r#"number=2 name="send_request""#)).map(str::to_owned).collect()
        };
        let log = wait_for("the end of the call", || {
            Some(read_log()).filter(|log| lines_of_send(log).iter().any(|line| line.contains("The call ended")))
        });
        let lines = lines_of_send(&log);
        assert_eq!(lines.len(), STEPS.len(), "{log}");
        for (line, step) in lines.iter().zip(STEPS) {
            assert!(line.contains(step) && line.contains("role=mcp"), "`{step}` is not in {line}");
        }
        leaks::assert_none_in("the log", log.as_bytes());
    }
}

#[test]
fn the_method_of_an_mcp_call_is_masked_and_stays_on_one_line() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_LOG", "debug");
    world.run(&["mcp", "add", "local", "--", &FIXTURE]).is(0, &[]);
    // Every run is searched for the secret.
    let output = world.run(&["mcp", "call", "local", "--method", "a\nb/{{token}}"]);
    assert!(output.stderr.contains(r"Calling a\nb/[REDACTED]"), "{output:#?}");
}
