//! What one round of a loop sees of the others.

use serde_json::json;

use super::fluent::run;
use crate::support::{Mode, World};

#[test]
fn rounds_side_by_side_keep_their_own_captures_and_variables() {
    let world = World::new(Mode::Headless);
    world.request("order", "POST", "/say?text={{sku}}", "captures = [{variable = 'id', from = 'body'}]");
    world.request("pay", "GET", "/say?text={{id}}-{{own}}", "");
    world.write(
        "flows/pay.flow.js",
        "import { workflow, step } from 'echolot'\nexport default workflow('').run(step('pay'))",
    );
    let source = r#".run([loop({ each: ["a", "b", "c"], concurrency: 3 }, [
        block("value").with({ value: { it: [ref("item")] } }),
        block("set-variable").with({ variables: [{ name: "own", path: "it.0" }, { name: "list", path: "it" }] }),
        step("order").with({ sku: ref("item") }),
        block("delay").with({ milliseconds: 200 }),
        step("flow.pay").with({}),
        block("value").with({ value: ["{{body}}", "{{id}}", "{{list}}"] }),
    ])])"#;
    let output = run(&world, source, &[]).is(0, &[]).json()["output"].take();
    assert_eq!(output, json!([["a-a", "a", ["a"]], ["b-b", "b", ["b"]], ["c-c", "c", ["c"]]]));
}

#[test]
fn a_step_that_a_round_skips_has_no_result_there_unless_one_was_named_before_the_loop() {
    let world = World::new(Mode::Headless);
    let source = r#".returns({ all: "array", extra: "number" }).run([
        block("value").with({ value: 0 }).as("latest"),
        loop({ each: [1, 2, 3] }, [
            branch("item === 2", [block("value").with({ value: 50 }).as("extra"), block("value").with({ value: 2 }).as("latest")]),
            block("evaluate").with({ code: "typeof extra" }),
            block("value").with({ value: [ref("extra?"), "{{$}}", ref("latest")] }),
        ]).as("all"),
    ])"#;
    let all = json!([[null, "undefined", 0], [50, "number", 2], [null, "undefined", 2]]);
    assert_eq!(run(&world, source, &[]).is(0, &[]).json()["output"], json!({"all": all, "extra": 50}));
}

#[test]
fn an_inner_loop_starts_without_the_results_of_its_last_time() {
    let world = World::new(Mode::Headless);
    let source = r#".run([loop({ each: [[1], []], as: "order" }, [
        loop(ref("order"), [step("ping").as("line")]),
        block("value").with({ value: ref("line.status?") }),
    ]).as("all")])"#;
    assert_eq!(run(&world, source, &[]).is(0, &[]).json()["output"]["all"], json!([200, null]));
    run(&world, &source.replace('?', ""), &[]).is(1, &["skipped the block that gives `line`"]);
}

#[test]
fn an_output_in_a_loop_is_a_list_however_many_rounds_reach_it() {
    let world = World::new(Mode::Headless);
    for (least, expected) in [(1, json!([1, 2])), (2, json!([2])), (3, json!([]))] {
        let blocks = format!("r repeat count = 3 \n big if condition = 'value >= {least}' \n out output");
        assert_eq!(world.output_of(&blocks, "r.index>big.value big.true>out.value"), expected);
    }
}
