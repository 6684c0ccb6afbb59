//! Moving, copying and deleting requests and folders.

use std::fs;

use serde_json::json;

use crate::support::{Mode, World, assert_has};

const FLOW: &str = "[[blocks]]\nid = 'a'\n[blocks.settings]\nrequest   = \"orders/create\" # first\r\n\n\
                    [[blocks]]\nsettings = { tool = \"orders.create\" }\n\n[[blocks]]\n[blocks.settings]\ntool = 'orders.created'\n";
const STEPS: &str =
    "step(\"orders.create\", \"orders.create\"),\nstep( '@shop/orders.create').as('b'),\nstep('orders.created')\n";

fn with_orders(mode: Mode) -> World {
    let world = World::new(mode);
    world.request("orders/create", "POST", "/orders", "# Kept.\n[body]\nfile = 'create.body.json' # this too");
    world.write("requests/orders/create.body.json", "{\"n\": 1}");
    world.request("orders/again", "POST", "/again", "body = { file = 'create.body.json' }");
    world.request("orders/upload", "POST", "/upload", "[[body.parts]]\nname = 'f'\nfile = '../../files/a.txt'");
    world.write("files/a.txt", "rope");
    world.write("requests/orders/_folder.toml", "order = [\n  \"upload\", # first\n  \"create\",\n  \"again\",\n]\n");
    world.write("flows/buy.flow.toml", FLOW);
    world.write("flows/buy.flow.js", STEPS);
    world
}

#[test]
fn a_request_moves_with_its_files_and_what_names_it() {
    let world = with_orders(Mode::Headless);
    world.write("requests/orders/create.test.js", "// A test.");
    let mut agent = world.editor();
    assert_eq!(
        agent.call("move_item", json!({"path": "orders/create", "name": "Place it"})).ok()["path"],
        "orders/place-it"
    );
    assert_has(world.read("requests/orders/_folder.toml"), &["# first\n  \"place-it\",\n  \"again\""]);
    assert_has(
        world.read("requests/orders/place-it.req.toml"),
        &["# Kept.", "\"place-it.body.json\" # this too", "Place it"],
    );
    agent.call("move_item", json!({"path": "orders/place-it", "folder": "New/Deep"})).ok();
    assert_eq!(world.read("requests/orders/_folder.toml"), "order = [\n  \"upload\", # first\n  \"again\",\n]\n");
    assert_eq!(world.read("requests/new/deep/place-it.test.js"), "// A test.");
    assert_eq!(agent.call("move_item", json!({"path": "new/deep", "folder": "/"})).ok()["path"], "deep");
    agent.call("move_item", json!({"path": "orders", "folder": "new", "name": "Old"})).ok();

    let flow = FLOW.replace("orders/create", "deep/place-it").replace("\"orders.create\"", "\"deep.place-it\"");
    assert_eq!(world.read("flows/buy.flow.toml"), flow);
    let steps = STEPS.replace("(\"orders.create", "(\"deep.place-it").replace("/orders.create", "/deep.place-it");
    assert_eq!(world.read("flows/buy.flow.js"), steps);
    world.run(&["run", "--folder", "new/old"]).is(0, &[]);
    assert_eq!(world.api.lines(), ["POST /upload", "POST /again"]);
    assert_has(format!("{:?}", world.api.received()), &["rope", r#"{\"n\": 1}"#]);
}

#[test]
fn copies_have_files_of_their_own() {
    let world = with_orders(Mode::Headless);
    let mut agent = world.editor();
    assert_eq!(agent.call("duplicate_item", json!({"path": "orders/create"})).ok()["path"], "orders/create-2");
    assert_eq!(agent.call("create_folder", json!({"name": "The Past"})).ok()["path"], "the-past");
    agent.call("duplicate_item", json!({"path": "orders", "folder": "the-past"})).ok();
    world.write("requests/orders/create.body.json", "{\"n\": 2}");
    world.run(&["run", "--folder", "orders/create-2", "--folder", "the-past"]).is(0, &[]);
    assert_eq!(world.api.lines(), ["POST /orders", "POST /upload", "POST /orders", "POST /orders", "POST /again"]);
    assert!(world.api.received().iter().all(|request| !request.body.contains("\"n\": 2")));
    assert_eq!(world.read("flows/buy.flow.toml"), FLOW);
}

#[test]
fn deleting_is_destructive_and_goes_to_the_trash() {
    let mut world = with_orders(Mode::Headless);
    world.editor().call("delete_item", json!({"path": "orders"})).fails(&["Refused (destructive)", "change the files"]);
    world.start_daemon();
    let mut agent = world.editor();
    let (question, result) = world.approve(&mut agent, "delete_item", json!({"path": "orders/create"}));
    assert_has(&question, &["destructive", "delete requests/orders/create.req.toml"]);
    assert_eq!(result["still_named_in"], json!(["flows/buy.flow.js", "flows/buy.flow.toml"]));
    world.run(&["send", "orders/again"]).is(0, &[]);

    // What came after the question was not approved.
    let call = agent.begin_call("delete_item", json!({"path": "orders"}));
    world.question();
    world.write("requests/orders/.notes", "mine");
    world.answer(&["allow"]);
    agent.end_call(call).fails(&["changed after it was read"]);
    world.approve(&mut agent, "delete_item", json!({"path": "orders"}));
    assert!(!world.workspace().join("requests/orders").exists());
    let trash: Vec<_> = fs::read_dir(world.home().join("trash")).unwrap().map(|entry| entry.unwrap().path()).collect();
    for file in ["create.req.toml", "create.body.json", ".notes"] {
        assert!(trash.iter().any(|folder| folder.join("requests/orders").join(file).exists()), "{file}");
    }

    world.approve(&mut agent, "delete_environment", json!({"name": "Development"}));
    world.add_shop(&[]);
    world.approve(&mut agent, "delete_mcp_server", json!({"name": "shop"}));
    assert!(["environments/dev.toml", "mcp-servers/shop.toml"].iter().all(|file| !world.files().contains_key(*file)));
}

#[test]
fn an_edit_that_is_denied_or_fails_halfway_changes_nothing() {
    let world = with_orders(Mode::Daemon);
    let before = world.files();
    let mut agent = world.agent(&["--toolsets", "workspace"]);
    let call = agent.begin_call("move_item", json!({"path": "orders/create", "folder": "other"}));
    assert_has(
        world.answer(&["deny"]),
        &["workspace-write", "move requests/orders/create.body.json to requests/other/"],
    );
    agent.end_call(call).fails(&["denied"]);

    // The folder's order has been written when the trash turns out to be unusable.
    fs::write(world.home().join("trash"), "in the way").unwrap();
    let call = agent.begin_call("delete_item", json!({"path": "orders/upload"}));
    world.answer(&["allow"]);
    agent.end_call(call).fails(&["to the trash", "The workspace is as it was."]);

    let cases = [
        (json!({"path": "orders/create", "name": "Again"}), "exists already"),
        (json!({"path": "orders", "folder": "orders/inside"}), "into itself"),
        (json!({"path": "orders/creat", "name": "A"}), "Did you mean `orders/create`?"),
        (json!({"path": "/", "name": "A"}), "top of the workspace"),
        (json!({"path": "orders", "folder": "../.."}), "not a path inside"),
    ];
    for (arguments, expected) in cases {
        agent.call("move_item", arguments).fails(&[expected]);
    }
    assert_eq!(world.files(), before);
}

#[test]
fn a_script_still_jumps_to_a_request_that_was_renamed_or_moved() {
    let world = World::new(Mode::Headless);
    world.request("run/a", "GET", "/a", "");
    world.request("run/b", "GET", "/b", "");
    world.request("run/c", "GET", "/c", "name = 'The end'");
    world.write("requests/run/a.test.js", "postman.setNextRequest('The end') // The end\r\n");
    world.write("requests/run/c.test.js", "if (false) pm.execution.setNextRequest(`run/c`)");
    let mut agent = world.editor();
    agent.call("move_item", json!({"path": "run/c", "name": "Last'); x('"})).ok();
    agent.call("move_item", json!({"path": "run", "name": "Tour"})).ok();
    assert_eq!(world.read("requests/tour/a.test.js"), "postman.setNextRequest('tour/last-x') // The end\r\n");
    assert_has(world.read("requests/tour/last-x.test.js"), &["(`tour/last-x`)"]);
    world.run(&["run", "--folder", "tour"]).is(0, &[]);
    assert_eq!(world.api.lines(), ["GET /a", "GET /c"]);
}
