//! How servers misbehave, on stdio and in any transport's messages.

use super::fixture::{FIXTURE, TOOLS};
use crate::support::{Mode, World, assert_has};

#[test]
fn sloppy_framing_is_survived_and_named() {
    let world = World::new(Mode::Headless);
    let cases: [(&str, &[&str]); 10] = [
        ("batch", &["no batches"]),
        ("twice", &["has had its answer"]),
        ("text-before", &["It began: working..."]),
        ("json-logs", &["level"]),
        ("echoes-input", &["It began: received"]),
        ("pretty", &["several lines"]),
        ("no-newline", &["with a newline"]),
        ("content-length", &["Content-Length", "with a newline"]),
        ("crlf", &["feff"]),
        ("latin-1", &["not valid UTF-8"]),
    ];
    for (quirk, warnings) in cases {
        world.check_stdio(&[quirk]).passes(warnings);
    }
    world.check_script(r#"printf 'Starting {up}\n\nReady: '; exec "$0""#).passes(&["It began: Starting {up}"]);
}

#[test]
fn sloppy_messages_are_survived_and_named() {
    let world = World::new(Mode::Headless);
    let cases = [
        ("string-ids", "compare ids"),
        ("no-jsonrpc", "lack"),
        ("null-error", "beside its results"),
        ("answers-notifications", "fits no request"),
        ("null-list", "null for an empty list"),
        ("revision=2019-01-01", "unknown revision"),
        ("lacks=ping", "ping"),
    ];
    for (quirk, warning) in cases {
        world.check_stdio(&[quirk]).passes(&[warning]);
    }
    world.check_stdio(&["nan"]).fails("tools", &["not valid JSON", "NaN"]);
    world.check_stdio(&["pings-first", "journal=journal"]).passes(&[]);
    assert!(world.journal().iter().any(|message| message["id"] == "p" && message["result"].is_object()));
}

#[test]
fn a_server_that_the_probe_upsets_still_gets_its_session() {
    let world = World::new(Mode::Headless);
    for quirk in ["probe-empty", "ignores=server/discover"] {
        let report = world.check_stdio(&[quirk]).passes(&[]).speaks("2025-11-25", "session", "stdio");
        assert_eq!(report.0["notes"][0], serde_json::Value::Null);
    }
    for quirk in ["exits-on=server/discover", "probe-confuses"] {
        assert_has(&world.check_stdio(&[quirk]).passes(&[]).0["notes"], &["started twice"]);
    }
}

#[test]
fn a_server_that_the_probe_leaves_hanging_is_started_again() {
    let report = World::new(Mode::Headless).check(&["--timeout", "3", "--", &FIXTURE, "hangs-on=server/discover"]);
    assert_has(&report.passes(&[]).0["notes"], &["started twice"]);
}

#[test]
fn a_slow_server_is_not_taken_for_an_old_one() {
    for era in ["stateless", "dual"] {
        // The first start lasts until the probe has timed out and the client has sent a second line.
        let script = format!(
            r#"[ -e warm ] && exec "$0" {era}; : > warm; read -r a; read -r b
               {{ printf '%s\n%s\n' "$a" "$b"; cat; }} | "$0" {era}"#
        );
        World::new(Mode::Headless).check_script(&script).passes(&[]).speaks("2026-07-28", "stateless", "stdio");
    }
}

#[test]
fn a_revision_from_the_future_is_named() {
    let world = World::new(Mode::Headless);
    world.check_stdio(&["future"]).fails("protocol", &["2031-01-01", "2026-07-28"]);
}

#[test]
fn paging_follows_an_empty_cursor_and_stops_at_a_loop() {
    let world = World::new(Mode::Headless);
    world.check_stdio(&["pages=empty-cursor"]).passes(&[]);
    world.check_stdio(&["pages=repeating"]).passes(&["repeats the cursor", "listed once"]);
    world.check_stdio(&["pages=endless"]).passes(&["after 1000 pages"]);
}

#[test]
fn one_malformed_tool_fails_its_step_and_spares_the_others() {
    let report =
        World::new(Mode::Headless).check_stdio(&["bad-tool"]).fails("tools", &["broken", "$.inputSchema.required"]);
    assert_eq!((report.names("tools"), report.names("malformedTools")), (TOOLS.to_vec(), vec!["broken"]));
    assert_eq!(report.names("prompts"), ["greet"]);
}

#[test]
fn only_what_a_server_declares_is_asked_for() {
    let world = World::new(Mode::Headless);
    world.check_stdio(&["only-tools", "journal=journal"]).passes(&[]);
    assert_eq!(["tools/list", "resources/list", "prompts/list"].map(|method| world.received(method).len()), [1, 0, 0]);
    world.check_stdio(&["lacks=resources/templates/list"]).passes(&[]);
    world.check_stdio(&["lacks=prompts/list"]).fails("prompts", &["-32601", "no handler for prompts/list"]);
}

#[test]
fn missing_stateless_fields_are_blamed_on_the_clients_that_need_them() {
    let report = World::new(Mode::Headless).check_stdio(&["stateless", "bare-results"]);
    report.passes(&["resultType, ttlMs, cacheScope", "Claude Code drops every tool"]);
}

#[test]
fn silence_costs_one_timeout_a_step_and_two_in_a_row_end_the_check() {
    let world = World::new(Mode::Headless);
    let check = |quirk| world.check(&["--timeout", "2", "--", &FIXTURE, quirk]).fails("liveness", &["ping within 2 s"]);
    assert_eq!(check("ignores=ping").names("tools"), TOOLS);
    assert_eq!(check("hangs-on=ping").0["steps"][6]["status"], "skipped");
}
