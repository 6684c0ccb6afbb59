//! What a rerun refuses or leaves out before it sends.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

fn world_after_an_order(mode: Mode) -> World {
    let world = World::new(mode);
    world.request("order", "POST", "/orders", "");
    world.request("pay", "POST", "/payments", "");
    world.flow("it", "", "a request request = 'order' \n b request request = 'pay'", "a.success>b.send");
    world.run(&["flow", "run", "it"]).is(0, &[]);
    world
}

#[test]
fn answers_are_not_carried_into_another_environment() {
    let world = world_after_an_order(Mode::Headless);
    world.run(&["flow", "rerun", "last", "--from", "b", "--env", "prod"]).is(1, &["in another environment"]);
    assert_eq!(world.api.lines().len(), 2);
    world.run(&["flow", "rerun", "last", "--from", "a", "--from", "b", "--env", "prod"]).is(0, &[]);
}

#[test]
fn its_question_shows_only_what_goes_out_again() {
    let world = world_after_an_order(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let id = agent.begin_call("echolot_runs_rerun", json!({"runId": "last", "from": "b"}));
    let detail = world.answer(&["allow"])["detail"].to_string();
    assert_has(&detail, &["Rerun the flow", "/payments"]);
    assert!(!detail.contains("/orders"), "{detail}");
    agent.end_call(id).ok();
}

#[test]
fn a_change_inside_a_nested_flow_is_noticed_first() {
    let world = World::new(Mode::Headless);
    world.request("order", "POST", "/orders", "");
    world.flow("inner", "", "get request request = 'ping'", "");
    world.flow("it", "", "c flow flow = 'inner' \n end log", "c.output>end.value");
    world.run(&["flow", "run", "it"]).is(0, &[]);
    let blocks = "new request request = 'order' \n get request request = 'ping'";
    for (wire, block) in [("new.success>get.send", "`c/get`"), ("get.success>new.send", "`c/new`")] {
        world.flow("inner", "", blocks, wire);
        world.run(&["flow", "rerun", "last", "--from", "end"]).is(1, &["has changed", block, "Rerun from `c`"]);
    }
    assert_eq!(world.api.lines(), ["GET /ping"]);
}

#[test]
fn after_a_loop_the_daemon_still_has_the_secret_that_its_rounds_captured() {
    let world = World::new(Mode::Daemon);
    world.request(
        "login",
        "POST",
        "/login",
        "captures = [{variable = 'session_token', from = 'json', path = 'grant'}]",
    );
    world.request("me", "GET", "/me", "headers = [{name = 'X-Session', value = '{{session_token}}'}]");
    let blocks = "r repeat count = 2, concurrency = 2 \n in request request = 'login' \n me request request = 'me'";
    world.flow("it", "", blocks, "r.index>in.send r.done>me.send");
    world.run(&["flow", "run", "it"]).is(0, &[]);
    world.run(&["flow", "rerun", "last", "--from", "me"]).is(0, &[]);
    assert_eq!(world.api.lines()[2..], ["GET /me", "GET /me"]);
}
