//! Flows as tools, and the gate.

use serde_json::json;

use super::toml;
use crate::support::{Mode, World, assert_has, wait_until};

const ORDERS: &str =
    "in start \n each repeat count = '{{count}}' \n order request request = 'order', variables = {n = '{{$}}'}
    all collect \n save write-file path = 'out/orders.json' \n out output";
const WIRES: &str =
    "in.run>each.run each.index>order.send order.success>all.item all.list>save.value save.path>out.value";

fn world_with_orders(mode: Mode) -> World {
    let world = World::new(mode);
    world.request("order", "POST", "/orders/{{n}}", "");
    let head = "name = 'Order'\nmcp = {description = 'Orders some.'}\ninputs = [{name = 'count', type = 'number', required = true}]";
    world.flow("order-many", head, ORDERS, WIRES);
    world
}

#[test]
fn an_offered_flow_is_a_tool_that_asks_once_for_all_it_sends_and_writes() {
    let world = world_with_orders(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let tool = agent.tool("flow_order_many");
    assert_eq!((&tool["description"], &tool["inputSchema"]["required"]), (&json!("Orders some."), &json!(["count"])));
    agent.call("flow_order_many", json!({"count": "3"})).fails(&["must be a number"]);

    let id = agent.begin_call("flow_order_many", json!({"count": 3}));
    assert_has(
        &world.question()["detail"],
        &["Run the flow “Order”", "POST", "/orders/{{n}}", "ANY NUMBER OF TIMES", "Write out/orders.json"],
    );
    assert!(world.api.received().is_empty());
    assert_eq!(world.answer(&["allow"])["actions"], json!(["unsafe-send", "workspace-write"]));
    assert_eq!(agent.end_call(id).ok()["output"], "out/orders.json");
    assert_eq!(world.api.lines(), ["POST /orders/0", "POST /orders/1", "POST /orders/2"]);

    let id = agent.begin_call("flow_order_many", json!({"count": 1}));
    world.answer(&["deny"]);
    agent.end_call(id).fails(&["denied"]);
    assert_eq!(world.api.lines().len(), 3);
    assert!(!world.agent(&["--toolsets", "requests"]).tool_names().contains(&"flow_order_many".into()));
}

#[test]
fn a_delete_asks_again_when_it_comes() {
    let world = world_with_orders(Mode::Daemon);
    world.request("remove", "DELETE", "/orders/1", "");
    let source = toml(
        "",
        "a request request = 'order', variables = {n = 1} \n b request request = 'remove'",
        "a.success>b.send",
    );
    let mut agent = world.agent(&[]);
    let id = agent.begin_call("echolot_run", json!({"source": source}));
    assert_has(&world.answer(&["allow"])["detail"], &["asks again when it comes"]);
    assert_has(&world.answer(&["deny"])["summary"], &["DELETE"]);
    agent.end_call(id).fails(&["denied"]);
    assert_eq!(world.api.lines(), ["POST /orders/1"]);
}

#[test]
fn a_flow_gives_an_agent_nothing_that_its_policy_refuses() {
    let world = world_with_orders(Mode::Headless);
    world.write("notes.md", "a person's");
    let send = "tool tool = 'send_request', arguments = {path = 'order', variables = [{name = 'n', value = '1'}]}";
    for (options, block, why) in [
        (&[][..], "request request = 'order', variables = {n = 1}", "unsafe-send"),
        (&[], send, "unsafe-send"),
        (&[], "flow flow = 'one'", "unsafe-send"),
        (&[], "write-file path = 'x.json'", "workspace-write"),
        (&[], "tool tool = 'delete_item'", "toolset `workspace`"),
        (&[], "request request = 'ping', variables = {base = 'http://127.0.0.1:9'}", "new-host"),
        (&["--policy", "readonly"], "request request = 'ping'", "safe-send"),
        (&["--env", "prod"], "poll request = 'ping', until = 'true'", "protected-send"),
        (&["--policy", "permissive"], "write-file path = 'notes.md'", "a person's file"),
    ] {
        world.flow("one", "", "a request request = 'order', variables = {n = 1}", "");
        let source = toml("", &format!("it {block} \n out output"), "it.fail>out.value");
        world.agent(options).call("echolot_run", json!({"source": source})).fails(&[why]);
    }
    assert!(world.api.received().is_empty() && !world.workspace().join("x.json").exists());
    world.manifest("[agents]\nmax-requests = 2");
    world.agent(&["--policy", "permissive"]).call("flow_order_many", json!({"count": 5})).fails(&["limit"]);
    assert_eq!(world.api.lines().len(), 2);
}

#[test]
fn a_question_pauses_the_run_until_answer_flow() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let blocks = "q ask message = 'How many?', fields = [{name = 'n', type = 'number'}] \n no value value = 'none' \n out output";
        world.flow("it", "mcp = {tool = 'count'}", blocks, "q.n>out.value q.cancelled>no.run no.value>out.value");
        let mut agent = world.agent(&[]);
        let paused = agent.call("count", json!({})).ok();
        assert_eq!((&paused["status"], &paused["question"]["message"]), (&json!("paused"), &json!("How many?")));
        let answer = |answers| json!({"runId": paused["runId"], "answers": answers});
        assert_has(agent.call("answer_flow", answer(json!({"n": "x"}))).ok(), &["paused", "must be a number"]);
        let done = agent.call("echolot_invoke", json!({"id": "answer_flow", "input": answer(json!({"n": 4}))})).ok();
        assert_eq!(done, json!({"runId": paused["runId"], "status": "completed", "output": 4}));

        let run = agent.call("count", json!({})).ok()["runId"].take();
        assert_eq!(agent.call("answer_flow", json!({"runId": run, "cancel": true})).ok()["output"], "none");
        agent.call("count", json!({})).ok();
        agent.close_input();
        wait_until("the paused run to end", || world.last_journal()["status"] != "running");
    }
}

#[test]
fn only_a_person_answers_an_approve_block_and_anew_for_each_rerun() {
    let blocks = "ok approve message = 'Ship it?' \n ship request request = 'ping'";
    let headless = World::new(Mode::Headless);
    headless.flow("it", "", blocks, "ok.approved>ship.send");
    headless
        .agent(&["--policy", "permissive"])
        .call("echolot_run", json!({"path": "it"}))
        .fails(&["nobody can be asked"]);

    let mut world = World::new(Mode::Headless);
    world.configure("[approvals]\nwait-seconds = 1");
    world.start_daemon();
    world.flow("it", "", blocks, "ok.approved>ship.send");
    let mut agent = world.agent(&["--policy", "permissive"]);
    let pending = agent.call("echolot_run", json!({"path": "it"})).ok()["pending"].take();
    assert_eq!(agent.call("answer_flow", json!({"runId": pending})).ok()["pending"], pending);
    assert!(world.api.received().is_empty());
    let mut terminal = world.terminal(&["approvals", "allow", pending.as_str().unwrap(), "--session"]);
    terminal.expect("holds only once");
    let question = world.answer(&["allow"]);
    assert_eq!(
        (&question["actions"], question["summary"].as_str().unwrap().ends_with("Ship it?")),
        (&json!(["consent"]), true)
    );
    let run = agent.settle(pending).ok()["runId"].take();

    let pending = agent.call("echolot_runs_rerun", json!({"runId": run, "from": "ship"})).ok()["pending"].take();
    world.answer(&["deny"]);
    agent.settle(pending).fails(&["The person denied this", "Do not try it another way"]);
    assert_eq!(world.api.lines().len(), 1);
}

#[test]
fn a_long_run_answers_with_its_id_and_a_cancel_stops_it() {
    let mut world = World::new(Mode::Headless);
    world.configure("[approvals]\nwait-seconds = 1");
    world.start_daemon();
    world.request("held", "GET", "/held", "");
    let mut agent = world.agent(&[]);
    let pending =
        agent.call("echolot_run", json!({"source": toml("", "a request request = 'held'", "")})).ok()["pending"].take();
    agent.send(json!({"url": "{{base}}/release"})).ok();
    assert_eq!(agent.settle(pending.clone()).ok()["runId"], pending);

    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    let id = agent.begin_call(
        "echolot_run",
        json!({"source": toml("", "l log \n a delay milliseconds = 600000", ""), "events": true}),
    );
    agent.receive(|message| message["method"] == "notifications/progress");
    agent.notify("notifications/cancelled", json!({"requestId": id}));
    wait_until("the run's end", || world.last_journal()["status"] == "cancelled");
}

#[test]
fn the_editing_toolset_saves_only_sound_flows_and_a_trial_always_asks() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let mut agent = world.agent(&["--toolsets", "flows,flow-editing", "--policy", "permissive"]);
        let source = toml("mcp = {}", "a request request = 'ping'", "");
        let mut save = |path: &str, source: &str| agent.call("save_flow", json!({"path": path, "source": source}));
        save("it", &source.replace("ping", "pong")).fails(&["pong", "it.flow.toml:"]);
        save("it", &source.replace("'ping'", "'ping', variables = {password = 'hunter2hunter2'}"))
            .fails(&["literal credential"]);
        assert_eq!(save("../My Flow", &source).ok()["file"], "flows/my-flow.flow.toml");
        assert_eq!(agent.call("read_flow", json!({"path": "my-flow"})).ok()["source"], source);
        assert_eq!(agent.call("list_flows", json!({})).ok()["flows"][0]["tool"], "flow_my_flow");
        agent.call("flow_my_flow", json!({})).ok();

        for tool in ["try_flow", "delete_flow"] {
            let id = agent.begin_call(tool, json!({"path": "my-flow"}));
            match mode {
                Mode::Headless => agent.end_call(id).fails(&["Refused", "headless"]),
                Mode::Daemon => {
                    world.answer(&["allow"]);
                    agent.end_call(id).ok();
                }
            }
        }
        assert_eq!(world.workspace().join("flows/my-flow.flow.toml").exists(), mode == Mode::Headless);
    }
}
