//! A send gives an agent no more than it needs: by a query, over several pages or values, and within its client's limit.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Era, Mode, World, assert_has};

#[test]
fn a_send_takes_a_query_and_a_wrong_one_does_not_hide_that_it_was_sent() {
    let world = World::new(Mode::Headless);
    world.request("items", "GET", "/items?count=500", "assertions = [{target = 'status', expected = 200}]");
    let mut agent = world.agent(&[]);
    let sent = agent.send(json!({"path": "items", "jq": ".items | length"})).ok();
    assert_eq!((&sent["matches"], &sent["checks"], sent.get("body")), (&json!([500]), &json!([]), None));
    assert_eq!(agent.send(json!({"path": "items", "jsonpath": "$.items[2].id"})).ok()["matches"], json!([2]));
    assert_eq!(agent.call("echolot_invoke", json!({"id": "items", "jq": ".items[3].id"})).ok()["matches"], json!([3]));
    let sent = agent.send(json!({"path": "items", "jq": ".items | nothing"})).ok();
    assert_has(&sent, &["query_error", "was sent", "outline"]);
    agent.send(json!({"path": "items", "jsonpath": "$["})).fails(&[]);
    assert_eq!(world.api.lines().len(), 4);
}

#[test]
fn pages_are_followed_in_each_usual_way_and_queried_as_one() {
    let world = World::new(Mode::Headless);
    let page = "variables = [{name = 'page', required = false}]";
    for by in ["link", "cursor", "offset", "number", "zero"] {
        let declares_page = ["number", "zero"].contains(&by);
        let query = if declares_page { r#"&{{$query("page", page)}}"# } else { "" };
        world.request(by, "GET", &format!("/pages?by={by}{query}"), if declares_page { page } else { "" });
        let mut agent = world.agent(&[]);
        let ids = "[.. | .id? // empty]";
        let sent = agent.send(json!({"path": by, "pages": 10, "jq": ids})).ok();
        assert_eq!((&sent["matches"][0], &sent["pages"]), (&json!([0, 1, 2, 3, 4, 5, 6]), &json!(3)), "{by}: {sent}");
        assert!(sent.get("incomplete").is_none(), "{sent}");
        let again = world.agent(&[]).call("query_response", json!({"handle": sent["handle"], "jq": ids})).ok();
        assert_eq!(again["matches"], sent["matches"]);
    }
    assert!(world.api.received().iter().all(|request| request.header("authorization").is_some()));
}

#[test]
fn a_list_that_is_not_read_to_its_end_says_so() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&["--policy", "permissive"]);
    let sent = agent.send(json!({"url": "{{base}}/pages?by=link", "pages": 2})).ok();
    assert_eq!(sent["body"].as_array().unwrap().len(), 6);
    assert_has(&sent["incomplete"], &["goes on", "page=3"]);
    assert_has(
        &agent.send(json!({"url": "{{base}}/pages?by=nothing", "pages": 2})).ok()["incomplete"],
        &["may be more"],
    );
    let failed = agent.send(json!({"url": "{{base}}/pages?by=link&fails=3", "pages": 5, "jq": "length"})).ok();
    assert_eq!((&failed["status"], failed.get("matches")), (&json!(503), None));
    assert_has(&failed["warnings"], &["2 pages"]);

    let before = world.api.lines().len();
    agent.send(json!({"url": "{{base}}/pages?by=link", "pages": 51})).fails(&["at most 50"]);
    agent.send(json!({"url": "{{base}}/pages?by=link", "method": "POST", "pages": 2})).fails(&["Not sent"]);
    assert_eq!(world.api.lines().len(), before);
}

#[test]
fn each_sends_once_for_every_object_and_stops_at_a_failure() {
    let world = World::new(Mode::Headless);
    world.request("edit", "PATCH", "/issues/{{index}}?status={{status}}", "");
    let mut agent = world.agent(&["--policy", "permissive"]);
    let each = json!([{"index": 1}, {"index": 2, "body": {"own": true}}, {"index": 3, "status": 409}, {"index": 4}]);
    let variables = json!([{"name": "status", "value": 200}]);
    let sent = agent.send(json!({"path": "edit", "variables": variables, "body": {"a": 1}, "each": each})).ok();
    let statuses: Value = sent["results"].as_array().unwrap().iter().map(|result| result["status"].clone()).collect();
    assert_eq!(statuses, json!([200, 200, 409]));
    assert_has(&sent["stopped"], &["Number 3", "1 after it"]);
    let bodies: Vec<_> = world.api.received().into_iter().map(|request| request.body).collect();
    assert_eq!(bodies, [r#"{"a":1}"#, r#"{"own":true}"#, r#"{"a":1}"#]);

    let each = json!([{"index": 5}, {}]);
    agent.send(json!({"path": "edit", "variables": variables, "each": each})).fails(&["\"status\":200", "`index`"]);
    agent.send(json!({"path": "edit", "each": vec![json!({}); 51]})).fails(&["Nothing was sent"]);
    world.agent(&[]).send(json!({"path": "edit", "variables": variables, "each": each})).fails(&["unsafe-send"]);
    assert_eq!(world.api.lines().len(), 4);
}

#[test]
fn results_fit_the_client_that_is_connected() {
    let world = World::new(Mode::Headless);
    for (client, is_whole) in [("claude-code", true), ("codex-mcp-client", false), ("Visual Studio Code", false)] {
        let mut agent = world.serve(&[], Era::Session);
        let client_info = json!({"name": client, "version": "1"});
        agent.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client_info}),
        );
        agent.notify("notifications/initialized", json!({}));
        let sent = agent.send(json!({"url": "{{base}}/items?count=500"})).ok();
        assert_eq!(sent["body"].is_object(), is_whole, "{client}");
        let page = agent.call("query_response", json!({"handle": sent["handle"], "jsonpath": "$.items[*]"})).ok();
        assert_eq!(page.to_string().len() > 8_000, is_whole, "{client}");
    }
}

#[test]
fn an_image_comes_as_an_image_by_what_it_really_is() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&["--policy", "permissive"]);
    let picture = BASE64_STANDARD.encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff");
    let mut mirrored = |base64: &str| {
        let arguments = json!({"url": "{{base}}/mirror?type=image/jpeg", "files": [{"base64": base64}]});
        agent.request("tools/call", json!({"name": "send_request", "arguments": arguments}))["result"]["content"].take()
    };
    let content = mirrored(&picture);
    assert_has(&content[0]["text"], &["handle", "200"]);
    assert_eq!(content[1], json!({"type": "image", "mimeType": "image/png", "data": picture}));
    assert_eq!(mirrored("AAEC/w==").as_array().unwrap().len(), 1);
}

#[test]
fn no_rows_and_a_null_send_nothing() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    for each in [json!([]), json!([{"id": null}])] {
        agent.send(json!({"path": "ping", "each": each})).fails(&["nothing was sent"]);
    }
    let both = json!({"url": "{{base}}/a", "method": "POST", "body": "{}", "files": [{"content": "a"}]});
    agent.send(both).fails(&["whole body"]);
    assert!(world.api.received().is_empty());
}
