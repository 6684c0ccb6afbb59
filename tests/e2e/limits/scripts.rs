//! The limits on what a script keeps, logs and tests.

use super::assert_cut;
use crate::support::{Mode, World};

#[test]
fn a_script_that_keeps_or_says_too_many_bytes_is_told_so() {
    let world = World::new(Mode::Headless);
    for (call, code, told) in [
        ("pm.globals.set('v' + i, text)", 1, "with 4.0 MB in all"),
        ("console.log(text)", 0, "may log 1000 lines or 4.0 MB"),
        ("pm.test.skip(text)", 1, "with 4.0 MB of text"),
    ] {
        world.write(
            "requests/ping.pre.js",
            format!("const text = '.'.repeat(50000); for (let i = 0; i <= 80; i++) {call}"),
        );
        world.run(&["send", "ping"]).is(code, &[told]);
    }
}

#[test]
fn what_a_script_says_is_cut() {
    let world = World::new(Mode::Headless);
    for (source, code, length) in [
        ("console.log('~'.repeat(10001))", 0, 10_000),
        ("pm.test('~'.repeat(201), () => {})", 0, 200),
        ("pm.test('it', () => { throw '~'.repeat(501) })", 1, 500),
    ] {
        world.write("requests/ping.test.js", source);
        assert_cut(world.run(&["run", "--json"]).is(code, &[]).stdout, length);
    }
}

#[test]
fn a_test_past_the_limit_fails_its_script_however_it_ends() {
    let world = World::new(Mode::Headless);
    for last in ["() => {}", "done => done(Error('no'))", "async () => {}", "done => { try { done() } catch {} }"] {
        let source = format!("for (let i = 0; i < 5000; i++) pm.test.skip('it'); pm.test('last', {last})");
        world.write("requests/ping.test.js", source);
        world.run(&["run"]).is(1, &["5000 tests"]);
    }
}
