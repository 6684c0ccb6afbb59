//! Every saved request is found, described and called in the same way, whichever way it was imported.

use serde_json::{Value, json};

use crate::support::tracker::flow_of;
use crate::support::{Mode, World, assert_has};

const IMPORTS: [&[&str]; 2] = [&[], &["--agent-tools"]];

/// A world in which `paths` are imported into the folder `t`.
pub fn imported(paths: Value, options: &[&str]) -> World {
    let world = World::new(Mode::Headless);
    let servers = [json!({"url": world.api.url})];
    let spec = json!({"openapi": "3.1.0", "info": {"title": "t", "version": "1"}, "servers": servers, "paths": paths});
    let file = world.path().join("t.json");
    std::fs::write(&file, spec.to_string()).unwrap();
    world.run(&[&["import", file.to_str().unwrap()], options].concat()).is(0, &[]);
    world
}

/// A POST with this id and a required body.
pub fn post(id: &str, media_type: &str, schema: Value) -> Value {
    json!({"post": {"operationId": id, "requestBody": {"required": true, "content": {media_type: {"schema": schema}}}}})
}

fn tracker(options: &[&str]) -> World {
    let index = json!({"name": "index", "in": "path", "required": true, "schema": {"type": "integer"}});
    let state = json!({"name": "state", "in": "query", "schema": {"enum": ["open", "closed"]}});
    let issue = json!({"type": "object", "required": ["title"], "properties": {"title": {"type": "string"}}});
    let body = |required| json!({"required": required, "content": {"application/json": {"schema": issue}}});
    let paths = json!({
        "/issues": {
            "get": {"operationId": "listIssues", "summary": "List the issues", "parameters": [state]},
            "post": {"operationId": "createIssue", "summary": "Create an issue", "requestBody": body(true)},
        },
        "/issues/{index}": {
            "parameters": [index],
            "delete": {"operationId": "deleteIssue", "summary": "Delete an issue"},
            "patch": {"operationId": "editIssue", "summary": "Edit an issue", "requestBody": body(false)},
        },
    });
    imported(paths, options)
}

#[test]
fn both_searches_find_a_request_by_everyday_words_and_say_what_it_takes() {
    for options in IMPORTS {
        let world = tracker(options);
        let mut agent = world.agent(&[]);
        assert_eq!(agent.tool_names().contains(&"t_edit_issue".into()), !options.is_empty());
        for (query, path, takes) in [
            ("list open issues", "t/list-issues", "state: 'open'|'closed'"),
            ("close issue", "t/edit-issue", "index*: integer, body: {title*}"),
            ("make a new issue", "t/create-issue", "body*: {title*}"),
            ("DELETE /issues/{index}", "t/delete-issue", "index*: integer"),
        ] {
            let listed = agent.call("list_requests", json!({"query": query})).ok()["requests"][0].take();
            assert_eq!([&listed["path"], &listed["takes"]], [path, takes], "{query}");
            let found = agent.call("echolot_search", json!({"query": query})).ok()["results"][0].take();
            assert_eq!(found["id"], path.replace('/', "."), "{query}");
            assert!(found["inputSchema"]["properties"].is_object(), "{found}");
        }
        let shown = agent.call("get_request", json!({"path": "t.edit-issue"})).ok();
        assert_eq!(shown["body_schema"]["required"], json!(["title"]));
        assert_eq!(shown["variables"][0]["schema"]["type"], "integer");
        let described = agent.call("echolot_describe", json!({"id": "t.create-issue"})).ok();
        assert_eq!(described["inputSchema"]["required"], json!(["body"]));
    }
}

#[test]
fn a_request_takes_its_parameters_and_a_body_through_every_door() {
    for options in IMPORTS {
        let world = tracker(options);
        let mut agent = world.agent(&["--policy", "permissive"]);
        let body = json!({"title": "{{token}} \"as text\""});
        agent.call("echolot_invoke", json!({"id": "t.edit-issue", "input": {"index": 7, "body": body}})).ok();
        assert_eq!(world.api.last().body, body.to_string());
        agent.call("echolot_run", flow_of("step('t.edit-issue').with({index: 8, body: {title: 'B'}})")).ok();
        assert_eq!(world.api.last().body, r#"{"title":"B"}"#);
        agent
            .send(json!({"path": "t/edit-issue", "variables": [{"name": "index", "value": 9}], "body": {"title": "C"}}))
            .ok();
        assert_eq!(world.api.last().body, r#"{"title":"C"}"#);
        agent.call("echolot_invoke", json!({"id": "t/edit-issue", "input": {"index": 10}})).ok();
        assert_eq!(world.api.last().body, "");
        assert_eq!(world.api.lines(), ["PATCH /issues/7", "PATCH /issues/8", "PATCH /issues/9", "PATCH /issues/10"]);

        let wrong = json!({"id": "t.create-issue", "input": {"body": {"name": "A"}}});
        agent.call("echolot_invoke", wrong).fails(&["title", "send_request sends unchecked", "t/create-issue"]);
        agent.call("echolot_invoke", json!({"id": "t.create-isue"})).fails(&["t.create-issue"]);
        assert_eq!(world.api.lines().len(), 4);
        agent.send(json!({"path": "t/create-issue", "body": {"name": "A"}})).ok();
        assert_eq!(world.api.last().body, r#"{"name":"A"}"#);
    }
}

#[test]
fn a_body_that_the_server_turns_down_is_held_against_its_schema() {
    let schema = json!({"type": "object", "required": ["title"]});
    let world = imported(json!({"/issues?status=422": post("create", "application/json", schema)}), &[]);
    let sent = world.agent(&["--policy", "permissive"]).send(json!({"path": "t/create", "body": {}, "jq": ".a"})).ok();
    assert_has(&sent["warnings"], &["departs from its schema", "title"]);
    assert!(sent.get("body").is_some(), "{sent}");
}

#[test]
fn a_handwritten_request_takes_the_variables_that_nothing_declares() {
    let world = World::new(Mode::Headless);
    world.request("v1.2/show", "GET", "/orders/{{id}}?full={{detail}}", "");
    let mut agent = world.agent(&[]);
    let found = agent.call("echolot_search", json!({"query": "show orders"})).ok()["results"][0].take();
    assert_has(&found["inputSchema"]["properties"]["detail"], &["query parameter `full`"]);
    agent.call("echolot_invoke", json!({"id": found["id"], "input": {"id": 7, "detail": "a b"}})).ok();
    assert_eq!(world.api.lines(), ["GET /orders/7?full=a%20b"]);
}

#[test]
fn each_branch_of_a_union_can_be_sent() {
    let grant = |kind: &str, field: &str| json!({"type": "object", "required": ["grant", field], "properties": {"grant": {"const": kind}, field: {"type": "string"}}});
    let either = json!({"oneOf": [{"type": "string"}, {"type": "object"}, {"type": "integer"}]});
    let mut paths = json!({
        "/form": post("form", "application/x-www-form-urlencoded", json!({"oneOf": [grant("a", "name"), grant("b", "code")]})),
        "/json": post("json", "application/json", either),
    });
    let size = json!({"name": "size", "in": "query", "schema": {"anyOf": [{"type": "integer"}, {"enum": ["all"], "type": "string"}]}});
    paths["/list"] = json!({"get": {"operationId": "list", "parameters": [size]}});
    for options in IMPORTS {
        let world = imported(paths.clone(), options);
        let mut agent = world.agent(&["--policy", "permissive"]);
        for (id, input, path, body) in [
            ("t.form", json!({"grant": "b", "code": "7"}), "/form", "grant=b&code=7"),
            ("t.json", json!({"body": "a \"text\""}), "/json", r#""a \"text\"""#),
            ("t.json", json!({"body": {"a": 1}}), "/json", r#"{"a":1}"#),
            ("t.json", json!({"body": 5}), "/json", "5"),
            ("t.list", json!({"size": 5}), "/list?size=5", ""),
            ("t.list", json!({"size": "all"}), "/list?size=all", ""),
        ] {
            agent.call("echolot_invoke", json!({"id": id, "input": input})).ok();
            let received = world.api.last();
            assert_eq!([received.path.as_str(), &received.body], [path, body], "{options:?}");
        }
        agent.send(json!({"path": "t/form", "body": {"grant": "a", "name": "x y"}})).ok();
        assert_eq!(world.api.last().body, "grant=a&name=x%20y");
    }
}

#[test]
fn generated_tools_pass_the_strict_check_and_tell_renamed_parameters_apart() {
    let text = json!({"type": "string", "description": "A\u{200b} text."});
    let branch = json!({"properties": {"phone": text}, "required": ["mail"]});
    let body = json!({"type": "object", "properties": {"mail": text, "any": {}, "all": true}, "anyOf": [branch]});
    let at = |name: &str, place: &str| json!({"name": name, "in": place, "schema": {"type": "string"}});
    let parameters = [at("sent<", "query"), at("sent>", "query"), at("id", "query"), at("id", "header")];
    let id = "listSelectedBerthsEnabledForSeasonalPricingInOneOrganization";
    let paths = json!({"/a": post("book", "application/json", body), "/b": {"get": {"operationId": id, "parameters": parameters}}});
    let world = imported(paths, &["--agent-tools"]);
    let workspace = world.workspace();
    let serve = ["--strict", "--", env!("CARGO_BIN_EXE_echolot"), "mcp", "serve", workspace.to_str().unwrap()];
    let report = world.check(&serve).0;
    assert!(report["ok"] == true && !report["quality"].to_string().contains("long-name"), "{:#}", report["quality"]);

    let tool = world.agent(&[]).tools().into_iter().find(|tool| tool["title"] == id).unwrap();
    assert_has(&tool["name"], &["list_selected_berths", "organization"]);
    let properties = &tool["inputSchema"]["properties"];
    assert_has(&properties["sent_2"], &["query parameter `sent>`"]);
    assert_has(&properties["id_2"], &["header `id`"]);
}

#[test]
fn a_large_api_starts_as_an_overview_and_is_set_up_with_the_meta_tools() {
    let operation =
        |number: usize| json!({"get": {"operationId": format!("op{number}"), "tags": [format!("tag{}", number % 3)]}});
    let paths: Value = (0..150).map(|number| (format!("/p{number}"), operation(number))).collect();
    let mut world = imported(paths, &["--agent-tools"]);
    let mut agent = world.agent(&[]);
    let overview = agent.call("list_requests", json!({})).ok();
    assert_eq!((&overview["folders"]["t/tag1"], &overview["requests"]), (&json!(50), &json!([])));
    let listed = agent.call("list_requests", json!({"cursor": overview["next_cursor"]})).ok();
    assert!(listed["requests"].as_array().unwrap().len() > 100);

    world.run(&["mcp", "setup", "vscode"]).is(0, &["\"meta\"", "takes 128 tools"]);
    for arguments in [&["claude-code"][..], &["vscode", "--tools", "all"]] {
        assert!(!world.run(&[&["mcp", "setup"], arguments].concat()).stdout.contains("meta"));
    }
    world.set("HOME", world.path().display());
    world.run(&["setup", "codex", "--headless"]).is(0, &["\"--tools\",\"meta\"", "takes 128 tools"]);
}
