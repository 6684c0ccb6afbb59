//! Every kind of block, but those that ask.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

#[test]
fn start_gives_typed_inputs_to_a_request_and_output_takes_its_response() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.request(
            "items",
            "GET",
            "/items?count={{count}}&q={{q}}",
            "variables = [{name = \"q\", value = \"own\"}]",
        );
        let inputs =
            "inputs = [{name = \"count\", type = \"number\", required = true}, {name = \"q\", type = \"text\"}]";
        world.flow(
            "it",
            inputs,
            "in start \n get request request = 'items' \n out output",
            "in.run>get.send get.success>out.value",
        );
        let ran =
            world.run(&["flow", "run", "it", "--input", "count=2"]).is(0, &["✓ get", "200 OK", "completed"]).json();
        let response = &ran["output"];
        assert_eq!(
            (&ran["status"], &response["status"], &response["body"]["items"][1]["id"]),
            (&json!("completed"), &json!(200), &json!(1))
        );
        assert!(response["time"].is_number() && response["headers"].is_object() && response["url"].is_string());
        world.run(&["flow", "run", "it", "--input", "count=1", "--input", "q=a&b={{token}}"]).is(0, &[]);
        assert_eq!(world.api.lines(), ["GET /items?count=2&q=own", "GET /items?count=1&q=a%26b%3D%7B%7Btoken%7D%7D"]);
        world.run(&["flow", "run", "it", "--input", "count=many"]).is(64, &["`count` must be a number"]);
        world.run(&["flow", "run", "it", "--input", "cont=1"]).is(64, &["`count` is missing", "Did you mean"]);
    }
}

#[test]
fn a_plain_value_is_a_variable_under_the_name_of_its_port() {
    let world = World::new(Mode::Headless);
    world.request("one", "GET", "/{{item}}", "variables = [{name = 'item', value = 'default'}]");
    let blocks = "v value value = ['a', 'b'] \n each for-each \n get request request = 'one'";
    world.output_of(blocks, "v.value>each.list each.item>get.send");
    assert_eq!(world.api.lines(), ["GET /a", "GET /b"]);
}

#[test]
fn a_failure_leaves_by_fail_when_that_is_wired_and_fails_the_run_when_not() {
    let world = World::new(Mode::Headless);
    world.request("broken", "GET", "/x?status=500", "");
    let blocks = "get request request = 'broken' \n out output";
    assert_eq!(world.output_of(blocks, "get.fail>out.value")["status"], 500);
    let failed = world.run_blocks(blocks, "get.success>out.value").is(1, &["✗ get", "got a 500"]).json();
    assert_eq!((&failed["status"], &failed["block"]), (&json!("failed"), &json!("get")));
}

#[test]
fn independent_blocks_run_side_by_side() {
    let world = World::new(Mode::Headless);
    world.request("held", "GET", "/held", "");
    world.request("release", "GET", "/release", "");
    let blocks = "a request request = 'held' \n wait delay milliseconds = 30 \n b request request = 'release'
        both evaluate code = 'a.status + b.status', inputs = ['a', 'b'] \n out output";
    assert_eq!(
        world.output_of(blocks, "wait.value>b.send a.success>both.a b.success>both.b both.result>out.value"),
        400
    );
}

#[test]
fn poll_repeats_until_its_condition_holds_or_its_deadline() {
    let world = World::new(Mode::Headless);
    world.request("flaky", "GET", "/flaky", "");
    let poll = "p poll request = 'flaky', until = 'value.body.ok', interval = 0.01 \n out output";
    assert_eq!(world.output_of(poll, "p.success>out.value")["body"], json!({"ok": true}));
    assert_eq!(world.api.lines().len(), 3);
    let never = "p poll request = 'ping', until = 'false', interval = 0.01, deadline = 0.05 \n out output";
    assert_eq!(world.output_of(never, "p.timeout>out.value")["status"], 200);
    world.run_blocks(never, "p.success>out.value").is(1, &["Timeout", "`deadline`"]);
}

#[test]
fn a_tool_block_calls_built_ins_requests_and_echolots_own_tools() {
    let world = World::new(Mode::Headless);
    world.request("shop/items", "GET", "/items?count={{n}}", "");
    let blocks = "get tool tool = 'shop.items', arguments = {n = 3}
        sum tool tool = 'jsonata.transform', arguments = {expression = '{\"sum\": $sum(items.id)}', payload = '{{body}}'}
        pack tool tool = 'format-toon.encode', arguments = {payload = '{{$}}'}
        unpack tool tool = 'format_toon_decode', arguments = {payload = '{{$}}'}
        own tool tool = 'list_requests' \n toon output \n json output \n listed output";
    let wires = "get.result>sum.run sum.result>pack.run pack.result>unpack.run pack.result>toon.value unpack.result>json.value own.result>listed.value";
    let output = world.output_of(blocks, wires);
    assert_eq!((&output["toon"], &output["json"]), (&json!("sum: 3"), &json!({"sum": 3})));
    assert_has(&output["listed"], &["shop/items"]);
}

#[test]
fn a_flow_block_runs_another_flow() {
    let world = World::new(Mode::Headless);
    let double = "in start \n d evaluate code = 'value * 2' \n out output";
    world.flow(
        "double",
        "inputs = [{name = 'n', type = 'number', required = true}]",
        double,
        "in.n>d.value d.result>out.value",
    );
    let blocks = "v value value = 21 \n f flow flow = 'double' \n out output";
    assert_eq!(world.output_of(blocks, "v.value>f.input f.output>out.value"), 42);
    assert_has(
        world.output_of(&blocks.replace("21", "'x'"), "v.value>f.input f.fail>out.value"),
        &["must be a number"],
    );
}

#[test]
fn if_and_switch_take_one_way() {
    let world = World::new(Mode::Headless);
    let blocks = "v value value = 5 \n big if condition = 'value > 3' \n yes output \n no output
        s switch cases = [{name = 'one', condition = 'value === 1'}, {name = 'five', condition = 'return value === 5'}]
        one output \n five output \n other output";
    let wires = "v.value>big.value big.true>yes.value big.false>no.value v.value>s.value s.one>one.value s.five>five.value s.default>other.value";
    assert_eq!(world.output_of(blocks, wires), json!({"yes": 5, "five": 5}));
    assert_eq!(world.output_of(&blocks.replace("value = 5 ", "value = 2 "), wires), json!({"no": 2, "other": 2}));
}

#[test]
fn evaluate_computes_and_reaches_nothing() {
    let world = World::new(Mode::Headless);
    let reach = "e evaluate code = '[typeof fetch, typeof pm, typeof process, typeof require, typeof std].join()' \n out output";
    assert_eq!(world.output_of(reach, "e.result>out.value"), ["undefined"; 5].join(","));
    assert_has(world.output_of("e evaluate code = 'value.a.b' \n out output", "e.fail>out.value"), &["TypeError"]);
}

#[test]
fn loops_run_their_bodies_and_collect_gathers_in_order() {
    let world = World::new(Mode::Headless);
    let blocks = "r repeat count = 3 \n row evaluate code = '[value, value + 10]' \n each for-each concurrency = 2
        square evaluate code = 'value * value' \n inner collect \n outer collect \n lists output \n rounds output";
    let wires =
        "r.index>row.value row.result>each.list each.item>square.value square.result>inner.item inner.list>outer.item
        outer.list>lists.value r.done>rounds.value";
    assert_eq!(world.output_of(blocks, wires), json!({"lists": [[0, 100], [1, 121], [4, 144]], "rounds": 3}));
    let empty = "v value value = [] \n each for-each \n all collect \n out output";
    assert_eq!(world.output_of(empty, "v.value>each.list each.item>all.item all.list>out.value"), json!([]));
}

#[test]
fn value_select_and_template_shape_values() {
    let world = World::new(Mode::Headless);
    let blocks = "v value value = {user = {name = 'Ada', tags = ['a', 'b']}}
        pick select fields = [{name = 'who', path = 'user.name'}, {name = 'last', path = 'user.tags[-1]'}]
        t template text = '{{who}} likes {{last}}' \n text output \n one output";
    let output = world.output_of(blocks, "v.value>pick.value pick.all>t.values t.text>text.value pick.who>one.value");
    assert_eq!(output, json!({"text": "Ada likes b", "one": "Ada"}));
}

#[test]
fn a_variable_reaches_later_requests_and_lasts_as_its_scope_says() {
    let world = World::new(Mode::Daemon);
    world.request("user", "GET", "/users/{{user}}", "");
    let blocks = "v value value = {id = 7} \n set set-variable variables = [{name = 'user', path = 'id'}]
        get request request = 'user' \n read get-variable name = 'user' \n out output";
    let wires = "v.value>set.value set.value>get.send get.success>read.run read.value>out.value";
    assert_eq!((world.output_of(blocks, wires), world.api.last().path), (json!(7), "/users/7".into()));
    world.run(&["send", "user"]).is(1, &["`user` is not defined"]);
    world.output_of(&blocks.replace("path = 'id'", "path = 'id', scope = 'workspace'"), wires);
    world.run(&["send", "user"]).is(0, &[]);
}

#[test]
fn a_failed_assertion_fails_the_run_also_when_it_goes_on() {
    let world = World::new(Mode::Headless);
    let blocks =
        "v value value = 2 \n a assert checks = [{name = 'even', condition = 'value % 2 === 0'}] \n out output";
    assert_eq!(world.output_of(blocks, "v.value>a.value a.passed>out.value"), 2);
    let odd = world.run_blocks(&blocks.replace("= 2", "= 3"), "v.value>a.value a.failed>out.value");
    assert_eq!(odd.is(1, &["Assertion failed: `even`"]).json()["output"], 3);
}

#[test]
fn log_display_and_notify_show_a_value_and_pass_it_on() {
    let mut world = World::new(Mode::Headless);
    let shown = world.path().join("shown");
    world.write("bin/notify-send", format!("#!/bin/sh\nprintf '%s\\n' \"$@\" > {}", shown.display()));
    std::fs::set_permissions(
        world.workspace().join("bin/notify-send"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    world.set("PATH", format!("{}:/usr/bin:/bin", world.workspace().join("bin").display()));
    world.set("DISPLAY", ":9");
    let blocks = "v value value = {n = \"4\\u001b\"} \n l log message = 'n is {{n}}' \n d display
        n notify title = 'Done', message = '$(id) {{n}}' \n out output";
    let ran = world
        .run_blocks(blocks, "v.value>l.value l.value>d.value d.value>n.value n.value>out.value")
        .is(0, &[r"n is 4\u{1b}"]);
    assert_eq!(
        (&ran.json()["shown"]["d"], &ran.json()["output"]),
        (&json!({"n": "4\u{1b}"}), &json!({"n": "4\u{1b}"}))
    );
    assert!(!ran.stderr.contains('\u{1b}'));
    if cfg!(target_os = "linux") {
        assert_has(std::fs::read_to_string(shown).unwrap(), &["Done\n$(id) 4"]);
    }
}

#[test]
fn write_file_writes_data_inside_the_workspace_and_no_live_formula() {
    let world = World::new(Mode::Headless);
    let write = |path: &str| {
        let blocks = format!(
            "v value value = [{{a = '=1+1', b = -2}}, {{a = 'x,\"y', b = '@cmd'}}] \n w write-file path = '{path}' \n out output"
        );
        world.run_blocks(&blocks, "v.value>w.value w.path>out.value")
    };
    assert_eq!(write("out/rows.csv").is(0, &[]).json()["output"], "out/rows.csv");
    let lines: Vec<_> = world.read("out/rows.csv").trim_start_matches('\u{feff}').lines().map(str::to_owned).collect();
    assert_eq!(lines, ["a,b", "'=1+1,-2", "\"x,\"\"y\",'@cmd"]);
    world.output_of(
        "v value value = \"a\\t=1+1\\t-2\" \n w write-file path = 'raw.tsv', format = 'text'",
        "v.value>w.value",
    );
    assert_eq!(world.read("raw.tsv"), "a\t'=1+1\t-2\n");
    write("rows.json").is(0, &[]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&world.read("rows.json")).unwrap()[0]["a"], "=1+1");
    std::os::unix::fs::symlink(world.path(), world.workspace().join("link")).unwrap();
    for path in [
        "../x.json",
        "/tmp/x.json",
        "workspace.toml",
        "requests/x.json",
        "Flows/x.json",
        ".git/x.txt",
        "link/x.json",
        "run.sh",
        "notes/CLAUDE.md",
    ] {
        write(path).is(1, &["Refused"]);
    }
}

#[test]
fn a_paused_block_does_not_run_and_nor_does_what_needs_it() {
    let world = World::new(Mode::Headless);
    let text = super::toml(
        "",
        "a request request = 'ping' \n b request request = 'ping' \n v value value = 1",
        "a.success>b.send",
    );
    world.write("flows/it.flow.toml", text.replace("id = \"a\"", "id = \"a\"\npaused = true"));
    world.run(&["flow", "run", "it"]).is(0, &["✓ v"]);
    assert!(world.api.received().is_empty());
}

#[test]
fn echolots_own_tools_act_as_the_person_who_runs_the_flow() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        // The first sight comes before the run.
        world.agent(&["--headless"]);
        let elsewhere = world.api.url.replace("127.0.0.1", "localhost");
        let blocks = format!(
            "make tool tool = 'create_request', arguments = {{name = 'far', url = '{elsewhere}/far'}}
            send tool tool = 'send_request', arguments = {{path = 'far'}}
            drop tool tool = 'delete_item', arguments = {{path = 'ping'}}
            out output"
        );
        world.output_of(&blocks, "make.result>send.run send.result>drop.run drop.result>out.value");
        assert!(!world.workspace().join("requests/ping.req.toml").exists());
        world.run(&["history", "list", "--json"]).is(0, &[r#""sender":"person""#]);
        assert!(!world.run(&["agents", "log"]).stdout.contains("create_request"));

        // An agent may have written the flow, so what a tool writes or sends makes no host known.
        let mut agent = world.agent(&["--headless"]);
        agent.send(json!({"path": "far"})).fails(&["new-host"]);
    }
}

#[test]
fn a_step_sends_in_a_protected_environment_only_if_the_run_is_in_it() {
    let world = World::new(Mode::Headless);
    world.flow("f", "", "send tool tool = 'send_request', arguments = {path = 'ping', environment = 'prod'}", "");
    world
        .run(&["flow", "run", "f", "--env", "dev"])
        .is(1, &["a protected environment that the run was not started in"]);
    assert_eq!(world.api.lines(), [""; 0]);
    world.run(&["flow", "run", "f", "--env", "prod"]).is(0, &[]);
    assert_eq!(world.api.lines(), ["GET /ping"]);
}

#[test]
fn a_persons_flow_stops_the_mock_that_it_started() {
    let world = World::new(Mode::Daemon);
    world.write("mocks/dock.toml", "port = 0\nroutes = [{path = '/', responses = [{status = 200}]}]");
    let blocks = "start tool tool = 'run_mock', arguments = {name = 'dock', action = 'start'}
        stop tool tool = 'run_mock', arguments = {name = 'dock', action = 'stop'}
        out output";
    world.output_of(blocks, "start.result>stop.run stop.result>out.value");
    assert_eq!(world.status()["mocks"], json!([]));
}
