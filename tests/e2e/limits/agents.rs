//! The limits on an agent's questions, lists, log and tools.

use serde_json::{Value, json};

use super::{assert_cut, numbered, tools_file};
use crate::support::{Api, Mode, World, assert_has, wait_until};

fn length(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn twenty_five_questions_wait_and_a_hundred_calls_can_be_collected() {
    let world = World::new(Mode::Daemon);
    world.request("order", "POST", "/order", "");
    world.configure("[approvals]\nwait-seconds = 0");
    let mut agent = world.agent(&[]);
    let mut order = || agent.send(json!({"path": "order"}));
    let mut pending: Vec<_> = (0..25).map(|_| order().ok()["pending"].take()).collect();
    order().fails(&["25 questions waiting already"]);

    world.configure("[approvals]\nwait-seconds = 0\nmax-waiting = 101");
    pending.extend((25..101).map(|_| order().ok()["pending"].take()));
    agent.call("await_approval", json!({"id": pending[0]})).fails(&["No call is pending"]);
    assert_eq!(agent.call("await_approval", json!({"id": pending[1]})).ok()["pending"], pending[1]);
}

#[test]
fn a_long_body_is_folded_in_its_question_is_cut_in_history_and_is_sent_whole() {
    let world = World::new(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let order = json!({"method": "POST", "url": "{{base}}/order", "body": "~".repeat(256_001)});
    let call = agent.begin_call("send_request", order);
    let question = world.answer(&["allow"]);
    assert_has(&question["detail"], &["characters FOLDED"]);
    assert_eq!(question["effects"][0]["body"].as_str().unwrap().len(), 256_001);
    let handle = agent.end_call(call).ok()["handle"].take();
    assert_eq!(world.api.last().body.len(), 256_001);
    assert_cut(world.run(&["history", "show", handle.as_str().unwrap(), "--json"]).stdout, 256_000);
}

#[test]
fn a_list_has_a_hundred_results_and_a_search_reads_sixty_four_words() {
    let world = World::new(Mode::Headless);
    world.write("requests/a/_folder.toml", "agent-tools = true");
    for at in 0..101 {
        world.request(&format!("a/{at}"), "GET", "/", "docs = 'Quay'");
    }
    world.run(&["run", "--folder", "a"]).is(0, &[]);
    let mut agent = world.agent(&[]);
    assert_eq!(length(&agent.call("list_history", json!({"limit": 101})).ok()["history"]), 100);
    for (words_before, found) in [(63, 100), (64, 0)] {
        let others: String = (0..words_before).map(|number| format!("zz{number} ")).collect();
        let search = json!({"query": format!("{others}quay"), "limit": 101});
        assert_eq!(length(&agent.call("echolot_search", search).ok()["results"]), found);
    }
}

#[test]
fn the_log_keeps_the_latest_hundred_thousand_calls() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    let log = || world.run(&["agents", "log", "--json"]).stdout;
    agent.call("list_requests", json!({})).ok();
    wait_until("the first call", || log().contains("list_requests"));
    // The sequence is moved on, as if all the calls in between had been made.
    let database = rusqlite::Connection::open(world.home().join("history.sqlite")).unwrap();
    let skip = "UPDATE agent_calls SET sequence = 1000;
        INSERT INTO agent_calls SELECT 1001, agent, workspace, replace(call, 'list_requests', 'oldest') FROM agent_calls;
        UPDATE sqlite_sequence SET seq = 100999 WHERE name = 'agent_calls'";
    database.execute_batch(skip).unwrap();
    agent.call("list_history", json!({})).ok();
    wait_until("the first call to go", || !log().contains("list_requests"));
    assert_has(log(), &["oldest", "list_history"]);
}

#[test]
fn a_graphql_check_is_bounded_in_depth_problems_and_schemas() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    let nested = |depth| json!({"query": "{a".repeat(depth) + &"}".repeat(depth)});
    assert_eq!(agent.call("check_graphql", nested(128)).ok()["ok"], true);
    assert_has(agent.call("check_graphql", nested(129)).ok(), &["recursion limit"]);

    let apis = [(); 5].map(|()| Api::start());
    let query = format!("{{{}}}", numbered(51, " ", |at| format!("f{at}")));
    for (at, api) in apis.iter().enumerate() {
        world.write(&format!("requests/q{at}.gql.toml"), format!("url = '{}/graphql'", api.url));
        world.write(&format!("requests/q{at}.graphql"), &query);
    }
    world.accept_all();
    for at in 0..5 {
        agent.call("fetch_graphql_schema", json!({"path": format!("q{at}")})).ok();
    }
    assert_eq!(length(&agent.call("check_graphql", json!({"path": "q1"})).ok()["problems"]), 50);
    assert_has(agent.call("check_graphql", json!({"path": "q0"})).ok(), &["Only the syntax"]);
}

#[test]
fn the_description_of_a_tool_is_cut() {
    let world = World::new(Mode::Headless);
    world.write("requests/a/_folder.toml", "agent-tools = true");
    world.request("a/long", "GET", "/", &format!("name = '~'\ndocs = '{}'", "~".repeat(1_001)));
    let tools = json!([{"name": "long", "description": "~".repeat(8_001), "inputSchema": {"type": "object"}}]);
    world.inspect(&["add", "shop", "--agent-tools"], &[&tools_file(&world, tools)]).is(0, &[]);
    let mut agent = world.agent(&[]);
    assert_cut(agent.tool("a_long"), 1_000);
    assert_cut(agent.tool("shop_long"), 8_000);
}

#[test]
fn the_first_ten_thousand_tools_of_a_plugin_are_listed() {
    let world = World::new(Mode::Headless);
    let tools = (0..=10_000).map(|at| json!({"name": format!("t{at}"), "inputSchema": {"type": "object"}})).collect();
    world.inspect(&["add", "shop", "--agent-tools"], &[&tools_file(&world, tools)]).is(0, &[]);
    let mut agent = world.agent(&[]);
    let mut plugins = || agent.call("echolot_describe", json!({})).ok()["plugins"].to_string();
    wait_until("the listing", || plugins().contains("Only its first 10000 tools are listed"));
    agent.call("shop_t9999", json!({})).fails(&["unsafe-send"]);
    let last = agent.request("tools/call", json!({"name": "shop_t10000"}));
    assert!(!last.to_string().contains("unsafe-send"), "{last}");
}
