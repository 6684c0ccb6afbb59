//! GraphQL requests: how they are sent, judged by the gate, and checked against a schema.

use serde_json::{Value, json};

use crate::support::{Mode, World, assert_has};

const BOTH: &str = "query Find($id: ID!) { boat(id: $id) { name } }\nmutation Drop { gone: sink }\n";

fn save(world: &World, name: &str, query: &str, more: &str) {
    world.write(&format!("requests/{name}.graphql"), query);
    world.write(&format!("requests/{name}.gql.toml"), format!("url = '{{{{base}}}}/api'\n{more}"));
}

#[test]
fn an_operation_goes_out_in_the_body_or_the_url() {
    let world = World::new(Mode::Headless);
    save(&world, "find", BOTH, "operation = 'Find'\ngraphql-variables = '{\"id\": \"{{id}}\"}'");
    world.run(&["send", "find", "--var", "id=a\"b"]).is(0, &[]);
    let posted: Value = serde_json::from_str(&world.api.last().body).unwrap();
    assert_eq!(posted, json!({"query": BOTH, "operationName": "Find", "variables": {"id": "a\"b"}}));
    world.run(&["send", "find", "-d", "[1"]).is(1, &["variables are not a JSON object"]);
    save(&world, "get", "{a}", "transport = 'get'\ngraphql-variables = '{}'");
    world.run(&["send", "get"]).is(0, &[]);
    assert_eq!(world.api.lines(), ["POST /api", "GET /api?query=%7Ba%7D&variables=%7B%7D"]);
}

#[test]
fn only_a_query_to_a_graphql_endpoint_is_a_safe_send() {
    let world = World::new(Mode::Headless);
    save(&world, "either", BOTH, "operation = '{{which}}'");
    let mut agent = world.agent(&[]);
    let saved = |which: &str, base: String| json!({"path": "either", "variables": [{"name": "which", "value": which}, {"name": "base", "value": base}]});
    let posted = |path: &str, body: Value| json!({"url": format!("{{{{base}}}}{path}"), "body": body.to_string()});
    let with = |mut send: Value, name: &str, value: &str| {
        send["headers"] = json!([{"name": name, "value": value}]);
        send
    };
    let query = || json!({"query": "{a}"});
    for safe in [saved("Find", world.api.url.clone()), posted("/graphql", query()), posted("/api", json!([query()]))] {
        agent.send(safe).ok();
    }
    agent.send(json!({"url": "{{base}}/search?query=rope"})).ok();
    agent.send(saved("Drop", world.api.url.clone())).fails(&["unsafe-send", "mutation `sink`"]);
    for other in [
        saved("Find", format!("{}/orders/7/cancel?", world.api.url)),
        posted("/orders/7/cancel", query()),
        posted("/graphql", json!([query(), {"query": "mutation {sink}"}])),
        posted("/graphql?query=mutation{sink}", query()),
        with(posted("/graphql", query()), "Content-Type", "application/x-www-form-urlencoded"),
        with(posted("/graphql", query()), "Content-Type", "application/json; charset=utf-7"),
        with(posted("/graphql", query()), "X-HTTP-Method-Override", "PUT"),
        json!({"url": "{{base}}/anywhere?query=mutation{sink}"}),
        json!({"url": "{{base}}/graphql?query={a}&query=mutation{sink}"}),
    ] {
        agent.send(other).fails(&["unsafe-send"]);
    }
    assert_eq!(world.api.received().len(), 4);
}

#[test]
fn approving_one_mutation_approves_no_other_and_a_planned_query_asks_nobody() {
    let world = World::new(Mode::Daemon);
    world.request("a", "GET", "/login?cookie", "captures = [{variable = 'id', path = 'user.id'}]");
    save(&world, "b", BOTH, "operation = 'Find'\ngraphql-variables = '{\"id\": {{id}}}'");
    let mut agent = world.agent(&[]);
    assert_eq!(agent.call("run_requests", json!({"paths": ["a", "b"]})).ok()["passed"], 2);
    assert_has(world.api.last().body, &[r#""variables":{"id":7}"#]);
    let mutation = |field| json!({"url": "{{base}}/api", "body": format!(r#"{{"query": "mutation {{ {field} }}"}}"#)});
    let call = agent.begin_call("send_request", mutation("rename"));
    world.answer(&["allow", "--session"]);
    agent.end_call(call).ok();
    agent.send(mutation("rename")).ok();
    let call = agent.begin_call("send_request", mutation("sink"));
    assert_has(world.answer(&["deny"]), &["mutation `sink`"]);
    agent.end_call(call).fails(&["denied"]);
}

#[test]
fn a_query_is_checked_against_a_fetched_or_a_saved_schema() {
    let world = World::new(Mode::Headless);
    world.write("specs/marina.graphql", "type Query { boat(id: ID!): Boat } type Boat { name: String }");
    save(&world, "typo", "{\n  boat(id: 1) { nmae }\n}", "schema = 'marina.graphql'");
    save(&world, "bare", BOTH.lines().next().unwrap(), "schema = 'marina.graphql'");
    world.run(&["validate", "--strict"]).is(1, &["typo.graphql:2", "nmae", "bare.gql.toml"]);
    let mut agent = world.agent(&[]);
    assert_eq!(agent.call("check_graphql", json!({"path": "typo"})).ok()["problems"][0]["line"], 2);
    let fitting = json!({"path": "bare", "graphql_variables": "{\"id\": 1}"});
    assert_eq!(agent.call("check_graphql", fitting).ok(), json!({"ok": true, "problems": []}));
    assert_has(agent.call("check_graphql", json!({"query": "{ a }"})).ok(), &["Only the syntax"]);

    agent.call("fetch_graphql_schema", json!({"path": "typo"})).fails(&["no `__schema`", "introspection"]);
    let fetched = agent.call("fetch_graphql_schema", json!({"url": "{{base}}/graphql"})).ok();
    assert_eq!(fetched["types"], json!(["type Root { password(id: String): String }"]));
    assert_eq!(agent.call("check_graphql", json!({"query": "{ a }"})).ok()["ok"], false);
    assert_eq!(agent.call("check_graphql", json!({"query": "{ password }"})).ok()["ok"], true);
}
