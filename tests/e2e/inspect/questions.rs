//! A server asks for something during a call. The fixture's tool returns the answer that it got.

use serde_json::{Value, json};

use super::fixture::{FIXTURE, HttpFixture};
use crate::support::{Mode, Output, World, assert_has, wait_for};

const ERAS: [&str; 2] = ["revision=2025-11-25", "stateless"];
const PAGE: &str = "url=https://pay.example/checkout?id=1";

fn ask(world: &World, era: &str, kind: &str, more: &[&str]) -> Output {
    world.inspect(&[&["call", "--tool", "ask", "-a", &format!("kind={kind}")], more].concat(), &[era])
}

fn answer(output: Output, report: &str) -> Value {
    output.is(0, &[report]).json()["structuredContent"].take()
}

#[test]
fn scripts_answer_with_a_flag() {
    let world = World::new(Mode::Headless);
    for era in ERAS {
        let form = answer(ask(&world, era, "form", &["--answer", r#"{"name": "A"}"#]), "Answered from --answer");
        assert_eq!(form, json!({"action": "accept", "content": {"name": "A", "seats": 2}}));
        assert_eq!(
            answer(ask(&world, era, "form", &["--answer", "defaults"]), "defaults")["content"],
            json!({"seats": 2})
        );
        assert_eq!(answer(ask(&world, era, "form", &["--answer", "decline"]), "Declined")["action"], "decline");
        ask(&world, era, "form", &["--answer", r#"{"seats": 99}"#]).is(1, &["does not fit", "$.seats"]);
        assert_eq!(
            answer(ask(&world, era, "page", &["-a", PAGE, "--answer", "true"]), "on pay.example")["action"],
            "accept"
        );
        assert_eq!(
            answer(ask(&world, era, "model", &["--answer", "\"Leek\""]), "model reply")["content"]["text"],
            "Leek"
        );
    }
}

#[test]
fn with_nobody_to_ask_the_decline_is_reported() {
    let world = World::new(Mode::Headless);
    for era in ERAS {
        assert_eq!(answer(ask(&world, era, "form", &[]), "Who is booking?\"). Declined")["action"], "decline");
        let local_file = ask(&world, era, "page", &["-a", "url=file:///a", "--answer", "true"]);
        assert_eq!(answer(local_file, "no web address")["action"], "decline");
    }
    assert_eq!(answer(ask(&world, ERAS[0], "model", &[]), "Declined")["code"], -1);
    ask(&world, ERAS[1], "model", &[]).is(1, &["cannot go on", "--answer"]);
}

#[test]
fn a_person_fills_a_form_in_through_the_daemon() {
    let world = World::new(Mode::Daemon);
    for words in [&["http"][..], &["http", "stateless"], &["sse"]] {
        let server = HttpFixture::start(&world, words);
        let mut terminal = world.terminal(&["mcp", "call", "--url", &server.url, "--tool", "ask", "-a", "kind=form"]);
        assert_has(terminal.expect("[c] cancel: "), &["The server asks for information", "Who is booking?"]);
        for (seats, then) in [("99", "[c] cancel: "), ("4", "\"seats\": 4")] {
            terminal.enter("y");
            terminal.expect("name (text): ");
            terminal.enter("");
            terminal.expect("seats* (a whole number; default 2): ");
            terminal.enter(seats);
            terminal.expect(then);
        }
        assert_eq!(terminal.exit_code(), Some(0));
    }
}

#[test]
fn a_page_opens_only_after_its_host_was_shown_and_agreed_to() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_BROWSER", r#"sh -c 'echo "$0" > opened'"#);
    let opened = world.path().join("opened");
    let mut terminal = world.terminal(&["mcp", "call", "--tool", "ask", "-a", "kind=page", "-a", PAGE, "--", &FIXTURE]);
    assert_has(terminal.expect("[c] cancel: "), &["host: pay.example"]);
    assert!(!opened.exists());
    terminal.enter("y");
    terminal.expect("finished there: ");
    wait_for("the browser", || std::fs::read_to_string(&opened).ok().filter(|url| url.trim() == &PAGE[4..]));
    terminal.enter("");
    terminal.expect("\"action\": \"accept\"");
}

#[test]
fn a_person_writes_the_model_reply() {
    let world = World::new(Mode::Headless);
    let mut terminal =
        world.terminal(&["mcp", "call", "--tool", "ask", "-a", "kind=model", "--", &FIXTURE, "stateless"]);
    assert_has(terminal.expect("> "), &["user: Name a soup."]);
    terminal.enter("Leek\nand potato\n");
    terminal.expect(r#""text": "Leek\nand potato""#);
}

#[test]
fn a_refusal_is_never_taken_for_a_forms_field() {
    let world = World::new(Mode::Headless);
    for word in ["cancel", "decline"] {
        let arguments = ["call", "--tool", "ask", "-a", "kind=form", "--answer", word, "--answer", word];
        assert_eq!(answer(world.inspect(&arguments, &["action-field"]), "--answer"), json!({"action": word}));
    }
}
