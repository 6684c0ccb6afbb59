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
    world.run(&["flow", "rerun", "last", "--from", "a", "--env", "prod"]).is(0, &[]);
}

#[test]
fn its_question_shows_only_what_goes_out_again() {
    let world = world_after_an_order(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let id = agent.begin_call("echolot_runs_rerun", json!({"runId": "last", "from": "b"}));
    let detail = world.answer(&["allow"])["detail"].to_string();
    assert_has(&detail, &["Rerun the flow", "/payments", "“Always” would allow each request"]);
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
    world.flow("inner", "", "new request request = 'order' \n get request request = 'ping'", "new.success>get.send");
    world.run(&["flow", "rerun", "last", "--from", "end"]).is(1, &["changed at the block `c/get`"]);
    assert_eq!(world.api.lines(), ["GET /ping"]);
}
