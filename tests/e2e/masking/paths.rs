//! `mask`, `unmask` and a spec's `format: password`.

use serde_json::json;

use super::is_placeholder;
use crate::support::leaks::TOKEN;
use crate::support::{Mode, World, assert_has, without_ids};

const ADDRESS: &str = "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48";

#[test]
fn mask_hides_what_its_paths_lead_to_in_a_request_and_its_folders() {
    let world = World::new(Mode::Headless);
    world.keep("user", json!({"pin": 12, "card": {"number": "4111", "tags": ["a", null]}, "other": {"pin": 3}}));
    world.write("requests/users/_folder.toml", "mask = ['$.card']");
    world.request("users/one", "GET", "/kept/user", "mask = ['$.pin']");
    let sent = world.agent(&[]).send(json!({"path": "users/one"})).ok();
    let mask = "[REDACTED]";
    let expected = json!({"pin": mask, "card": {"number": mask, "tags": [mask, null]}, "other": {"pin": 3}});
    assert_eq!(without_ids(&sent["body"]), expected);
    world.run(&["history", "show", sent["handle"].as_str().unwrap()]).is(0, &["by `mask` or the spec, at `$.card`"]);
}

#[test]
fn where_a_path_cannot_be_followed_its_last_name_is_masked() {
    let world = World::new(Mode::Headless);
    world.saved("lines", "{\"pin\": 12}\n{\"pin\": 13, \"n\": 2}\n", "mask = ['$.pin']");
    let body = without_ids(&world.agent(&[]).body_of("lines"));
    assert_eq!(body, "{\"pin\": \"[REDACTED]\"}\n{\"pin\": \"[REDACTED]\", \"n\": 2}\n");
}

#[test]
fn no_other_request_and_no_edit_gets_past_a_mask_until_that_is_accepted() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    world.saved("user", json!({"pin": 12}), "mask = ['$.pin']");
    assert!(is_placeholder(&agent.send(json!({"url": "{{base}}/kept/user?x"})).ok()["body"]["pin"]));

    world.request("user", "GET", "/kept/user", "");
    assert!(is_placeholder(&agent.body_of("user")["pin"]));
    assert_has(world.accept_all(), &["`mask` no longer hides `$.pin` at /kept/user."]);
    assert_eq!(agent.body_of("user")["pin"], 12);
}

#[test]
fn unmask_counts_once_it_is_accepted_and_never_for_a_known_secret() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.saved("coin", json!({"token": ADDRESS, "secret": TOKEN}), "unmask = ['$.token', '$.secret']");
        let mut agent = world.agent(&[]);
        let before = agent.send(json!({"path": "coin"})).ok();
        assert!(is_placeholder(&before["body"]["token"]));
        assert_has(&before["warnings"], &["requests/coin.req.toml", "echolot trust"]);

        assert_has(world.accept_all(), &["Agents see `$.token` unmasked in the responses to GET {{base}}/kept/coin."]);
        let after = agent.send(json!({"path": "coin"})).ok();
        assert_eq!(after["body"], json!({"token": ADDRESS, "secret": "[REDACTED]"}));
        assert_has(agent.call("query_response", json!({"handle": after["handle"]})).ok(), &[ADDRESS]);

        world.keep("login", json!({"token": "Zk3MadeUp9QxT7"}));
        world.edit("requests/coin.req.toml", "/kept/coin", "/kept/login");
        assert!(is_placeholder(&agent.body_of("coin")["token"]));
    }
}

#[test]
fn a_servers_paths_start_at_its_tools_answers() {
    let world = World::new(Mode::Headless);
    world.add_plugin("shop", &[]);
    let file = "mcp-servers/shop.toml";
    world.write(file, format!("mask = ['$.text']\n{}", world.read(file)));
    world.accept_all();
    let mut agent = world.agent(&[]);
    let answer = agent.call("shop_echo", json!({"text": "tulip"})).ok();
    assert!(is_placeholder(&answer["text"]), "{answer}");
    assert_eq!(agent.call("shop_echo", answer.clone()).ok(), answer);
}

#[test]
fn a_specs_passwords_are_masked() {
    let world = World::new(Mode::Headless);
    let schema = json!({"properties": {"users": {"items": {"$ref": "#/components/schemas/User"}}}});
    let response = json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let spec = json!({
        "openapi": "3.1.0",
        "info": {"title": "Users", "version": "1"},
        "paths": {"/kept/users": {"get": {"responses": {"200": response}}}},
        "components": {"schemas": {"User": {"properties": {"phrase": {"type": "string", "format": "password"}}}}},
    });
    world.write("specs/users.json", spec.to_string());
    world.saved("users", json!({"users": [{"name": "ann", "phrase": "open sesame"}]}), "spec = 'specs/users.json'");
    assert_eq!(
        without_ids(&world.agent(&[]).body_of("users")),
        json!({"users": [{"name": "ann", "phrase": "[REDACTED]"}]})
    );
}

#[test]
fn a_broken_or_misplaced_path_stops_the_send_and_is_found_by_validate() {
    let world = World::new(Mode::Headless);
    world.saved("user", json!({"pin": 12}), "mask = ['$.pin[']");
    world.agent(&[]).send(json!({"path": "user"})).fails(&["requests/user.req.toml", "not a JSONPath"]);
    world.run(&["validate"]).is(1, &["user.req.toml:3", "not a JSONPath"]);
    world.request("user", "GET", "/kept/user", "[settings]\nmask = ['$.pin']");
    world.agent(&[]).send(json!({"path": "user"})).fails(&["`mask` has no effect here"]);
    assert!(world.api.received().is_empty());
}
