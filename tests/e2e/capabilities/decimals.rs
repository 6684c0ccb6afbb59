//! Numbers keep their digits as text inside Echolot, and a library that expects doubles may not read that.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

#[test]
fn every_query_language_computes_with_decimals() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&["--policy", "permissive"]);
    let body = r#"[{"price": 2.50}, {"price": 1e1}, {"price": 0.25}]"#;
    let payload: serde_json::Value = serde_json::from_str(body).unwrap();
    let sum = json!({"expression": "$sum($[price > 0.5].price)", "payload": payload});
    assert_has(agent.call("jsonata_transform", sum).ok(), &["12.5"]);
    assert_has(agent.call("format_toon_encode", json!({"payload": payload})).ok(), &["2.5", "0.25"]);
    assert_has(agent.call("format_toon_decode", json!({"payload": "a: 2.5"})).ok(), &[r#""a":2.5"#]);

    world.request("mirror", "POST", "/mirror?type=application/json", "");
    let handle = agent.send(json!({"path": "mirror", "body": body})).ok()["handle"].take();
    for (kind, query) in [("jsonpath", "$[?@.price > 0.5]"), ("jq", ".[] | select(.price > 0.5)")] {
        assert_eq!(agent.call("query_response", json!({"handle": handle, kind: query})).ok()["count"], 2, "{kind}");
    }
}
