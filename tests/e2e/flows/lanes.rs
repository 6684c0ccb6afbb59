//! A block sees the captures, variables and cookies of the blocks that lead to it, and of no other.

use serde_json::json;

use super::fluent::run;
use super::toml;
use crate::support::{Mode, World, assert_has, leaks};

/// `login` captures the secret `session_token`, and `me` sends it beside the name of its lane.
fn world_with_sessions(mode: Mode) -> World {
    let world = World::new(mode);
    let capture = "captures = [{variable = 'session_token', from = 'body'}]";
    world.request("login", "GET", "/say?text=session-of-{{user}}", capture);
    world.request("me", "GET", "/me/{{lane}}", "headers = [{name = 'X-Session', value = '{{session_token}}'}]");
    world.request("held", "GET", "/held", "");
    world.request("release", "GET", "/release", "");
    world
}

/// The header that the latest request to `path` had.
#[track_caller]
fn header_at(world: &World, path: &str, name: &str) -> Option<String> {
    world.api.received().iter().rfind(|request| request.path == path).expect(path).header(name)
}

/// The first lane uses what it gained only after the second lane has gained its own.
fn crossing(first_gains: &str, second_gains: &str, afterwards: &str) -> String {
    format!(
        ".run([parallel(
            [{first_gains}, step('held'), step('me').with({{lane: 'a'}})],
            [{second_gains}, step('release'), step('me').with({{lane: 'b'}})],
        ), {afterwards}])"
    )
}

const ALICE: &str = "step('login').with({user: 'alice'})";
const BOB: &str = "step('login').with({user: 'bob'})";

#[track_caller]
fn assert_each_lane_sent_its_own(world: &World) {
    assert_eq!(header_at(world, "/me/a", "x-session").unwrap(), "session-of-alice");
    assert_eq!(header_at(world, "/me/b", "x-session").unwrap(), "session-of-bob");
}

#[test]
fn each_lane_keeps_what_it_captured_or_set_in_whatever_way() {
    let ways = [
        "step('login').with({user: 'USER'})",
        "step('scripted').with({user: 'USER'})",
        "step('flow.sign-in').with({user: 'USER'})",
        "step('send_request').with({path: 'login', variables: [{name: 'user', value: 'USER'}]})",
        "parallel([step('ping')], [loop(1, [step('login').with({user: 'USER'})])])",
        "block('value').with({value: 'session-of-USER'}), block('set-variable').with({variables: [{name: 'session_token'}]})",
    ];
    for mode in Mode::BOTH {
        for way in ways {
            let world = world_with_sessions(mode);
            world.request("scripted", "GET", "/say?text=session-of-{{user}}", "");
            world.write("requests/scripted.test.js", "pm.environment.set('session_token', pm.response.text())");
            let inputs = "inputs = [{name = 'user', type = 'text'}]";
            world.flow("sign-in", inputs, "in start \n login request request = 'login'", "in.run>login.send");
            run(&world, &crossing(&way.replace("USER", "alice"), &way.replace("USER", "bob"), ""), &[]).is(0, &[]);
            assert_each_lane_sent_its_own(&world);
        }
    }
}

#[test]
fn branches_of_an_agents_graph_see_what_came_before_the_fork_and_nothing_of_each_other() {
    for mode in Mode::BOTH {
        let world = world_with_sessions(mode);
        let blocks = "alice request request = 'login', variables = {user = 'alice'}
            held request request = 'held' \n a request request = 'me', variables = {lane = 'a'}
            bob request request = 'login', variables = {user = 'bob'} \n release request request = 'release'
            b request request = 'me', variables = {lane = 'b'}";
        let wires = "alice.success>held.send held.success>a.send
            alice.success>bob.send bob.success>release.send release.success>b.send";
        world.agent(&[]).call("echolot_run", json!({"source": toml("", blocks, wires)})).ok();
        assert_each_lane_sent_its_own(&world);
    }
}

#[test]
fn after_the_join_a_value_of_one_lane_holds_and_one_that_lanes_dispute_must_be_given() {
    for mode in Mode::BOTH {
        let world = world_with_sessions(mode);
        let after = "step('me').with({lane: 'after'})";
        run(&world, &format!(".run([{ALICE}, parallel([step('ping')], [{BOB}]), {after}])"), &[]).is(0, &[]);
        assert_eq!(header_at(&world, "/me/after", "x-session").unwrap(), "session-of-bob");

        let rounds = "loop({each: ['alice', 'bob'], concurrency: 2}, [step('login').with({user: ref('item')})])";
        for side_by_side in [rounds.to_owned(), format!("parallel([{ALICE}], [{BOB}])")] {
            let source = format!(".run([{side_by_side}, step('me').with({{lane: 'unclear'}})])");
            run(&world, &source, &[]).is(1, &["ran side by side", "`session_token`", "with `as`"]);
        }
        world.run(&["send", "me", "--var", "lane=unclear"]).is(1, &["`session_token` is not defined"]);
        assert!(!world.api.lines().contains(&"GET /me/unclear".to_owned()));

        let read = "block('get-variable').with({name: 'session_token'}).as('read')";
        for wanted in ["answer.body", "read"] {
            let given = format!("step('me').with({{lane: '{wanted}', session_token: ref('{wanted}')}})");
            let source = format!(".run([parallel([{ALICE}.as('answer'), {read}], [{BOB}]), {given}])");
            run(&world, &source, &[]).is(0, &[]);
            assert_eq!(header_at(&world, &format!("/me/{wanted}"), "x-session").unwrap(), "session-of-alice");
        }
    }
}

#[test]
fn a_script_can_set_anew_what_lanes_dispute() {
    let world = World::new(Mode::Headless);
    world.request("signed", "GET", "/signed/{{nonce}}", "");
    world.write("requests/signed.pre.js", "pm.environment.set('nonce', 'of-' + pm.variables.get('n'))");
    let source = ".run([parallel([step('signed', {n: 1})], [step('signed', {n: 2})]), step('signed', {n: 3})])";
    run(&world, source, &[]).is(0, &[]);
    assert_eq!(world.api.last().path, "/signed/of-3");
}

#[test]
fn two_lanes_may_give_their_results_the_same_name() {
    let world = world_with_sessions(Mode::Headless);
    world.request("me", "GET", "/me/{{lane}}", "headers = [{name = 'X-Session', value = '{{who}}'}]");
    let gains = |user: &str| format!("block('value').with({{value: 'session-of-{user}'}}).as('who')");
    let source = crossing(&gains("alice"), &gains("bob"), "AFTER").replace("lane: ", "who: ref('who'), lane: ");
    run(&world, &source.replace("AFTER", ""), &[]).is(0, &[]);
    assert_each_lane_sent_its_own(&world);
    for reader in ["block('value').with({value: ref('who?')})", "block('evaluate').with({code: 'who'})"] {
        run(&world, &source.replace("AFTER", reader), &[]).is(1, &["both name a result `who`"]);
    }
}

#[test]
fn what_a_wait_is_for_leads_to_the_blocks_after_the_wait() {
    let world = world_with_sessions(Mode::Headless);
    let blocks = "login poll request = 'login', until = 'true', variables = {user = 'alice'}
        wait show-and-wait message = 'Sign in' \n me request request = 'me', variables = {lane = 'a'}";
    world.output_of(blocks, "login.success>wait.until wait.done>me.send");
    assert_eq!(header_at(&world, "/me/a", "x-session").unwrap(), "session-of-alice");
}

/// `short` and `long` are given different cookies `sid`.
fn world_with_cookies(mode: Mode) -> World {
    let world = world_with_sessions(mode);
    world.request("short", "HEAD", "/login", "");
    world.request("long", "GET", "/login?cookie", "");
    world.request("me", "GET", "/me/{{lane}}", "");
    world.request("buy", "POST", "/buy", "auth = {type = 'none'}");
    world
}

#[track_caller]
fn assert_each_lane_sent_its_cookie(world: &World) {
    assert_eq!(header_at(world, "/me/a", "cookie").unwrap(), "sid=short");
    assert_eq!(header_at(world, "/me/b", "cookie").unwrap(), format!("sid={}", leaks::ISSUED));
}

#[test]
fn each_lane_has_its_own_cookies_and_a_disputed_one_is_afterwards_as_before_the_fork() {
    for mode in Mode::BOTH {
        let world = world_with_cookies(mode);
        let source = crossing("step('short')", "step('long')", "step('me').with({lane: 'after'}), step('buy')");
        let ran = run(&world, &source, &[]).is(1, &["`buy` failed", "was not sent", "inside the lane"]).json();
        assert_each_lane_sent_its_cookie(&world);
        assert_eq!(header_at(&world, "/me/after", "cookie"), None);
        assert_has(&ran["warnings"], &["different cookies `sid`"]);
        world.run(&["send", "ping"]).is(0, &[]);
        assert_eq!(world.api.last().header("cookie"), None);

        run(&world, &source.replace(".run([", ".run([step('short'), "), &[]).is(0, &["different cookies `sid`"]);
        assert_eq!(header_at(&world, "/buy", "cookie").unwrap(), "sid=short");
    }
}

#[test]
fn rounds_side_by_side_do_not_see_what_another_round_gained() {
    for mode in Mode::BOTH {
        let world = world_with_cookies(mode);
        let source = format!(
            ".run([loop({{each: [0, 1], concurrency: 2}}, [branch('item === 0',
                [step('held'), step('me').with({{lane: 'a'}}), block('value').with({{value: '{{{{session_token?}}}}'}})],
                [step('long'), {BOB}, step('release'), block('value').with({{value: 1}})],
            )]).as('all')])"
        );
        assert_eq!(run(&world, &source, &[]).is(0, &[]).json()["output"]["all"], json!([null, 1]));
        assert_eq!(header_at(&world, "/me/a", "cookie"), None);
    }
}

#[test]
fn a_rerun_in_the_daemon_gives_each_lane_what_it_had_and_nothing_of_a_later_command() {
    let world = world_with_cookies(Mode::Daemon);
    world.request("me", "GET", "/me/{{lane}}", "headers = [{name = 'X-Session', value = '{{session_token}}'}]");
    let source = crossing(&format!("step('short'), {ALICE}"), &format!("step('long'), {BOB}"), "");
    run(&world, &source, &[]).is(0, &[]);
    world.run(&["send", "login", "--var", "user=carol"]).is(0, &[]);
    world.run(&["send", "short"]).is(0, &[]);
    for _ in 0..2 {
        world.run(&["flow", "rerun", "last", "--from", "me", "--from", "me-2"]).is(0, &["= login"]);
        assert_each_lane_sent_its_own(&world);
        assert_each_lane_sent_its_cookie(&world);
    }
    // An agent has none of a person's secrets.
    let mut agent = world.agent(&[]);
    agent.send(json!({"path": "login", "variables": [{"name": "user", "value": "dave"}]})).ok();
    agent.call("echolot_runs_rerun", json!({"runId": "last", "from": "me"})).fails(&["masked in the journal"]);
}

#[test]
fn a_headless_rerun_makes_no_change_without_the_cookie_that_said_who_makes_it() {
    let world = world_with_cookies(Mode::Headless);
    run(&world, ".run([step('short'), step('ping'), step('buy')])", &[]).is(0, &[]);
    world
        .run(&["flow", "rerun", "last", "--from", "ping", "--from", "buy"])
        .is(1, &["✓ ping", "cookie `sid`, which no journal keeps", "Rerun from `short`"]);
    assert_eq!(world.api.lines()[3..], ["GET /ping"]);
}
