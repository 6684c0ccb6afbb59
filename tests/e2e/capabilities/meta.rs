//! The `echolot_*` tools and the resources, through which an agent finds and runs every capability.

use serde_json::{Value, json};

use crate::flows::toml;
use crate::support::{Agent, Mode, World, assert_has};

const META: [&str; 8] =
    ["search", "describe", "invoke", "validate", "run", "runs_show", "runs_rerun", "plugins_install"];

fn read(agent: &mut Agent, uri: &str) -> Value {
    let answer = agent.request("resources/read", json!({"uri": uri}));
    answer["result"]["contents"][0]["text"].as_str().map_or(answer.clone(), |text| serde_json::from_str(text).unwrap())
}

#[test]
fn the_meta_tools_alone_reach_what_the_toolsets_offer_and_no_more() {
    let world = World::new(Mode::Headless);
    world.write("requests/shop/_folder.toml", "agent-tools = true");
    world.request(
        "shop/list-invoices",
        "GET",
        "/invoices?year={{year}}",
        "variables = [{name = 'year', value = '2020'}]",
    );
    let mut agent = world.agent(&["--tools", "meta"]);
    assert_eq!(agent.tool_names(), META.map(|name| format!("echolot_{name}")));
    let found = agent.call("echolot_search", json!({"query": "find an invoice", "limit": 2})).ok();
    assert_eq!(found["results"][0]["id"], "shop.list-invoices");
    assert!(found["results"][0]["inputSchema"]["properties"]["year"].is_object());
    let mut invoke = |id: &str, input| agent.call("echolot_invoke", json!({"id": id, "input": input}));
    invoke("shop.list-invoices", json!({"year": 2024})).ok();
    invoke("send_request", json!({"path": "ping"})).ok();
    invoke("send_request", json!({"path": "ping", "method": "POST"})).fails(&["unsafe-send"]);
    invoke("delete_item", json!({"path": "ping"})).fails(&["toolset `workspace`"]);
    invoke("shop.list-invoice", json!({})).fails(&["shop.list-invoices"]);
    assert_eq!(world.api.lines(), ["GET /invoices?year=2024", "GET /ping"]);
}

#[test]
fn describe_gives_json_or_toon() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    assert_eq!(agent.call("echolot_describe", json!({})).ok()["workspace"], "Shop");
    assert_eq!(agent.call("echolot_describe", json!({"id": "jsonata.transform"})).ok()["name"], "jsonata_transform");
    for (arguments, part) in
        [(json!({"format": "toon"}), "environments[2]{slug,protected}:"), (json!({"id": "flows"}), "for-each")]
    {
        let answer = agent.request("tools/call", json!({"name": "echolot_describe", "arguments": arguments}));
        assert_has(answer["result"]["content"][0]["text"].as_str().unwrap(), &[part]);
    }
}

#[test]
fn inline_source_is_checked_run_shown_and_rerun() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let mut agent = world.agent(&[]);
        let source = r#"import { workflow, step } from "@executioncontrolprotocol/core"
            export default workflow("Pick").run([
              step("ping").as("first"),
              step("@scope/jsonata.transform", "Pick").with({ expression: "b", payload: { b: 2 } }).as("out"),
            ])"#;
        assert_eq!(agent.call("echolot_validate", json!({"source": source})).ok()["ok"], true);
        let wrong = agent.call("echolot_validate", json!({"source": toml("", "a request request = 'gone'", "")})).ok();
        assert_eq!((&wrong["ok"], &wrong["diagnostics"][0]["line"]), (&json!(false), &json!(5)));
        agent.call("echolot_run", json!({"path": "../state/x.flow.toml"})).fails(&["no flow"]);
        agent.call("echolot_run", json!({})).fails(&["`path` or `source`"]);

        let ran = agent.call("echolot_run", json!({"source": source, "events": true})).ok();
        assert_eq!((&ran["status"], &ran["output"]["out"]), (&json!("completed"), &json!(2)));
        agent.receive(|message| {
            message["params"]["message"].as_str().is_some_and(|text| text.starts_with("out completed"))
        });
        let journal = agent.call("echolot_runs_show", json!({"runId": ran["runId"]})).ok();
        assert_eq!(journal, read(&mut world.agent(&[]), &format!("echolot://runs/{}", ran["runId"].as_str().unwrap())));
        let again = agent.call("echolot_runs_rerun", json!({"runId": ran["runId"], "from": "out"})).ok();
        assert_eq!((&again["output"], world.api.lines().len()), (&ran["output"], 1));
    }
}

#[test]
fn there_are_five_resources() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    assert_eq!(agent.request("resources/list", json!({}))["result"]["resources"].as_array().unwrap().len(), 3);
    assert_has(
        agent.request("resources/templates/list", json!({})),
        &["echolot://capability/{id}", "echolot://runs/{runId}"],
    );
    assert_eq!(read(&mut agent, "echolot://environment")["mode"], "headless");
    assert_has(read(&mut agent, "echolot://capabilities"), &["format-toon.encode", "send_request"]);
    assert_eq!(read(&mut agent, "echolot://policies")["actions"]["consent"], "refuse");
    assert!(read(&mut agent, "echolot://capability/send_request")["inputSchema"].is_object());
    for missing in ["echolot://runs/..%2F..", "echolot://capability/nothing", "echolot://other"] {
        assert!(read(&mut agent, missing)["error"].is_object());
    }
}

#[test]
fn the_lists_keep_to_their_budgets_by_echolots_own_report() {
    let world = World::new(Mode::Headless);
    let program = env!("CARGO_BIN_EXE_echolot");
    let workspace = world.workspace();
    for (which, budget) in [("all", 5_000), ("meta", 1_200)] {
        let quality = world
            .check(&["--quality", "--", program, "mcp", "serve", workspace.to_str().unwrap(), "--tools", which])
            .0["quality"]
            .take();
        assert!(
            quality["tokens"].as_object().unwrap().values().all(|tokens| tokens.as_u64().unwrap() <= budget),
            "{quality:#}"
        );
        assert!(
            quality["findings"].as_array().unwrap().iter().all(|finding| finding["severity"] == "note"),
            "{quality:#}"
        );
    }
}
