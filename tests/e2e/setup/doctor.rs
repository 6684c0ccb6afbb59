//! `doctor` names what is broken or exposed, each with its remedy.

use super::{home_world, install_program, put, settings, snapshot, text};
use crate::support::{Mode, World, assert_has, leaks};

/// The findings with this status, each as its topic, message and remedy. It checks the exit code too.
fn findings(world: &World, status: &str) -> Vec<String> {
    let output = world.run(&["doctor", "--json"]);
    let diagnosis = output.json();
    let all = diagnosis["findings"].as_array().unwrap();
    let has_fault = all.iter().any(|finding| finding["status"] == "fault");
    assert_eq!((output.code, &diagnosis["ok"]), (i32::from(has_fault), &(!has_fault).into()));
    let mut lines = Vec::new();
    for finding in all.iter().filter(|finding| finding["status"] == status) {
        assert_eq!(finding["remedy"].as_str().is_none_or(str::is_empty), status == "ok", "{finding}");
        let [topic, message, remedy] = ["topic", "message", "remedy"].map(|key| finding[key].as_str().unwrap_or(""));
        lines.push(format!("{topic}: {message} {remedy}"));
    }
    lines
}

#[track_caller]
fn assert_only_fault(world: &World, parts: &[&str]) {
    let faults = findings(world, "fault");
    assert_eq!(faults.len(), 1, "{faults:#?}");
    assert_has(&faults[0], parts);
}

#[test]
fn setup_mends_the_faults_of_a_fresh_machine() {
    let mut world = home_world(Mode::Headless);
    install_program(&world, "claude", "exit 1");
    world.run(&["doctor"]).is(1, &["echolot daemon start", "Claude Code has no entry", "2 faults"]);
    assert_eq!(snapshot(&world).len(), 0);

    world.start_daemon();
    world.run(&["setup", "--yes", "claude-code", "claude-desktop"]).is(0, &[]);
    assert_eq!(findings(&world, "fault"), [""; 0]);
    let warnings =
        ["keyring: ", "token has no value", "claude-code --sandbox", "Claude Desktop does not mark its shell"];
    assert_has(findings(&world, "warning").join("\n"), &warnings);
    world.run(&["setup", "--yes", "--sandbox"]).is(0, &[]);
    assert_has(findings(&world, "ok").join("\n"), &["sandbox: Claude Code's", "would inherit no secret"]);

    let mut claude = settings(&world, ".claude/settings.json");
    claude["sandbox"]["excludedCommands"] = vec!["docker"].into();
    claude["permissions"]["allow"] = [""; 0].into();
    put(&world, ".claude/settings.json", claude.to_string());
    assert_has(findings(&world, "warning").join("\n"), &["`excludedCommands`", "Claude Code asks before each"]);
}

#[test]
fn each_way_to_break_an_entry_is_a_fault() {
    let world = home_world(Mode::Daemon);
    world.run(&["setup", "--yes", "claude-code", "codex"]).is(0, &[]);
    let good = text(&world, ".claude.json");
    for (broken, cause) in [
        (good.replace(env!("CARGO_BIN_EXE_echolot"), "/gone/echolot"), "/gone/echolot, which is gone"),
        (good.replace("ECHOLOT_HOME", "OTHER"), "another state directory"),
        (format!("// mine\n{good}"), "Claude Code cannot read"),
        ("{}".to_owned(), "has no entry"),
    ] {
        put(&world, ".claude.json", broken);
        assert_only_fault(&world, &["client: ", cause]);
    }
    put(&world, ".claude.json", good);
    put(&world, ".claude/settings.json", "{");
    assert_only_fault(&world, &["settings.json cannot be used"]);
}

#[test]
fn a_secret_that_a_shell_would_inherit_is_a_fault_and_only_a_person_learns_its_line() {
    let mut world = home_world(Mode::Daemon);
    world.set("ECHOLOT_SECRET_TOKEN", leaks::TOKEN);
    assert_only_fault(&world, &["secrets: ECHOLOT_SECRET_TOKEN is set", "echolot setup"]);
    put(&world, ".bashrc", "\nexport ECHOLOT_SECRET_TOKEN=hunter2\n");
    world.run(&["secret", "set", "token", "--command", "echo from-the-command"]).is(0, &[]);
    assert_only_fault(&world, &[".bashrc:2", "Delete it there"]);
    world.set("CODEX_THREAD_ID", "1");
    let for_agent = world.run(&["doctor"]).is(1, &["ECHOLOT_SECRET_TOKEN is set"]).stdout;
    assert!(!for_agent.contains(".bashrc"), "{for_agent}");
}
