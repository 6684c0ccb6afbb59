//! Large things in small results. The support code holds every result to its limit.

use serde_json::{Value, json};

use crate::support::{Agent, Mode, World, assert_has};

const ITEMS: usize = 60_000;

fn send_huge(agent: &mut Agent) -> Value {
    agent.send(json!({"url": format!("{{{{base}}}}/items?count={ITEMS}")})).ok()
}

#[test]
fn a_large_body_becomes_a_preview_and_an_outline_and_is_queried_by_handle() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let sent = send_huge(&mut world.agent(&[]));
        assert!(
            sent["size"].as_u64() > Some(1 << 20)
                && sent["body"].as_str().unwrap().starts_with(r#"{"items":[{"id":0,"#)
        );
        assert_eq!(sent["outline"], "{items: [60000 × {id: number, name: string}], for: string}");
        assert_has(&sent["cut"], &["query_response"]);

        // A handle outlives its connection.
        let mut agent = world.agent(&[]);
        let mut query =
            |kind: &str, text: &str| agent.call("query_response", json!({"handle": sent["handle"], kind: text})).ok();
        assert_eq!(query("jsonpath", "$.items[59999].name"), json!({"count": 1, "matches": ["item 59999"]}));
        assert_eq!(query("jsonpath", "$.items.length")["matches"], json!([ITEMS]));
        assert_eq!(query("jq", "[.items[].id] | max")["matches"], json!([ITEMS - 1]));
        assert_eq!(query("regex", r#""item (5999\d)""#)["count"], 10);
        assert_has(&query("jsonpath", "$.item")["outline"], &["items"]);
        assert_has(&query("jsonpath", "$.items")["cut"], &["too large"]);
        assert_has(&query("jq", ".")["cut"], &["too large"]);
        assert_eq!(world.api.received().len(), 1);
    }
}

#[test]
fn matches_and_text_page_without_gaps() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    let handle = agent.send(json!({"url": "{{base}}/items?count=2000"})).ok()["handle"].take();
    let mut pages = |mut arguments: Value| {
        let mut pages = Vec::new();
        arguments["handle"] = handle.clone();
        arguments["offset"] = 0.into();
        while !arguments["offset"].is_null() {
            pages.push(agent.call("query_response", arguments.clone()).ok());
            arguments["offset"] = pages.last().unwrap()["next_offset"].clone();
        }
        assert!(pages.len() > 1);
        pages
    };
    let text: String = pages(json!({})).iter().map(|page| page["text"].as_str().unwrap()).collect();
    let items = serde_json::from_str::<Value>(&text).unwrap()["items"].take();
    assert_eq!(items.as_array().unwrap().len(), 2000);
    for query in [json!({"jsonpath": "$.items[*]"}), json!({"jq": ".items[]"})] {
        assert_eq!(
            pages(query).iter().flat_map(|page| page["matches"].as_array().unwrap().clone()).collect::<Value>(),
            items
        );
    }
}

#[test]
fn a_bad_query_fails_alone_and_says_why() {
    let world = World::new(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let handle = agent.send(json!({"path": "ping"})).ok()["handle"].take();
    for (kind, text, cause) in [
        ("jsonpath", "$.items[", "not a JSONPath"),
        ("regex", "(", "not a regular expression"),
        ("jq", ".ok |", "ends where it needs"),
        ("jq", "nope(1)", "not defined: nope"),
        ("jq", ".ok + 1", "failed"),
        ("jq", r#"import "/etc/hostname" as $x; $x"#, "jq filter"),
        ("jq", "def f: 1 + f; f", "stopped at a limit"),
        ("jq", "null | .[500000000] = 1", "stopped at a limit"),
    ] {
        agent.call("query_response", json!({"handle": handle, kind: text})).fails(&[cause]);
    }
    // These filters are newer than the jq that `tests/interop` compares with.
    let newer = json!({"handle": handle, "jq": r#"[{a: 1, b: 2}] | pick(.[0].a), ("-a-" | trimstr("-"))"#});
    assert_eq!(agent.call("query_response", newer).ok()["matches"], json!([[{"a": 1}], "a"]));
    assert_eq!(agent.call("query_response", json!({"handle": handle, "jq": "repeat(1)"})).ok()["count"], Value::Null);
    agent.call("query_response", json!({"handle": handle, "jq": ".", "regex": "."})).fails(&["only one"]);
    agent.call("query_response", json!({"handle": "../history.sqlite"})).fails(&["no response with the handle"]);
}

#[test]
fn a_handle_belongs_to_its_workspace() {
    let world = World::new(Mode::Headless);
    let mut other = World::new(Mode::Headless);
    other.set("ECHOLOT_HOME", world.home().display());
    let handle = world.agent(&[]).send(json!({"path": "ping"})).ok()["handle"].take();
    let mut other_agent = other.agent(&[]);
    other_agent.call("query_response", json!({"handle": handle})).fails(&["no response"]);
    assert_eq!(other_agent.call("list_history", json!({})).ok()["history"], json!([]));
}

#[test]
fn small_bodies_come_whole_with_every_digit_and_binary_ones_not_at_all() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    let sent = agent.send(json!({"url": "{{base}}/say?text=[123456789012345678901234567890,1.10]"})).ok();
    assert_eq!(sent["body"].to_string(), "[123456789012345678901234567890,1.10]");
    assert_eq!(agent.send(json!({"url": "{{base}}/say?text=plain"})).ok()["body"], "plain");
    assert_has(&agent.send(json!({"url": "{{base}}/binary"})).ok()["cut"], &["binary (256 B)"]);
}

#[test]
fn long_lists_page_and_long_files_are_cut() {
    let world = World::new(Mode::Headless);
    for number in 0..400 {
        world.request(&format!("many/r{number:03}"), "GET", "/ping", "docs = \"One of very many.\"");
    }
    world.request("long", "POST", "/", "body = {file = \"long.body.txt\"}");
    world.write("requests/long.body.txt", "x".repeat(100_000));
    let mut agent = world.agent(&[]);
    assert_has(&agent.call("get_request", json!({"path": "long"})).ok()["cut"], &["cut"]);
    assert_eq!(agent.call("list_requests", json!({"query": "MANY r391"})).ok()["requests"][0]["path"], "many/r391");
    let run = agent.call("run_requests", json!({"paths": ["many"]})).ok();
    assert!(run["passed"] == 400 && run["cut"].is_string());

    for (tool, key, mut arguments) in
        [("list_requests", "requests", json!({"folder": "many"})), ("list_history", "history", json!({"limit": 100}))]
    {
        let mut paths = std::collections::BTreeSet::new();
        loop {
            let mut page = agent.call(tool, arguments.clone()).ok();
            assert!(page[key].as_array().unwrap().iter().all(|entry| paths.insert(entry["path"].to_string())));
            arguments["cursor"] = page["next_cursor"].take();
            if arguments["cursor"].is_null() {
                break;
            }
        }
        assert_eq!(paths.len(), 400);
    }
}
