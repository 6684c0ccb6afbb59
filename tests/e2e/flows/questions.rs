//! The blocks that ask, on a terminal and without one.

use serde_json::json;

use crate::support::{Mode, World, leaks};

#[test]
fn ask_approve_and_show_and_wait_use_the_terminal() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("book", "POST", "/book/{{seats}}", "headers = [{name = 'X-Pin', value = '{{pin}}'}]");
        let blocks = "in start \n q ask message = 'For {{who}}?', fields = [{name = 'seats', type = 'number'}, {name = 'pin', type = 'secret'}]
            see show-and-wait message = 'Look', code = 'AB-12', link = 'https://example.com/x' \n ok approve message = 'Book {{seats}}?'
            book request request = 'book'";
        let wires = "in.run>q.run q.answers>see.run see.done>ok.run ok.approved>book.send";
        world.flow("it", "inputs = [{name = 'who', required = true}]", blocks, wires);
        let mut terminal = world.terminal(&["flow", "run", "it"]);
        let dialogue = [
            ("who (", "Ada"),
            ("For Ada?", ""),
            ("seats (", "two"),
            ("pin (", leaks::ISSUED),
            ("must be a number", ""),
        ];
        let more = [
            ("seats (", "2"),
            ("pin (", leaks::ISSUED),
            ("AB-12", ""),
            ("Press Enter", " "),
            ("Book 2?", ""),
            ("Approve?", "y"),
        ];
        for (shown, typed) in dialogue.into_iter().chain(more) {
            terminal.expect(shown);
            if !typed.is_empty() {
                terminal.enter(typed);
            }
        }
        terminal.expect("completed");
        assert_eq!((terminal.exit_code(), world.api.lines()), (Some(0), vec!["POST /book/2".into()]));
        assert_eq!(world.api.last().header("x-pin").unwrap(), leaks::ISSUED);
    }
}

#[test]
fn with_nobody_to_ask_defaults_count_and_an_approval_is_declined() {
    let world = World::new(Mode::Headless);
    let ask = "q ask fields = [{name = 'n', type = 'number', default = 2}] \n out output";
    assert_eq!(world.output_of(ask, "q.n>out.value"), 2);
    world.run_blocks(&ask.replace(", default = 2", ""), "q.n>out.value").is(1, &["Nobody can be asked"]);
    let approve = "ok approve \n send request request = 'ping' \n no value value = 'no' \n out output";
    assert_eq!(world.output_of(approve, "ok.approved>send.send ok.declined>no.run no.value>out.value"), json!("no"));
    let mut terminal = world.terminal(&["flow", "run", "it", "--no-input"]);
    assert_eq!(terminal.exit_code(), Some(0));
    assert!(world.api.received().is_empty());
}

#[test]
fn show_and_wait_ends_by_itself_when_until_has_a_value() {
    let world = World::new(Mode::Headless);
    let blocks = "see show-and-wait message = 'Enter the code', code = 'AB-12' \n wait delay milliseconds = 50 \n get request request = 'ping' \n out output";
    world.flow("it", "", blocks, "wait.value>get.send get.success>see.until see.done>out.value");
    let mut terminal = world.terminal(&["flow", "run", "it"]);
    terminal.expect("AB-12");
    assert_eq!(terminal.exit_code(), Some(0));
    world.run(&["flow", "run", "it"]).is(0, &["AB-12"]);
}
