//! Marks for what only reads, and for what changes data despite its method or hint.

use serde_json::json;

use crate::support::tracker::Fate::{Asked, Passed};
use crate::support::{World, assert_has};

#[test]
fn ten_searches_by_post_take_one_answer() {
    let search = |number: usize| json!({"path": "search", "body": format!(r#"{{"q": "word {number}"}}"#)});
    for answer in [&["allow", "--session"][..], &["allow", "--always", "--any", "q"]] {
        let world = World::tracker();
        world.request("search", "POST", "/search", "");
        let mut agent = world.agent(&[]);
        world.answered(&mut agent, "send_request", search(0), answer).1.ok();
        for number in 1..10 {
            assert_eq!(world.fate(&mut agent, "send_request", search(number)), Passed, "{answer:?}");
        }
        assert_eq!(world.api.received().len(), 10);
    }
}

#[test]
fn only_reads_counts_once_it_is_accepted_and_for_that_request_alone() {
    let world = World::tracker();
    world.request("search", "POST", "/search", "only-reads = true");
    let mut agent = world.agent(&[]);
    let search = json!({"path": "search", "body": "rope"});
    assert_eq!(world.fate(&mut agent, "send_request", search.clone()), Asked);
    assert_has(world.accept_all(), &["/search only reads"]);
    assert_eq!(world.fate(&mut agent, "send_request", search.clone()), Passed);
    assert_eq!(world.fate(&mut agent, "send_request", json!({"path": "search", "method": "PUT"})), Asked);
    world.request("search", "POST", "/wipe", "only-reads = true");
    assert_eq!(world.fate(&mut agent, "send_request", search), Asked);
}

#[test]
fn changes_data_holds_for_a_bare_url_and_until_its_removal_is_accepted() {
    let world = World::tracker();
    world.request("restart", "GET", "/restart", "changes-data = true");
    let mut agent = world.agent(&[]);
    assert_eq!(agent.tool("restart")["annotations"]["readOnlyHint"], false);
    assert_eq!(world.fate(&mut agent, "send_request", json!({"url": "{{base}}/restart"})), Asked);
    world.request("restart", "GET", "/restart", "");
    assert_eq!(world.fate(&mut agent, "send_request", json!({"path": "restart"})), Asked);
    assert_has(world.accept_all(), &["no longer marked as changing data"]);
    assert_eq!(world.fate(&mut agent, "send_request", json!({"path": "restart"})), Passed);
}

#[test]
fn a_servers_file_marks_its_tools() {
    let world = World::tracker();
    world.add_plugin("shop", &[]);
    let file = "mcp-servers/shop.toml";
    world.write(file, format!("only-reads = ['ord*']\nchanges-data = ['echo']\n{}", world.read(file)));
    let mut agent = world.agent(&[]);
    agent.tool("shop_order");
    assert_eq!(world.fate(&mut agent, "shop_echo", json!({"text": "a"})), Asked);
    assert_eq!(world.fate(&mut agent, "shop_order", json!({})), Asked);
    assert_has(world.accept_all(), &["`ord*` of `shop` only read"]);
    assert_eq!(world.fate(&mut agent, "shop_order", json!({})), Passed);
}
