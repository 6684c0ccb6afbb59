//! What an answer covers.

use serde_json::json;

use crate::support::tracker::Fate::{Asked, Passed, Refused};
use crate::support::tracker::{flow_of, issue, repository};
use crate::support::{World, assert_has};

#[test]
fn an_answer_for_the_connection_says_what_it_covers_and_can_be_taken_back() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    let (question, result) =
        world.answered(&mut agent, "issues_comment", issue("notes", "1", "a"), &["allow", "--session"]);
    result.ok();
    assert_has(&question["session_covers"], &["any `index` and body, for `owner=dev`, `repo=notes`"]);

    assert_eq!(world.fate(&mut agent, "issues_comment", issue("notes", "2", "b")), Passed);
    assert_eq!(world.fate(&mut agent, "issues_comment", issue("keys", "2", "b")), Asked);
    assert_eq!(world.fate(&mut agent, "issues_comment", issue("notes", "2/../../../keys/issues/2", "b")), Refused);
    assert_eq!(world.fate(&mut agent, "issues_comment", issue("notes", "2/labels/3", "b")), Asked);
    assert_eq!(world.fate(&mut agent, "issues_edit", issue("notes", "2", "b")), Asked);

    let [grant] = &world.rules()[..] else { panic!("{:?}", world.rules()) };
    assert_eq!((&grant["source"], &grant["covers"]), (&json!("connection"), &question["session_covers"][0]));
    world.run(&["rules", "remove", grant["id"].as_str().unwrap()]).is(0, &["Removed"]);
    assert_eq!(world.fate(&mut agent, "issues_comment", issue("notes", "2", "b")), Asked);
}

#[test]
fn an_answer_to_a_delete_covers_only_its_target() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    let pending = agent.call("repos_delete", repository("scratch")).ok()["pending"].take();
    for (options, refusal) in
        [(&["--always"][..], "cannot be allowed for always"), (&["--session", "--any", "repo"], "exact target")]
    {
        world.terminal(&[&["approvals", "allow", pending.as_str().unwrap()], options].concat()).expect(refusal);
    }
    assert_has(&world.answer(&["allow", "--session"])["session_covers"], &["only for `owner=dev`, `repo=scratch`"]);
    agent.settle(pending).ok();
    assert_eq!(world.fate(&mut agent, "repos_delete", repository("scratch")), Passed);
    assert_eq!(world.fate(&mut agent, "repos_delete", repository("notes")), Asked);
}

#[test]
fn always_fixes_each_value_that_is_not_freed() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    world.answered(&mut agent, "issues_comment", issue("notes", "1", "a"), &["allow", "--always"]).1.ok();
    let mut headless = world.agent(&["--headless"]);
    assert_eq!(world.fate(&mut headless, "issues_comment", issue("notes", "1", "a")), Passed);
    assert_eq!(world.fate(&mut headless, "issues_comment", issue("notes", "1", "b")), Refused);
    assert_eq!(world.fate(&mut headless, "issues_comment", issue("notes", "2", "a")), Refused);

    let pending = agent.call("issues_comment", issue("notes", "2", "b")).ok()["pending"].take();
    let mut mistyped = world.terminal(&["approvals", "allow", pending.as_str().unwrap(), "--always", "--any", "txet"]);
    assert_has(mistyped.expect("text"), &["There is no value `txet`, so the question still waits"]);
    world.answer(&["allow", "--always", "--any", "text", "--any", "index"]);
    agent.settle(pending).ok();
    assert_eq!(world.fate(&mut headless, "issues_comment", issue("notes", "9", "z")), Passed);
    assert_eq!(world.fate(&mut headless, "issues_comment", issue("keys", "9", "z")), Refused);
    let variables =
        json!([{"name": "owner", "value": "dev"}, {"name": "repo", "value": "notes"}, {"name": "index", "value": "9"}]);
    let further_field =
        json!({"path": "issues/comment", "variables": variables, "body": r#"{"text": "z", "pin": true}"#});
    assert_eq!(world.fate(&mut headless, "send_request", further_field), Refused);
    world.run(&["approvals", "always"]).is(0, &["any `index` and `text`, for `owner=dev`, `repo=notes`"]);
}

#[test]
fn a_plugins_tool_without_hints_may_be_destructive_and_can_be_allowed_for_always() {
    let world = World::tracker();
    let schema = json!({"type": "object"});
    let tools = json!([
        {"name": "order", "inputSchema": schema},
        {"name": "echo", "inputSchema": schema, "annotations": {"destructiveHint": false}},
    ]);
    world.write("tools.json", tools.to_string());
    world.add_plugin("shop", &[&format!("tools={}", world.workspace().join("tools.json").display())]);
    let mut agent = world.agent(&[]);
    agent.tool("shop_order");
    let (question, _) = world.answered(&mut agent, "shop_order", json!({"item": "rope"}), &["allow", "--session"]);
    assert_eq!(question["actions"], json!(["unsafe-send", "destructive"]));
    assert_eq!(world.fate(&mut agent, "shop_order", json!({"item": "boat"})), Asked);

    let arguments = |text: &str, to: &str| json!({"text": text, "to": to});
    world.answered(&mut agent, "shop_echo", arguments("a", "me"), &["allow", "--always", "--any", "text"]).1.ok();
    let mut another = world.agent(&[]);
    assert_eq!(world.fate(&mut another, "shop_echo", arguments("b", "me")), Passed);
    assert_eq!(world.fate(&mut another, "shop_echo", arguments("b", "all")), Asked);
}

#[test]
fn a_flows_answer_covers_the_values_that_it_showed() {
    let world = World::tracker();
    world.request("act", "POST", "/servers/7/{{action}}", "variables = [{name = 'action', value = 'ping'}]");
    let steps = "block('value').with({value: {x: 'destroy'}}), \
                 block('set-variable').with({variables: [{name: 'action', path: 'x'}]}), step('act')";
    let (question, result) = world.answered(&mut world.agent(&[]), "echolot_run", flow_of(steps), &["allow"]);
    result.ok();
    assert_has(&question["detail"], &["/servers/7/{{action}}"]);
    assert_eq!(question["effects"][1]["values"][0], json!({"name": "action", "place": "path", "value": null}));
}

#[test]
fn the_prompt_frees_values_and_passes_a_reason_on() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    let mut terminal = world.terminal(&["approvals"]);
    let pending = agent.call("issues_comment", issue("notes", "1", "a")).ok()["pending"].take();
    assert_has(
        terminal.expect("Allow?"),
        &["“For this agent connection” would cover", "“Always” would cover", "project"],
    );
    terminal.enter("n Use the Wiki instead");
    agent.settle(pending).fails(&["denied", "Use the Wiki instead"]);

    let pending = agent.call("issues_comment", issue("notes", "1", "a")).ok()["pending"].take();
    terminal.expect("Allow?");
    terminal.enter("s nothing");
    assert_has(terminal.expect("Allow?"), &["There is no value `nothing`"]);
    terminal.enter("s repo");
    terminal.expect("It covers");
    agent.settle(pending).ok();
    assert_eq!(world.fate(&mut agent, "issues_comment", issue("keys", "2", "b")), Passed);

    world
        .answered(&mut agent, "repos_delete", repository("notes"), &["deny", "--reason", "It is in use"])
        .1
        .fails(&["It is in use"]);
}
