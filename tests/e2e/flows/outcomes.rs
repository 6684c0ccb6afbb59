//! A run sends only what its flow means, and says what went wrong on the way.

use serde_json::json;

use super::fluent::run;
use crate::support::{Mode, World, assert_has};

#[test]
fn a_poll_takes_an_error_for_its_end_only_if_it_waits_for_that_status() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let poll = |status: u16, until: &str| {
            world.request("job", "GET", &format!("/job?status={status}"), "");
            world.run_blocks(&format!("p poll request = 'job', until = '{until}', deadline = 0.001"), "")
        };
        poll(500, "value.body.state !== \"pending\"").is(1, &["got a 500"]);
        poll(500, "value.status !== 202").is(1, &["got a 500"]);
        poll(404, "value.body.state !== \"pending\"").is(1, &["Timeout"]);
        poll(404, "value.status === 404").is(0, &[]);
        poll(410, "[200, 410].includes(value.status)").is(0, &[]);
    }
}

#[test]
fn the_response_that_ends_a_poll_must_pass_its_checks() {
    let world = World::new(Mode::Headless);
    world.request("job", "GET", "/job", "assertions = [{target = 'status', expected = 201}]");
    world.run_blocks("p poll request = 'job', until = 'value.body.ok'", "").is(1, &["got a 200, and failed"]);
}

#[test]
fn the_members_of_a_response_or_a_failure_are_not_the_next_requests_variables() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let own = ["status", "body", "code", "error"].map(|name| format!("{{name = '{name}', value = 'own'}}"));
        world.request(
            "next",
            "GET",
            "/{{status}}/{{body}}/{{code}}/{{error}}",
            &format!("variables = [{}]", own.join(",")),
        );
        world.request("unsendable", "GET", "/{{unknown}}", "");
        for (first, port) in [("ping", "success"), ("unsendable", "fail")] {
            for (next, input) in [("request request = 'next'", "send"), ("tool tool = 'next'", "run")] {
                let blocks = format!("a request request = '{first}' \n l log \n b {next}");
                world.output_of(&blocks, &format!("a.{port}>l.value l.value>b.{input}"));
                assert_eq!(world.api.last().path, "/own/own/own/own");
            }
        }
    }
}

#[test]
fn an_assertion_that_failed_in_a_nested_flow_fails_the_run_also_if_that_flow_is_caught() {
    let world = World::new(Mode::Headless);
    world.flow("inner", "", "v value value = 1 \n a assert checks = [{condition = 'value === 2'}]", "v.value>a.value");
    run(&world, ".run([step('flow.inner').catch([step('ping')])])", &[]).is(1, &["✓ ping", "Assertion failed"]);
}

#[test]
fn a_schedule_and_a_webhook_are_said_to_have_no_effect() {
    let world = World::new(Mode::Headless);
    world.flow("it", "[schedule]\ncron = '* * * * *'\n[webhook]\npath = '/hook'", "v value value = 1", "");
    world.run(&["flow", "validate", "it"]).is(0, &["`[schedule]` has no effect", "`[webhook]` has no effect"]);
}

#[test]
fn a_variable_that_the_flow_set_and_a_request_outranks_is_pointed_out() {
    let world = World::new(Mode::Headless);
    world.request("show", "GET", "/orders/{{id}}", "variables = [{name = 'id', value = '1'}]");
    let set = "block('value').with({value: 77}), block('set-variable').with({variables: [{name: 'id'}]})";
    let ran = run(&world, &format!(".run([{set}, step('show', {{id: 77}}).as('given'), step('show')])"), &[]).json();
    assert_eq!(ran["warnings"].as_array().unwrap().len(), 1);
    assert_has(&ran["warnings"], &["The block `show`", "The flow has set `id`"]);
}

#[test]
fn the_warnings_of_a_send_reach_the_note_and_the_report_once() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request("find", "GET", "/find", "captures = [{variable = 'id', from = 'json', path = '$.id'}]");
        let warning = "`id` was not captured: the response has no such value.";
        let expected = json!([format!("The block `find`: {warning}")]);
        let ran = run(&world, ".run([loop(3, [step('find')])])", &[]).is(0, &[&format!("200 OK ({warning})")]);
        assert_eq!(ran.json()["warnings"], expected);
        assert_eq!(world.agent(&[]).call("echolot_run", json!({"path": "it"})).ok()["warnings"], expected);
    }
}
