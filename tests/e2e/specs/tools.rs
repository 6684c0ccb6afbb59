//! A spec's operations as an agent's tools.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

#[test]
fn each_operation_is_a_tool_whose_arguments_are_typed_and_encoded_for_where_they_land() {
    for mode in Mode::BOTH {
        let world = World::with_pets(mode, &["--agent-tools"]);
        let mut agent = world.agent(&["--policy", "permissive"]);
        let tools = agent.request("tools/list", json!({}))["result"]["tools"].take();
        let tool = |name: &str| {
            tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap_or_else(|| panic!("{tools}"))
        };
        let list = tool("pets_pets_list_pets");
        let add = tool("pets_pets_add_pet");
        assert_eq!(
            list["inputSchema"]["properties"]["limit"],
            json!({"type": "integer", "description": "At most this many."})
        );
        assert_eq!(
            (&list["annotations"]["readOnlyHint"], &add["annotations"]["readOnlyHint"]),
            (&json!(true), &json!(false))
        );
        assert_eq!(add["inputSchema"]["required"], json!(["body"]));
        assert_eq!(add["inputSchema"]["properties"]["body"]["properties"]["age"]["type"], "integer");

        agent.call("pets_pets_list_pets", json!({"limit": "many"})).fails(&["limit"]);
        agent.call("pets_pets_show_pet", json!({})).fails(&["name"]);
        agent.call("pets_pets_show_pet", json!({"name": ".."})).fails(&["path"]);
        agent.call("pets_pets_list_pets", json!({"X-Trace": "a\r\nX-Admin: 1"})).fails(&["X-Trace"]);
        assert!(world.api.received().is_empty());

        let mut send = |name: &str, arguments| {
            agent.call(name, arguments).ok();
            world.api.last()
        };
        assert_eq!(send("pets_pets_list_pets", json!({})).path, "/v1/pets");
        let all = json!({"limit": 2, "tags": ["a b", "c&d"], "ids": [1, 2], "filter": {"age": 3}, "X-Trace": "t", "theme": "a;b"});
        let listed = send("pets_pets_list_pets", all);
        assert_eq!(listed.path, "/v1/pets?limit=2&tags=a%20b&tags=c%26d&ids=1%7C2&filter%5Bage%5D=3");
        assert_eq!(["x-trace", "cookie"].map(|name| listed.header(name).unwrap()), ["t", "theme=a%3Bb"]);
        assert_eq!(
            send("pets_pets_show_pet", json!({"name": "a/b?{{token}}"})).path,
            "/v1/pets/a%2Fb%3F%7B%7Btoken%7D%7D"
        );
        let pet = json!({"name": "\"Rex\" {{token}}", "parent": {"name": "Max"}});
        assert_eq!(send("pets_pets_add_pet", json!({"body": pet})).body, pet.to_string());
        assert_eq!(
            send("pets_visits_book_visit", json!({"day": "2025-02-01", "note": "a&b=c"})).body,
            "day=2025-02-01&note=a%26b%3Dc"
        );
        assert_has(
            send("pets_visits_add_note", json!({"title": "T", "remark": "R"})).body,
            &["\"remark\"\r\n\r\nR\r\n"],
        );
    }
}

#[test]
fn terse_and_circular_schemas_give_tools_that_providers_take_and_the_mock_accepts() {
    let world = World::new(Mode::Headless);
    let own = json!({"$ref": "#/definitions/Node"});
    let key = json!({"name": "X-Api-Key", "in": "header", "required": true, "type": "string", "pattern": "^[0-9]+$"});
    let post = |schema| json!({"post": {"parameters": [key, {"name": "b", "in": "body", "schema": schema}]}});
    let mut paths = json!({
        "/nodes": post(own.clone()),
        "/either": post(json!({"oneOf": [{"type": "array"}, own]})),
        "/form": post(json!({"properties": {"a": {"type": "string"}}, "required": ["b"]})),
    });
    paths["/form"]["post"]["consumes"] = json!(["application/x-www-form-urlencoded"]);
    let node = json!({"properties": {"next": own, "any": {"type": "array"}}});
    let spec = json!({"swagger": "2.0", "host": "api.invalid", "schemes": ["HTTP"], "paths": paths, "definitions": {"Node": node}});
    world.write("specs/api.json", spec.to_string());
    world.run(&["import", "Shop.echolot/specs/api.json", "--agent-tools"]).is(0, &["mock serve specs/api.json"]);
    assert_has(world.read("workspace.toml"), &["http://api.invalid"]);
    assert_has(world.read("requests/api/post-form.body.txt"), &["'b'"]);
    let serve = ["mcp", "check", "--quality", "--strict", "--", env!("CARGO_BIN_EXE_echolot"), "mcp", "serve"];
    world.run(&serve).is(0, &["api_post_nodes"]);

    let mut agent = world.agent(&["--toolsets", "all", "--policy", "permissive"]);
    let url = agent.call("run_mock", json!({"action": "start", "name": "api", "port": 0})).ok()["url"].take();
    agent.call("set_variable", json!({"name": "baseUrl", "value": url})).ok();
    for body in [json!([1]), json!({"next": {}})] {
        assert_eq!(agent.call("api_post_either", json!({"body": body})).ok()["status"], 204);
    }
}
