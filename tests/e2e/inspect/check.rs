//! The report and the options, with a server that behaves.

use serde_json::json;

use super::fixture::{FIXTURE, HttpFixture};
use crate::support::{Mode, World, assert_has, leaks};

#[test]
fn the_report_lists_what_a_server_offers() {
    let world = World::new(Mode::Headless);
    let output = world.inspect(&["check"], &[]).is(0, &[]);
    let lines: Vec<_> = output.stdout.lines().collect();
    assert_eq!(lines[0], "fixture 1.2.3: MCP 2025-11-25 (session, initialize)");
    assert_has(lines[1], &["  connected in ", " ms, round trip "]);
    let about = ["  instructions: A server for tests.", "  capabilities: tools, resources, prompts", "6 tools"];
    assert_eq!(lines[2..6], [&about[..], &["  echo: Returns its arguments."]].concat());
    let rest = ["1 resource", "  fixture://menu  menu", "1 resource template", "  fixture://dish/{id}  dish"];
    assert_eq!(lines[11..], [&rest[..], &["1 prompt", "  greet: Greets someone."]].concat());
    assert_eq!(output.stderr, "");
    world.inspect(&["check"], &["dual"]).is(0, &["(stateless, server/discover)", "supports: 2026-07-28, 2025-11-25"]);
}

#[test]
fn every_revision_is_spoken_on_every_transport() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        for version in ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"] {
            let revision = &format!("revision={version}");
            world.check_stdio(&[revision]).passes(&[]).speaks(version, "session", "stdio");
            world.check_http(&["http", revision]).passes(&[]).speaks(version, "session", "http");
            world.check_http(&["sse", revision]).passes(&[]).speaks(version, "session", "sse");
        }
        world.check_stdio(&["stateless"]).passes(&[]).speaks("2026-07-28", "stateless", "stdio");
        world.check_http(&["http", "stateless"]).passes(&[]).speaks("2026-07-28", "stateless", "http");
    }
}

#[test]
fn the_json_report_has_all_eight_steps() {
    let report = World::new(Mode::Headless).check_stdio(&["only-tools"]).0;
    let steps = report["steps"].as_array().unwrap().iter();
    let steps: Vec<_> = steps.map(|step| format!("{} {}", step["name"], step["status"]).replace('"', "")).collect();
    let expected = "server-starts passed, reachable passed, authorization skipped, protocol passed, \
                    liveness passed, tools passed, resources skipped, prompts skipped";
    assert_eq!(steps.join(", "), expected);
    assert_eq!(report["server"], json!({"name": "fixture", "version": "1.2.3"}));
    assert_eq!(report["tools"][0]["inputSchema"]["properties"]["text"]["x-mcp-header"], "Text");
}

#[test]
fn a_failed_check_shows_its_steps_with_the_cause_and_a_fix() {
    let world = World::new(Mode::Headless);
    let parts = ["✓ Server starts", "\n    The tool broken is malformed", "    fix: Correct", "  echo: "];
    let counts = ["\n7 tools, 1 of them malformed\n", "✗ Tools: 7 tools, 1 of them malformed."];
    world.inspect(&["check"], &["bad-tool"]).is(1, &parts).is(1, &counts);
}

#[test]
fn the_verbose_log_has_every_message_and_no_credential() {
    let mut world = World::new(Mode::Headless);
    world.set("GITHUB_TOKEN", "inherited-6Hq2Lw9x");
    let script = r#"echo "key $API_KEY and $GITHUB_TOKEN and $1" >&2; exec "$0" "instructions=use $API_KEY""#;
    let command = ["sh", "-c", script, &FIXTURE, "--password=typed-4Rk8Zp1m"];
    let output = world.run(&[&["mcp", "check", "-v", "-e", "API_KEY=given-7Tn3Vb5c", "--"], &command[..]].concat());
    let parts = [
        " ms → {\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"initialize\"",
        " ms ← {",
        "· started sh",
        "stderr: key [REDACTED]",
    ];
    let all = format!("{:?}", output.is(0, &parts));
    assert!(!["6Hq2Lw9x", "4Rk8Zp1m", "7Tn3Vb5c"].iter().any(|secret| all.contains(secret)), "{all}");

    // The server repeats a wrong token in its refusal.
    let server = HttpFixture::start(&world, &["http", "token=right"]);
    world.variables.retain(|name, _| !name.starts_with("ECHOLOT_SECRET_"));
    let header = format!("Authorization: Bearer {}", leaks::PROD_TOKEN);
    world
        .run(&["mcp", "check", "-v", "--url", &server.url, "-H", &header])
        .is(1, &["HTTP 401", "not valid: Bearer [REDACTED]"]);
}

#[test]
fn a_servers_text_cannot_drive_the_terminal() {
    let output = World::new(Mode::Headless).inspect(&["check", "-v"], &["instructions=a\u{1b}[2J\u{9b}b\u{202e}"]);
    let output = output.is(0, &[r"instructions: a\u{1b}[2J\u{9b}b\u{202e}"]);
    assert!(!format!("{}{}", output.stdout, output.stderr).contains(['\u{1b}', '\u{9b}', '\u{202e}']));
}

#[test]
fn a_slow_start_shows_a_spinner_on_a_terminal() {
    let world = World::new(Mode::Headless);
    let script = r#"until [ -e go ]; do sleep 0.05; done; exec "$0""#;
    let mut terminal = world.terminal(&["mcp", "check", "--", "sh", "-c", script, &FIXTURE]);
    terminal.expect("Waiting for the server");
    std::fs::write(world.path().join("go"), "").unwrap();
    terminal.expect("6 tools");
}

#[test]
fn a_wrong_command_line_exits_with_64() {
    let world = World::new(Mode::Headless);
    let cases: [(&[&str], &str); 8] = [
        (&[], "Name exactly one server"),
        (&["--url", "localhost:3000"], "http://"),
        (&["--server", "a", "--", "true"], "Name exactly one server"),
        (&["-H", "A: b", "--", "true"], "--header goes with --url"),
        (&["--env", "dev", "--server", "a"], "--environment"),
        (&["--environment", "dve", "--", "true"], "Did you mean `dev`?"),
        (&["--timeout", "0", "--", "true"], "above 0"),
        (&["--as", "claude", "--", "true"], "anthropic"),
    ];
    for (arguments, part) in cases {
        world.run(&[&["mcp", "check"], arguments].concat()).is(64, &[part]);
    }
}
