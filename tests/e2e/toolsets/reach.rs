//! Where an agent's edits point stays new, also after it reconnects.

use serde_json::json;

use crate::support::{Api, Mode, World};

#[test]
fn a_host_stays_new_however_it_was_written() {
    let other = Api::start();
    let url = &other.url;
    let ping = json!({"path": "ping"});
    let base = json!([{"name": "base", "value": url}]);
    let environment = json!({"name": "Mine", "values": [{"key": "base", "value": url}]});
    let cases = [
        ("set_variable", json!({"name": "base", "value": url}), "send_request", ping.clone()),
        ("set_variable", json!({"name": "unused", "value": url}), "send_request", json!({"url": url})),
        (
            "save_environment",
            json!({"name": "dev", "variables": base}),
            "send_request",
            json!({"path": "ping", "environment": "dev"}),
        ),
        ("import", json!({"text": environment}), "send_request", json!({"path": "ping", "environment": "mine"})),
        ("import", json!({"text": format!("curl {url}/a")}), "send_request", json!({"path": "get-a"})),
        ("save_mcp_server", json!({"name": "a", "url": url}), "check_mcp_server", json!({"name": "a"})),
    ];
    for (edit, arguments, tool, call) in cases {
        let world = World::new(Mode::Headless);
        let mut agent = world.editor();
        agent.call(edit, arguments).ok();
        agent.call(tool, call.clone()).fails(&["new-host"]);
        world.editor().call(tool, call).fails(&["new-host"]);
        // What was known stays known.
        if !world.read("workspace.toml").contains(url) {
            world.editor().send(ping.clone()).ok();
        }
    }
    assert_eq!(other.lines(), [""; 0]);
}

#[test]
fn a_secret_does_not_follow_an_edit_to_a_host_that_never_got_it() {
    let other = Api::start();
    let cases = [
        ("move_item", json!({"path": "open/theirs", "folder": "/"}), "theirs"),
        ("duplicate_item", json!({"path": "open/theirs", "folder": "/"}), "theirs"),
        ("save_folder_auth", json!({"path": "open", "auth": {"type": "inherit"}}), "open/theirs"),
        ("save_folder_auth", json!({"path": "open", "auth": {"type": "bearer", "token": "{{token}}"}}), "open/theirs"),
        ("set_variable", json!({"name": "page", "value": "{{token}}"}), "open/theirs"),
    ];
    for (edit, arguments, path) in cases {
        let world = World::new(Mode::Headless);
        world.write("requests/open/_folder.toml", "auth = { type = 'none' }");
        world.write("requests/open/theirs.req.toml", format!("url = '{}/?page={{{{page}}}}'", other.url));
        let mut agent = world.editor();
        agent.call("set_variable", json!({"name": "page", "value": "1"})).ok();
        agent.call(edit, arguments).ok();
        let mut agent = world.editor();
        agent.send(json!({"path": path})).fails(&["new-host", "the secret `token`"]);
        agent.send(json!({"url": other.url, "headers": [{"name": "Authorization", "value": "mine"}]})).ok();
    }
    assert!(other.received().iter().all(|request| request.path == "/" && request.headers["authorization"] == "mine"));
}

#[test]
fn a_protected_host_stays_protected_in_an_agents_environment() {
    let world = World::new(Mode::Headless);
    let live = Api::start();
    world.write(
        "environments/prod.toml",
        format!("protected = true\nvariables = [{{name = 'base', value = '{}'}}]", live.url),
    );
    let copy = json!({"name": "Copy", "variables": [{"name": "base", "value": live.url}]});
    world.editor().call("save_environment", copy).ok();
    world.editor().send(json!({"path": "ping", "environment": "copy"})).fails(&["protected-send"]);
}

#[test]
fn one_approval_makes_the_host_known() {
    let world = World::new(Mode::Daemon);
    let other = Api::start();
    let mut agent = world.agent(&["--toolsets", "workspace"]);
    let (question, _) = world.approve(&mut agent, "set_variable", json!({"name": "base", "value": other.url}));
    assert!(question["detail"].as_str().unwrap().contains(&other.url), "{question}");
    let (question, _) = world.approve(&mut agent, "send_request", json!({"path": "ping"}));
    assert_eq!(question["actions"], json!(["new-host"]));
    agent.send(json!({"path": "ping"})).ok();
    world.editor().send(json!({"path": "ping"})).ok();
    assert_eq!(other.lines().len(), 3);
}
