//! A question leaves nothing out.

use serde_json::json;

use crate::support::{World, assert_has};

#[test]
fn each_field_of_a_long_body_is_in_sight_and_the_rest_can_be_opened() {
    let mut world = World::tracker();
    let note = format!("{}NEEDLE{}", "x ".repeat(11_000), "y ".repeat(11_000));
    let body = json!({"note": note, "refund_all": true}).to_string();
    let mut agent = world.agent(&[]);
    agent.send(json!({"url": "{{base}}/refunds", "method": "POST", "body": body})).ok();

    let question = world.question();
    assert_eq!((&question["is_folded"], &question["effects"][0]["body"]), (&json!(true), &json!(body)));
    assert_eq!(question["effects"][0]["values"].as_array().unwrap().last().unwrap()["name"], "refund_all");
    let id = question["id"].as_str().unwrap();
    let listed = world.run(&["approvals", "list"]).is(0, &[r#""refund_all": true"#, &format!("approvals show {id}")]);
    assert!(listed.stdout.len() < 3_000, "{}", listed.stdout);
    world.run(&["approvals", "show", id]).is(0, &["NEEDLE", "`refund_all`"]);
    assert!(!world.shell(&["approvals", "show", id, "--json"]).is(0, &["/refunds"]).stdout.contains("refund_all"));

    world.set("PAGER", "grep -o NEEDLE");
    let mut terminal = world.terminal(&["approvals"]);
    assert!(!terminal.expect("Allow?").contains("NEEDLE"));
    terminal.enter("v");
    assert_has(terminal.expect("Allow?"), &["NEEDLE"]);
    terminal.enter("n");
    terminal.expect("Denied");
}

#[test]
fn an_agents_own_text_is_not_masked_by_its_name() {
    let world = World::tracker();
    let mut agent = world.agent(&[]);
    let headers = json!([{"name": "X-Api-Key", "value": "drop-the-table"}]);
    agent.send(json!({"url": "{{base}}/run", "method": "POST", "headers": headers, "body": "TOKEN='$(./reset)'"})).ok();
    assert_has(&world.question()["detail"], &["drop-the-table", "$(./reset)", "Bearer [REDACTED]"]);
}
