//! `mcp serve` as an MCP server on stdio.

use serde_json::{Value, json};

use crate::support::{Era, Mode, World, assert_has, wait_for};

const FIRST_TOOLS: [&str; 13] = [
    "list_requests",
    "get_request",
    "list_environments",
    "create_request",
    "update_request",
    "send_request",
    "run_requests",
    "query_response",
    "list_history",
    "check_graphql",
    "fetch_graphql_schema",
    "run_mock",
    "await_approval",
];

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

#[test]
fn both_eras_get_the_same_server_in_both_modes() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        for era in [Era::Session, Era::Stateless] {
            let mut agent = world.serve(&["--toolsets", "all"], era);
            assert_has(&agent.handshake()["instructions"], &["list_requests", "await_approval"]);
            let listed = agent.request("tools/list", json!({}))["result"].take();
            assert_eq!(names(&listed["tools"])[..FIRST_TOOLS.len()], FIRST_TOOLS);
            for field in ["resultType", "ttlMs", "cacheScope"] {
                assert_eq!(listed.get(field).is_some(), era == Era::Stateless, "{field}");
            }
            assert_eq!(
                names(&agent.request("resources/list", json!({}))["result"]["resources"]),
                ["environment", "capabilities", "policies"]
            );
            assert_eq!(
                names(&agent.request("prompts/list", json!({}))["result"]["prompts"]),
                ["debug_request", "write_tests"]
            );
            for name in ["debug_request", "write_tests"] {
                let prompt = agent.request("prompts/get", json!({"name": name, "arguments": {"path": "ping"}}));
                assert_has(&prompt["result"]["messages"][0]["content"]["text"], &["`ping`"]);
            }
            let sent = agent.send(json!({"path": "ping"})).ok();
            assert_eq!(
                (&sent["status"], &sent["size"], &sent["checks"], &sent["body"]),
                (&json!(200), &json!(11), &json!([]), &json!({"ok": true}))
            );
            assert!(sent["handle"].is_string() && sent["time_ms"].is_u64());
        }
    }
}

#[test]
fn every_session_revision_is_answered_in_kind() {
    let world = World::new(Mode::Headless);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello =
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}});
        assert_eq!(world.serve(&[], Era::Session).request("initialize", hello)["result"]["protocolVersion"], version);
    }
}

#[test]
fn every_parameter_has_one_type_and_a_description_and_annotations_are_honest() {
    fn check(path: &str, schema: &Value) {
        // A built-in takes any JSON.
        if path.ends_with(".payload") {
            return;
        }
        assert!(schema["type"].is_string() && schema.get("$ref").is_none(), "{path}: {schema}");
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            assert!(property["description"].as_str().is_some_and(|text| !text.is_empty()), "{path}.{name}");
            check(&format!("{path}.{name}"), property);
        }
        if schema["type"] == "array" {
            check(path, &schema["items"]);
        }
    }
    let world = World::new(Mode::Headless);
    for tool in world.agent(&[]).request("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        check(name, &tool["inputSchema"]);
        let has_effects = ["create_request", "update_request", "send_request", "run_requests", "fetch_graphql_schema"]
            .contains(&name)
            || [
                "run_mock",
                "answer_flow",
                "echolot_invoke",
                "echolot_run",
                "echolot_runs_rerun",
                "echolot_plugins_install",
            ]
            .contains(&name);
        assert_eq!(tool["annotations"]["readOnlyHint"], !has_effects, "{name}");
        assert!(!has_effects || tool["annotations"]["idempotentHint"] == false, "{name}");
    }
}

#[test]
fn bad_messages_get_an_error_and_the_connection_lives_on() {
    for (mode, era) in [(Mode::Headless, Era::Session), (Mode::Daemon, Era::Stateless)] {
        let world = World::new(mode);
        let mut agent = world.serve(&[], era);
        let padding = "x".repeat(9 << 20);
        let cases: [(Vec<u8>, Value, i32); 9] = [
            ("{not json".into(), Value::Null, -32700),
            (vec![0xff, 0xfe], Value::Null, -32700),
            ("[".repeat(100_000).into(), Value::Null, -32700),
            ("[]".into(), Value::Null, -32600),
            (r#"{"id":"a","method":"tools/list"}"#.into(), json!("a"), -32600),
            (r#"{"jsonrpc":"2.0","id":"b"}"#.into(), json!("b"), -32600),
            (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.into(), Value::Null, -32600),
            (format!(r#"{{"jsonrpc":"2.0","id":"c","params":{{"id":1,"a":"{padding}"}}}}"#).into(), json!("c"), -32600),
            (format!(r#"{{"params":{{"id":1,"a":"{padding}"}},"jsonrpc":"2.0","id":"d"}}"#).into(), json!("d"), -32600),
        ];
        // Before the handshake, and after it.
        for _ in 0..2 {
            agent.write_line("");
            agent.write_line(r#"{"jsonrpc":"2.0","id":77,"result":{}}"#);
            agent.notify("notifications/unheard-of", json!({}));
            for (line, id, code) in &cases {
                agent.write_line(line);
                let answer = agent.receive(|_| true);
                assert_eq!((&answer["id"], &answer["error"]["code"]), (id, &json!(code)));
            }
            agent.handshake();
        }
        agent.send(json!({"path": "ping"})).ok();
    }
}

#[test]
fn wrong_arguments_get_their_cause() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    agent.send(json!({})).fails(&["either `path` or `url`"]);
    agent.send(json!({"path": 5})).fails(&["`path`", "expected a string"]);
    agent.send(json!({"pth": "ping"})).fails(&["unknown field `pth`"]);
    agent.send(json!({"path": "ping", "headers": {"a": "b"}})).fails(&["`headers`"]);
    agent.send(json!({"path": "ping", "headers": [{"name": "a", "value": "b\r\nX: c"}]})).fails(&["line break"]);
    agent.send(json!({"path": "pign"})).fails(&["Did you mean `ping`?"]);
    agent.send(json!({"path": "ping", "environment": "deb"})).fails(&["Did you mean `dev`?"]);
    agent.call("get_request", json!({})).fails(&["missing field `path`"]);
    agent.call("get_request", json!({"path": ""})).fails(&["`path` must not be empty"]);
    for (method, params, cause) in [
        ("tools/call", json!({"name": "send_requests"}), "Did you mean `send_request`?"),
        ("tools/call", json!({"name": "send_request", "arguments": []}), "parameters"),
        ("prompts/get", json!({"name": "write_tests"}), "`path` is missing"),
        ("resources/read", json!({"uri": "file:///etc/hostname"}), "no resource"),
        ("tools/list", json!({"cursor": "2"}), "cursor"),
        ("prompts/list", json!({"cursor": "2"}), "cursor"),
        ("resources/list", json!({"cursor": "2"}), "cursor"),
        ("resources/templates/list", json!({"cursor": "2"}), "cursor"),
        ("subscriptions/listen", json!({"notifications": 2}), "parameters"),
    ] {
        let error = agent.request(method, params)["error"].take();
        assert_eq!(error["code"], -32602, "{error}");
        assert_has(error, &[cause]);
    }
    assert!(agent.request("tools/list", json!({"cursor": ""}))["result"]["tools"].is_array());
    let completion =
        json!({"ref": {"type": "ref/prompt", "name": "write_tests"}, "argument": {"name": "path", "value": ""}});
    assert_eq!(agent.request("completion/complete", completion)["error"]["code"], -32601);
    assert!(world.api.received().is_empty());
}

#[test]
fn calls_run_side_by_side_and_a_cancelled_send_is_recorded_once() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    let hanging = agent.begin_call("send_request", json!({"url": "{{base}}/hang"}));
    wait_for("the request", || world.api.received().pop());
    agent.send(json!({"path": "ping"})).ok();
    agent.notify("notifications/cancelled", json!({"requestId": hanging}));
    let entry =
        wait_for("history", || agent.call("list_history", json!({"query": "hang"})).ok()["history"].get(0).cloned());
    assert_has(&entry["error"], &["cancelled while its request was under way"]);
    assert_eq!(world.api.lines(), ["GET /hang", "GET /ping"]);
}

#[test]
fn a_call_is_answered_after_the_input_has_ended() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let mut agent = world.serve(&[], Era::Stateless);
        let id = agent.begin_call("send_request", json!({"path": "ping"}));
        agent.close_input();
        agent.end_call(id).ok();
        assert_eq!(agent.exit_code(), Some(0));
    }
}

#[test]
fn a_wrong_command_line_exits_with_64_and_an_empty_stdout() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        for (options, cause) in [
            (&["--policy", "standart"][..], "standard"),
            (&["--toolsets", "requests,mock"], "mocks"),
            (&["--env", "prd"], "Did you mean `prod`?"),
            (&["--http", "port"], "port"),
            (&["Shp.echolot"], "Did you mean `Shop.echolot`?"),
        ] {
            assert_eq!(world.run(&[&["mcp", "serve"], options].concat()).is(64, &[cause]).stdout, "");
        }
        world.manifest("[agents]\nenabled = false");
        world.run(&["mcp", "serve"]).is(64, &["turns agents off"]);
        world.run(&["mcp", "serve", "--http", "0"]).is(64, &["turns agents off"]);
        world.run(&["send", "ping"]).is(0, &[]);
    }
}
