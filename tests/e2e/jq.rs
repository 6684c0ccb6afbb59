//! jq filters through `query_response`. The language's details are tested in `daemon/query/src/jq/`.

use serde_json::json;

use crate::support::{Mode, World};

#[test]
fn a_filter_computes_indexes_and_assigns_as_jq_does() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let mut agent = world.agent(&[]);
        let handle = agent.send(json!({"url": "{{base}}/items?count=5"})).ok()["handle"].take();
        for (filter, expected) in [
            (r#".items | "\(length * 20 / 4)""#, json!(["25"])),
            (".items | .[length / 2].id", json!([2])),
            (".items[0] | .tags.main[1] = .id", json!([{"id": 0, "name": "item 0", "tags": {"main": [null, 0]}}])),
            (r#".items[1].name | capture("(?<sign>-)?(?<number>\\d)")"#, json!([{"sign": null, "number": "1"}])),
        ] {
            let result = agent.call("query_response", json!({"handle": handle, "jq": filter})).ok();
            assert_eq!(result["matches"], expected, "{filter}");
        }
        agent.call("query_response", json!({"handle": handle, "jq": "1 / .items[0].id"})).fails(&["divisor is zero"]);
    }
}
