//! The command in `config.toml` that answers questions away from the desk.

use std::fs;

use serde_json::{Value, json};

use crate::support::tracker::issue;
use crate::support::{World, assert_has, is_running, wait_for, wait_until};

fn with_command(world: &World, line: &str) {
    world.configure(&format!("[approvals]\nwait-seconds = 0\ncommand = '''PATH=/usr/bin:/bin; {line}'''"));
}

#[test]
fn it_gets_the_masked_question_and_may_allow_once_or_deny() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    let mut comment = || {
        let result = agent.call("issues_comment", issue("notes", "1", "a"));
        if result.json["pending"].is_string() { agent.settle(result.json["pending"].clone()) } else { result }
    };
    with_command(&world, "cat > question.json; echo allow");
    comment().ok();
    let question: Value = serde_json::from_slice(&fs::read(world.home().join("question.json")).unwrap()).unwrap();
    assert_eq!(question["effects"][0]["body"], r#"{"text": "a"}"#);
    assert_has(&question["effects"][0]["headers"], &["Bearer [REDACTED]"]);
    assert_eq!(world.logged("issues_comment")["approved_by"], json!("the approval command"));

    with_command(&world, "echo deny Not during the release");
    comment().fails(&["denied", "Not during the release"]);
    assert_eq!(world.api.received().len(), 1);
}

#[test]
fn one_that_hangs_fails_or_prints_nonsense_approves_nothing_and_ends_with_its_question() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    let pid_file = world.home().join("pid");
    for (line, logged) in [
        ("echo allow; exit 3", Some("has failed: exit status: 3")),
        ("echo allow always", Some("printed neither")),
        ("yes allow", Some("has failed: signal")),
        ("echo allow; sleep 600", None),
    ] {
        let _ = fs::remove_file(&pid_file);
        with_command(&world, &format!("echo $$ > pid; exec sh -c \"{line}\""));
        let pending = agent.call("issues_comment", issue("notes", "1", "a")).ok()["pending"].take();
        let pid = wait_for("the command", || fs::read_to_string(&pid_file).ok()?.trim().parse().ok());
        if let Some(logged) = logged {
            let about_question = format!("Question {}: the approval command ", pending.as_str().unwrap());
            let is_expected =
                |line: &str| line.contains(&about_question) && (line.contains(logged) || line.contains("141"));
            wait_until(logged, || world.run(&["daemon", "logs"]).stdout.lines().any(is_expected));
        }
        world.answer(&["deny"]);
        agent.settle(pending).fails(&["denied"]);
        wait_until("the command's end", || !is_running(pid));
    }
    assert!(world.api.received().is_empty());
}
