//! Saved requests and built-ins as tools, and the names that they get.

use serde_json::json;

use crate::support::{Mode, World};

#[test]
fn an_offered_request_is_a_tool_whose_arguments_are_data() {
    let world = World::new(Mode::Headless);
    world.write("requests/catalog/_folder.toml", "agent-tools = true");
    world.request(
        "catalog/list-products",
        "GET",
        "/p/{{kind}}?q={{q}}",
        "variables = [{name = 'kind', value = 'all'}, {name = 'q', value = ''}]",
    );
    world.request("catalog/add", "POST", "/p", "");
    let mut agent = world.agent(&[]);
    let tool = agent.tool("catalog_list_products");
    assert_eq!(
        (&tool["annotations"]["readOnlyHint"], &tool["inputSchema"]["properties"]["q"]["type"]),
        (&json!(true), &json!("string"))
    );
    assert!(!agent.tool_names().contains(&"ping".into()));
    assert_eq!(agent.call("catalog_list_products", json!({"q": "a&b {{token}}"})).ok()["status"], 200);
    agent.call("catalog_list_products", json!({"base": "http://127.0.0.1:9"})).fails(&["no `base`"]);
    agent.call("catalog_add", json!({})).fails(&["unsafe-send"]);
    assert_eq!(world.api.lines(), ["GET /p/all?q=a%26b%20%7B%7Btoken%7D%7D"]);
}

#[test]
fn names_are_plain_short_and_apart_from_one_another() {
    let world = World::new(Mode::Headless);
    world.write("requests/_folder.toml", "agent-tools = true");
    let long = "a-very-long-name-".repeat(4);
    let paths = [
        format!("{long}/one"),
        format!("{long}/two"),
        "a/b-c".into(),
        "a-b/c".into(),
        "send/request".into(),
        "größe".into(),
    ];
    for path in &paths {
        world.request(path, "GET", &format!("/{path}"), "");
    }
    let mut agent = world.agent(&[]);
    let names = agent.tool_names();
    assert_eq!(names, world.agent(&[]).tool_names());
    assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    assert!(
        names
            .iter()
            .all(|name| name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))),
        "{names:?}"
    );
    let hashed = names
        .iter()
        .filter(|name| name.rsplit('_').next().is_some_and(|end| end.len() == 6 && hex::decode(end).is_ok()));
    assert!(hashed.clone().count() >= 3, "{names:?}");
    for name in hashed {
        agent.call(name, json!({})).ok();
    }
    agent.send(json!({"path": "ping"})).ok();
}

#[test]
fn the_built_ins_compute_and_stop_at_limits() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&["--policy", "readonly"]);
    assert_eq!(agent.call("jsonata_transform", json!({"expression": "$sum(a)", "payload": {"a": [1, 2]}})).ok(), 3);
    agent.call("jsonata_transform", json!({"expression": "a[", "payload": {}})).fails(&["JSONata"]);
    agent
        .call(
            "jsonata_transform",
            json!({"expression": "($f := function($n) { $f($n + 1) + 1 }; $f(0))", "payload": {}}),
        )
        .fails(&[]);
    let rows = json!({"rows": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]});
    let toon = agent.call("format_toon_encode", json!({"payload": rows})).ok();
    assert_eq!(toon, "rows[2]{id,name}:\n  1,a\n  2,b");
    assert_eq!(agent.call("format_toon_decode", json!({"payload": toon})).ok(), rows);
}
