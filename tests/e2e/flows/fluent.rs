//! Flows that are written in JavaScript, as `.flow.js` files.

use serde_json::json;

use crate::support::{Mode, Output, World, assert_has};

/// Saves the flow `it`, with `source` as what follows `workflow("It")`, and runs it.
pub fn run(world: &World, source: &str, options: &[&str]) -> Output {
    let import = "import { workflow, step, block, ref, parallel, branch, loop } from \"echolot\"";
    world.write("flows/it.flow.js", format!("{import}\nexport default workflow(\"It\"){source}"));
    world.run(&[&["flow", "run", "it"], options].concat())
}

#[test]
fn steps_pass_results_on_by_name() {
    let world = World::new(Mode::Headless);
    world.request("catalog/list-products", "GET", "/items?count=2", "");
    let source = r#".run([
        step("catalog.list-products", "List").as("page"),
        step("jsonata.transform", "Pick").with({ expression: "items.name", payload: ref("page.body") }).as("names"),
    ])"#;
    assert_eq!(run(&world, source, &[]).is(0, &[]).json()["output"]["names"], json!(["item 0", "item 1"]));
}

#[test]
fn parallel_branch_and_loop_compile_to_the_graph() {
    let world = World::new(Mode::Headless);
    world.request("say", "GET", "/say?text={{text}}", "");
    let source = r#"
        .accepts({ type: "object", properties: { words: { type: "array" }, loud: { type: "boolean", default: false } }, required: ["words"] })
        .returns({ type: "object", properties: { all: { type: "array" }, tone: { type: "string" } } })
        .run([
          parallel([step("ping").as("a")], [step("ping").as("b")]),
          loop({ each: ref("words"), as: "word" }, [
            step("say").with({ text: `${ref("word")}-${ref("a.status")}` }).as("said"),
            block("evaluate").with({ code: "said.body" }),
          ]).as("all"),
          branch(ref("loud"), [block("value").with({ value: "LOUD" })], [block("value").with({ value: "soft" })]).as("tone"),
        ])"#;
    let ran = run(&world, source, &["--input", r#"words=["x", "y"]"#]).is(0, &[]).json();
    assert_eq!(ran["output"], json!({"all": ["x-200", "y-200"], "tone": "soft"}));
    run(&world, source, &["--input", "words=3"]).is(64, &["`words` must be a list"]);
    run(&world, &source.replace("tone: { type: \"string\"", "tone: { type: \"number\""), &["--input", "words=[]"])
        .is(1, &["output does not fit"]);
}

#[test]
fn source_that_is_not_plain_javascript_or_reaches_out_says_so_with_its_line() {
    let world = World::new(Mode::Headless);
    run(&world, ".run([step('ping')])\nconst limit: number = 3", &[]).is(1, &["it.flow.js:3", "type"]);
    run(&world, ".run([\nstep('ping').with({a: ref('nope.x')})])", &[]).is(1, &["it.flow.js:3", "nope"]);
    run(&world, ".run([step('ping')])\nimport fs from 'node:fs'", &[]).is(1, &["node:fs"]);
    run(&world, ".run([step('ping')])\nwhile (true) {}", &[]).is(1, &["limit"]);
    assert!(world.api.received().is_empty());
}

#[test]
fn a_slip_that_would_send_the_wrong_thing_is_an_error() {
    let world = World::new(Mode::Headless);
    world.request("order", "POST", "/orders/{{sku}}", "variables = [{name = 'sku', value = 'default'}]");
    for (mistake, why) in [
        ("step('order').when(ref('p.status') !== 200)", "always true"),
        ("branch({if: 'true', then: []})", "condition first"),
        ("step('order').with({sku: ref('p.status') * 2})", "no value yet"),
        ("step('order').with({sku: JSON.stringify(ref('p'))})", "no value yet"),
        ("step('order').with({sku: encodeURIComponent(ref('p.url'))})", "encoded"),
        ("step('order').with({skuu: 'x'})", "Did you mean `sku`"),
        ("step('order').with({variables: {sku: 'x'}})", "no variable `variables`"),
        ("block('evaluate').with({code: 'const x = 1; x'})", "no `return`"),
    ] {
        run(&world, &format!(".run([step('ping').as('p'), {mistake}])"), &[]).is(1, &[why]);
    }
    assert!(world.api.received().is_empty());
    run(&world, ".run([step('order').with({colour: 'red'})])", &[]).is(0, &["warning:", "no variable `colour`"]);
}

#[test]
fn other_likely_spellings_mean_what_they_seem_to() {
    let world = World::new(Mode::Headless);
    world.request("pair", "GET", "/{{a}}/{{b}}", "");
    let source = ".returns({p: 'object'}).run(
        step('ping').as('p'),
        loop({times: 1}, step('pair', {a: ref('p').status, b: 1}), step('pair', 'Again').with({a: 2}).with({b: 3})),
        step('ping').when('false').when('true').as('q'))";
    assert_eq!(
        run(&world, source, &[]).is(0, &[]).json()["output"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["p"]
    );
    assert_eq!(world.api.lines(), ["GET /ping", "GET /200/1", "GET /2/3"]);
}

#[test]
fn catch_goes_on_after_a_failure_and_only_then() {
    let world = World::new(Mode::Headless);
    world.request("find", "GET", "/thing?status={{code}}", "");
    world.request("make", "POST", "/thing/{{after}}", "");
    let source = r#".run([loop([200, 404], [
        step("find").with({ code: ref("item") }).as("found").catch([step("make").with({ after: ref("found.status") })]),
        block("approve").catch([]),
    ])])"#;
    run(&world, source, &[]).is(0, &[]);
    assert_eq!(world.api.lines(), ["GET /thing?status=200", "GET /thing?status=404", "POST /thing/404"]);
    run(&world, ".run([loop(2, [step('ping')]).catch([])])", &[]).is(1, &["no failure to .catch()"]);
}

#[test]
fn a_field_may_be_called_type_or_properties() {
    let source = r#".accepts({ email: "string", properties: { type: "object" } }).returns({ type: "string", id: "number" })
        .run([block("value").with({ value: ref("email") }).as("type"), block("value").with({ value: 1 }).as("id")])"#;
    let ran = run(&World::new(Mode::Headless), source, &["-i", "email=a", "-i", "properties={}"]).is(0, &[]);
    assert_eq!(ran.json()["output"], json!({"type": "a", "id": 1}));
}

#[test]
fn the_arguments_of_built_ins_and_plugins_are_checked_ahead() {
    let world = World::new(Mode::Headless);
    run(&world, ".run([step('ping'), step('jsonata.transform', { expresion: 'a' })])", &[]).is(1, &["`expression`"]);
    assert!(world.api.received().is_empty());

    world.inspect(&["add", "shop", "--agent-tools"], &[]).is(0, &[]);
    let mut agent = world.agent(&[]);
    agent.call("shop_echo", json!({"text": "listed"})).ok();
    for (arguments, told) in [("{ txet: 1 }", "no argument `txet`"), ("{}", "needs the argument `text`")] {
        run(&world, &format!(".run([step('shop.echo', {arguments})])"), &[]);
        world.run(&["flow", "validate", "it"]).is(0, &[told]);
    }
}

#[test]
fn jsonata_keeps_the_digits_of_a_long_id() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    let mut transform = |expression: &str, other: &str| {
        let payload = format!(r#"[{{"id": 1234567890123456789}}, {{"id": {other}}}]"#);
        let payload: serde_json::Value = serde_json::from_str(&payload).unwrap();
        agent.call("jsonata_transform", json!({"expression": expression, "payload": payload}))
    };
    let result = transform("[$.id, '/a/' & $[id = 1234567890123456789].id, $[1].id > 5]", "123456789012345678901234");
    assert_has(result.ok(), &[r#"[1234567890123456789,123456789012345678901234,"/a/1234567890123456789",true]"#]);
    transform("$[0].id", "1234567890123456790").fails(&["long numbers apart"]);
}

#[test]
fn a_number_of_more_than_64_bits_crosses_the_socket() {
    let world = World::new(Mode::Headless);
    let long = "123456789012345678901234";
    run(&world, ".accepts({ n: 'number' }).run([block('display')])", &["-i", &format!("n={long}")]).is(0, &[long]);
    world.run(&["flow", "show", "last", "--json"]).is(0, &[long]);
    world.inspect(&["call", "--tool", "echo", "-a", "text=a", "-a", &format!("count:={long}")], &[]).is(0, &[long]);
}
