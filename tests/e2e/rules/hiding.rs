//! A hidden tool is in no list, search or description, and cannot be called.

use serde_json::json;

use crate::support::tracker::Fate::{Asked, Refused};
use crate::support::tracker::{flow_of, repository};
use crate::support::{World, wait_until};

#[test]
fn a_hidden_tool_shows_nowhere_and_no_door_leads_to_it() {
    let world = World::tracker();
    world.add_plugin("shop", &[]);
    let flow = "import {workflow, step} from 'echolot'; export default workflow('Purge').run([step('ping')])";
    world.write("flows/purge.flow.js", flow);
    let mut agent = world.agent(&["--toolsets", "all", "--policy", "permissive"]);
    agent.tool("shop_order");
    agent.forget();
    for target in ["repos/delete", "shop.order", "flow.purge", "save_file"] {
        world.run(&["rules", "add", "hide", target]).is(0, &["It matches"]);
    }
    agent.receive(|message| message["method"] == "notifications/tools/list_changed");

    let mut seen =
        vec![json!(agent.tool_names()), agent.request("resources/read", json!({"uri": "echolot://capabilities"}))];
    for (tool, arguments) in [
        ("list_requests", json!({})),
        ("list_requests", json!({"folder": "repos"})),
        ("list_flows", json!({})),
        ("check_mcp_server", json!({"name": "shop"})),
        ("echolot_search", json!({"query": "delete order purge save file repos", "limit": 100})),
        (
            "run_requests",
            json!({"paths": ["repos"], "variables": [{"name": "owner", "value": "a"}, {"name": "repo", "value": "b"}]}),
        ),
        // A suggestion would give a name away too.
        ("get_request", json!({"path": "repos/delte"})),
        ("echolot_describe", json!({"id": "shop.ordre"})),
        ("echolot_run", json!({"path": "purgee"})),
        ("echolot_run", flow_of("step('repos.delte'), step('shop.ordre')")),
    ] {
        seen.push(agent.call(tool, arguments).json);
    }
    seen.push(world.shell(&["rules", "list", "--json"]).json());
    for shown in seen.iter().map(ToString::to_string) {
        let names = [
            "repos/delete",
            "repos.delete",
            "repos_delete",
            "shop.order",
            "shop_order",
            "\"order\"",
            "\"purge\"",
            "`purge`",
            "\"save_file",
        ];
        assert!(!names.iter().any(|name| shown.contains(name)), "{shown}");
    }

    let target = format!("{}/repos/dev/notes", world.api.url);
    let variables = json!([{"name": "owner", "value": "dev"}, {"name": "repo", "value": "notes"}]);
    for (tool, arguments) in [
        ("echolot_invoke", json!({"id": "repos.delete", "input": repository("notes")})),
        ("echolot_invoke", json!({"id": "shop.order"})),
        ("echolot_invoke", json!({"id": "save_file", "input": {"name": "a.txt", "content": "a"}})),
        ("echolot_run", json!({"path": "flows/purge.flow.js"})),
        ("echolot_run", flow_of("step('flow.purge')")),
        ("echolot_run", flow_of("step('shop.order')")),
        ("send_request", json!({"path": "repos/delete", "variables": variables})),
        ("send_request", json!({"path": "repos/show", "method": "DELETE", "variables": variables})),
        ("send_request", json!({"url": target, "method": "DELETE"})),
        ("send_request", json!({"url": format!("{target}/?_method=delete"), "method": "POST"})),
        ("update_request", json!({"path": "repos/delete", "name": "Mine"})),
        ("move_item", json!({"path": "repos", "name": "mine"})),
        ("duplicate_item", json!({"path": "repos/delete"})),
        ("delete_item", json!({"path": "repos"})),
    ] {
        assert_eq!(world.fate(&mut agent, tool, arguments.clone()), Refused, "{tool} {arguments}");
    }
    // Nor does an edit of the files get past it.
    std::fs::rename(world.workspace().join("requests/repos"), world.workspace().join("requests/mine")).unwrap();
    assert_eq!(world.fate(&mut agent, "send_request", json!({"path": "mine/delete", "variables": variables})), Refused);
    assert_eq!(
        world.fate(&mut agent, "send_request", json!({"url": format!("{target}/wiki"), "method": "DELETE"})),
        Asked
    );
    assert_eq!(world.api.lines(), ["GET /repos/a/b"]);
}

#[test]
fn a_rule_that_another_process_stores_hides_at_once() {
    let world = World::tracker();
    let mut agent = world.agent(&["--headless"]);
    agent.tool("repos_delete");
    world.run(&["rules", "add", "hide", "*"]).is(0, &[]);
    wait_until("the list to shrink", || agent.tool_names() == ["await_approval"]);
}
