//! A request does not use a capture that its own run failed to renew.

use serde_json::json;

use super::fluent::run;
use crate::support::{Mode, World};

fn world_with_orders(mode: Mode) -> World {
    let world = World::new(mode);
    let capture = "captures = [{variable = 'id', from = 'json', path = '$.items[0].id'}]";
    world.request("find", "GET", "/items?count={{count}}&status={{code}}", capture);
    world.request("remove", "DELETE", "/orders/{{id}}", "");
    world
}

fn removals(world: &World) -> usize {
    world.api.received().iter().filter(|request| request.method == "DELETE").count()
}

#[test]
fn a_failed_or_empty_answer_leaves_no_older_value_to_use() {
    let found = "step('find', {count: 1, code: 200})";
    for mode in Mode::BOTH {
        let world = world_with_orders(mode);
        world.run(&["send", "find", "--var", "count=1", "--var", "code=200"]).is(0, &[]);
        for missed in [
            "step('find', {count: 1, code: 500}).as('missed').catch([])",
            "step('find', {count: 0, code: 200}).as('missed')",
            "step('find', {count: 1}).as('missed').catch([])",
        ] {
            for before in ["step('ping')", found] {
                run(&world, &format!(".run([{before}, {missed}, step('remove')])"), &[])
                    .is(1, &["`missed` did not capture `id`"]);
                world.run(&["flow", "rerun", "last"]).is(1, &["`missed` did not capture `id`"]);
            }
        }
        assert_eq!(removals(&world), 0);
    }
}

#[test]
fn a_round_does_not_use_the_capture_of_the_round_before_and_a_later_round_renews_it() {
    for mode in Mode::BOTH {
        let world = world_with_orders(mode);
        let source = "import { workflow, step, loop, ref, block } from 'echolot'
            export default workflow('It').run([loop([1, 0, 1], [
                step('find', {count: ref('item'), code: 200}),
                step('remove').as('removed').catch([]),
                block('value').with({value: ref('removed.code?')}),
            ]).as('all')])";
        world.request("remove", "GET", "/orders/{{id}}", "");
        let ran = world.agent(&[]).call("echolot_run", json!({"source": source})).ok();
        assert_eq!(ran["output"]["all"], json!([null, "unresolved", null]));
        assert_eq!(world.api.lines().iter().filter(|line| *line == "GET /orders/0").count(), 2);
    }
}

#[test]
fn a_value_that_is_given_or_set_afterwards_is_used() {
    let world = world_with_orders(Mode::Headless);
    let source = ".run([step('find', {count: 0, code: 200}), step('remove', {id: 5}),
        block('value').with({value: 6}), block('set-variable').with({variables: [{name: 'id'}]}), step('remove')])";
    run(&world, source, &[]).is(0, &[]);
    assert_eq!(world.api.lines()[1..], ["DELETE /orders/5", "DELETE /orders/6"]);
}

#[test]
fn a_script_or_a_send_by_the_tool_that_misses_leaves_no_older_value_either() {
    for mode in Mode::BOTH {
        let world = world_with_orders(mode);
        world.request("scripted", "GET", "/items?status={{code}}", "");
        world.write("requests/scripted.test.js", "if (pm.response.code === 200) pm.collectionVariables.set('id', 4)");
        let by_tool = "step('send_request', {path: 'find', variables: [{name: 'count', value: '0'}, {name: 'code', value: '200'}]})";
        for steps in [
            "step('scripted', {code: 200}), step('scripted', {code: 500}).as('missed').catch([])".to_owned(),
            format!("step('find', {{count: 1, code: 200}}), {by_tool}.as('missed')"),
        ] {
            run(&world, &format!(".run([{steps}, step('remove')])"), &[]).is(1, &["`missed` did not capture `id`"]);
        }
        assert_eq!(removals(&world), 0);
    }
}
