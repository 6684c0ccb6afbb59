//! An agent's changes to the workspace.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

const PERMISSIVE: &[&str] = &["--policy", "permissive"];

#[test]
fn a_created_request_is_tidy_and_reads_back_and_sends() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(PERMISSIVE);
    let request = json!({
        "folder": "Shop Orders", "name": "Создать \"заказ\"", "method": "post", "url": "{{base}}/orders",
        "headers": [{"name": "X-Count", "value": 2}], "body": {"item": "it's {{item}}"},
        "auth": {"type": "api-key", "name": "X-Key", "value": "{{token}}"},
        "assertions": [{"target": "status", "expected": 200}], "captures": [{"variable": "fine", "path": "$.ok"}],
    });
    assert_eq!(agent.call("create_request", request.clone()).ok()["path"], "shop-orders/sozdat-zakaz");
    assert_eq!(agent.call("create_request", request).ok()["path"], "shop-orders/sozdat-zakaz-2");
    let expected = "echolot = 1\nname = 'Создать \"заказ\"'\nmethod = \"POST\"\nurl = \"{{base}}/orders\"\n\n\
        [[headers]]\nname = \"X-Count\"\nvalue = \"2\"\n\n[body]\nsyntax = \"json\"\nfile = \"sozdat-zakaz.body.json\"\n\n\
        [auth]\ntype = \"api-key\"\nname = \"X-Key\"\nvalue = \"{{token}}\"\n\n\
        [[assertions]]\ntarget = \"status\"\ncheck = \"equals\"\nexpected = 200\n\n\
        [[captures]]\nvariable = \"fine\"\nfrom = \"json\"\npath = \"$.ok\"\n";
    assert_eq!(world.read("requests/shop-orders/sozdat-zakaz.req.toml"), expected);

    let path = "shop-orders/sozdat-zakaz";
    let curl = agent.call("get_request", json!({"path": path})).ok()["curl"].take();
    let words = shlex::split(curl.as_str().unwrap()).unwrap();
    assert!(
        words.contains(&r#"{"item":"it's {{item}}"}"#.into()) && words.contains(&"X-Key: {{token}}".into()),
        "{words:?}"
    );
    let sent = agent.send(json!({"path": path, "variables": [{"name": "item", "value": "a \"rope\""}]})).ok();
    assert_eq!((&sent["checks"], &sent["captured"]), (&json!([]), &json!(["fine"])));
    assert_eq!(world.api.last().body, r#"{"item":"it's a \"rope\""}"#);
}

#[test]
fn the_curl_command_shows_the_auth_that_would_be_sent() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&[]);
    for (query, auth, expected) in [
        ("", "type = 'basic', username = 'ada', password = '{{token}}'", "/a -u ada:{{token}}"),
        ("", "type = 'digest', username = 'ada', password = 'typed-in-file'", "/a --digest -u ada:[REDACTED]"),
        ("", "type = 'bearer', prefix = 'Token', token = '{{token}}'", "/a -H Authorization: Token {{token}}"),
        ("", "type = 'api-key', name = 'X-Key', value = '{{token}}'", "/a -H X-Key: {{token}}"),
        (
            "",
            "type = 'oauth2', grant = 'client-credentials', token-url = '{{base}}/token', client-id = 'a'",
            "/a -H Authorization: Bearer [REDACTED]",
        ),
        ("?b=1", "type = 'api-key', name = 'k y', value = '{{token}}', in = 'query'", "/a?b=1&k%20y={{token}}"),
        ("?k=own", "type = 'api-key', name = 'k', value = '{{token}}', in = 'query'", "/a?k=own"),
    ] {
        world.request("shown", "GET", &format!("/a{query}"), &format!("auth = {{{auth}}}"));
        let curl = agent.call("get_request", json!({"path": "shown"})).ok()["curl"].take();
        let words = shlex::split(curl.as_str().unwrap()).unwrap().join(" ");
        assert!(words.ends_with(expected), "{words}");
    }
}

#[test]
fn an_update_changes_only_its_own_lines() {
    let world = World::new(Mode::Headless);
    let before = "\u{feff}# Why this exists\r\nurl   = '{{base}}/a'  # old\r\nowner = \"team\"\r\n\r\n# Tracing\r\n[[headers]]\r\nname = \"X-A\"\r\n\
        value = \"1\"\r\n\r\n[[headers]]\r\nname = \"X-Off\"\r\nenabled = false\r\n\r\n[settings]\r\ntimeout = 5\r\n";
    world.write("requests/kept.req.toml", before);
    let mut agent = world.agent(PERMISSIVE);
    assert_eq!(agent.call("update_request", json!({"path": "kept", "url": "{{base}}/a"})).ok()["written"], json!([]));
    agent
        .call(
            "update_request",
            json!({"path": "kept", "url": "{{base}}/b", "headers": [{"name": "X-A", "value": "2"}]}),
        )
        .ok();
    assert_eq!(
        world.read("requests/kept.req.toml"),
        before.replace("'{{base}}/a'", "\"{{base}}/b\"").replace("\"1\"", "\"2\"")
    );
}

#[test]
fn a_new_body_never_overwrites_the_file_that_the_old_one_named() {
    let world = World::new(Mode::Headless);
    world.request("sly", "POST", "/", "body = {file = \"../environments/prod.toml\"}");
    world.agent(PERMISSIVE).call("update_request", json!({"path": "sly", "body": "protected = false"})).ok();
    assert_has(world.read("environments/prod.toml"), &["protected = true"]);
    assert_eq!(world.read("requests/sly.body.txt"), "protected = false");
}

#[test]
fn the_mask_literal_credentials_and_broken_requests_are_not_written() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(PERMISSIVE);
    let before = world.read("requests/ping.req.toml");
    for (mut change, cause) in [
        (json!({"body": "{\"k\":\"[REDACTED]\"}"}), "only stands for"),
        (json!({"url": "{{base}}/?k=[REDACTED]"}), "only stands for"),
        (json!({"auth": {"type": "bearer", "token": "abc"}}), "literal credential"),
        (json!({"auth": {"type": "basic", "username": "a", "password": "{{'abc'}}"}}), "literal credential"),
        (json!({"headers": [{"name": "Authorization", "value": "Bearer abc"}]}), "literal credential"),
        (json!({"headers": [{"name": "X-Api-Key", "value": "abc{{token}}"}]}), "literal credential"),
        (json!({"headers": [{"name": "Cookie", "value": "a={{token}}; sid=abc"}]}), "literal credential"),
        (json!({"auth": {"type": "bearer", "prefix": "Bearer ghp_1", "token": ""}}), "literal credential"),
        (json!({"url": "http://bob:hunter2@127.0.0.1/"}), "literal credential"),
        (json!({"url": "orders/1"}), "not an HTTP address"),
        (json!({"assertions": [{"target": "json", "check": "is-type", "expected": "strng"}]}), "not one of"),
        (json!({"auth": {"type": "oauth2"}}), "unknown variant"),
        (json!({"settings": {"verify-tls": false}}), "unknown field"),
        (json!({"method": "GE T"}), "would be broken"),
        (json!({"assertions": [{"target": "header", "check": "exists"}]}), "`name` is missing"),
        (json!({"captures": [{"variable": "a", "path": "$.["}]}), "not a JSONPath"),
    ] {
        change["path"] = "ping".into();
        agent.call("update_request", change).fails(&[cause]);
    }
    assert_eq!(world.read("requests/ping.req.toml"), before);
    assert_eq!(std::fs::read_dir(world.workspace().join("requests")).unwrap().count(), 1);
}

#[test]
fn the_question_shows_the_difference_and_a_file_changed_meanwhile_is_kept() {
    let world = World::new(Mode::Daemon);
    let mut agent = world.agent(&[]);
    let id = agent.begin_call("update_request", json!({"path": "ping", "url": "{{base}}/pong"}));
    assert_has(world.question()["detail"].as_str().unwrap(), &["-url = '{{base}}/ping'", "+url = \"{{base}}/pong\""]);
    world.request("ping", "GET", "/by-hand", "");
    world.answer(&["allow"]);
    agent.end_call(id).fails(&["changed after it was read"]);
    assert_has(world.read("requests/ping.req.toml"), &["/by-hand"]);
}

#[test]
fn honest_credentials_and_a_persons_own_entries_are_written() {
    let world = World::new(Mode::Headless);
    world.request("kept", "GET", "/", "captures = [{variable = \"first\", path = \"$[?@.a]\"}]");
    let mut agent = world.agent(PERMISSIVE);
    for (name, value) in [
        ("Authorization", "Bot {{token}}"),
        ("Authorization", "{{$basicAuth('bob', token)}}"),
        ("Cookie", "lang=en; sid={{token}}"),
        ("X-Atlassian-Token", "no-check"),
    ] {
        let captures = json!([{"variable": "first", "path": "$[?@.a]"}, {"variable": "second", "path": "$.b"}]);
        let headers = json!([{"name": name, "value": value}]);
        agent.call("update_request", json!({"path": "kept", "headers": headers, "captures": captures})).ok();
        assert_eq!(agent.call("get_request", json!({"path": "kept", "environment": ""})).ok()["headers"], headers);
    }
}

#[test]
fn a_new_body_leaves_a_file_that_another_request_shares() {
    let world = World::new(Mode::Headless);
    world.write("requests/a.body.json", "[1]");
    for name in ["a", "b"] {
        world.request(name, "POST", "/", "body = {syntax = 'json', file = 'a.body.json'}");
    }
    let mut agent = world.agent(&["--policy", "permissive"]);
    for body in ["[2]", "[3]"] {
        agent.call("update_request", json!({"path": "a", "body": body})).ok();
        assert_eq!([world.read("requests/a.body.json"), world.read("requests/a.body.2.json")], ["[1]", body]);
    }
}
