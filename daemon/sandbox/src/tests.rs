//! Tests that the limits hold, and that errors and JSON cross intact.

use std::thread;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::*;

const SMALL: SandboxLimits = SandboxLimits { memory: 8 << 20, stack: 256 << 10, time: Duration::from_secs(60) };
const BRIEF: SandboxLimits = SandboxLimits { time: Duration::from_millis(200), ..SandboxLimits::DEFAULT };

fn value_in(sandbox: &Sandbox, source: &str) -> Result<Json, SandboxFault> {
    sandbox.run(|ctx| from_js(settle(eval(ctx, "my (own).js", source)?)?))
}

fn value_of(limits: SandboxLimits, source: &str) -> Result<Json, SandboxFault> {
    value_in(&Sandbox::new(limits, || false).unwrap(), source)
}

fn thrown_by(source: &str) -> ThrownValue {
    match value_of(SMALL, source) {
        Err(SandboxFault::Thrown(thrown)) => thrown,
        other => panic!("{source} gave {other:?}"),
    }
}

#[test]
fn endless_work_stops_however_it_resists() {
    for source in [
        "for (;;) {}",
        "for (;;) try { for (;;) {} } catch {}",
        "/^(a+)+$/.test('a'.repeat(60) + 'b')",
        "(async () => { for (;;) await null })()",
        "new Promise(() => { for (;;) {} }).catch(() => 1)",
        "throw { get message() { for (;;) {} } }",
    ] {
        assert_eq!(value_of(BRIEF, source), Err(SandboxFault::Time(BRIEF.time)), "{source}");
    }
}

#[test]
fn each_piece_of_work_has_its_own_time() {
    let sandbox = Sandbox::new(BRIEF, || false).unwrap();
    assert_eq!(value_in(&sandbox, "var kept = 1; for (;;) {}"), Err(SandboxFault::Time(BRIEF.time)));
    assert_eq!(value_in(&sandbox, "kept + 1"), Ok(json!(2)));
}

#[test]
fn a_pause_does_not_count() {
    let clock = SandboxClock::new(BRIEF.time, || false);
    clock.pause(|| thread::sleep(BRIEF.time));
    assert_eq!(clock.check(), Ok(()));
}

#[test]
fn cancelling_stops_the_work() {
    let polls = std::cell::Cell::new(0);
    let sandbox = Sandbox::new(SMALL, move || polls.replace(polls.get() + 1) > 5).unwrap();
    assert_eq!(value_in(&sandbox, "for (;;) {}"), Err(SandboxFault::Cancelled));
}

#[test]
fn memory_and_stack_are_limited() {
    for source in ["new ArrayBuffer(1e9)", "const all = []; for (;;) all.push({})", "let a; for (;;) a = { a }"] {
        assert_eq!(value_of(SMALL, source), Err(SandboxFault::Memory(SMALL.memory)), "{source}");
    }
    for source in ["(function again() { again() })()", "JSON.parse('['.repeat(1e6))"] {
        assert_eq!(value_of(SMALL, source), Err(SandboxFault::Stack), "{source}");
    }
}

#[test]
fn an_error_says_where_it_was_thrown() {
    let thrown = thrown_by("function f() {\n  missing()\n}\nf()");
    assert_eq!(thrown.to_string(), "ReferenceError: missing is not defined");
    let lines: Vec<_> = thrown.stack.iter().map(|at| (at.file.as_str(), at.line)).collect();
    assert_eq!(lines, [("my (own).js", 2), ("my (own).js", 4)]);

    let unparsed = thrown_by("1\nlet = = 2");
    assert_eq!((unparsed.name.as_str(), unparsed.position().unwrap().line), ("SyntaxError", 2));
    assert_eq!(thrown_by("throw 'plain'").to_string(), "plain");
    assert!(thrown_by("new Promise(() => {})").message.contains("nothing will resolve"));
    assert!(thrown_by("const a = {}; a.a = a; a").message.contains("circular"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn json_comes_back_as_it_went_in(large: i128, small: i32, text: String) {
        let sent = format!(r#"{{"__proto__":[{large},{small},0.5,9007199254740993],"text":{}}}"#, json!(text));
        let sent: Json = serde_json::from_str(&sent).unwrap();
        let back = Sandbox::new(SMALL, || false).unwrap().run(|ctx| from_js(to_js(ctx, &sent)?));
        prop_assert_eq!(back, Ok(sent));
    }

    #[test]
    fn a_frame_gives_its_position(file in "[a-z][a-z :()/.]{0,20}", line: u32, column: u32) {
        let stack = format!("    at map (native)\n    at f ({file}:{line}:{column})\n    at {file}:{line}:{column}\n");
        prop_assert_eq!(CodePosition::all_in(&stack), vec![CodePosition { file, line, column }; 2]);
    }
}
