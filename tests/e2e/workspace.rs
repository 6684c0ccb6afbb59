//! Files as people save them, break them and change them.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Mode, World, assert_has};

#[test]
fn init_makes_a_valid_workspace_and_overwrites_nothing() {
    let world = World::new(Mode::Headless);
    world.run(&["init", "apis/Café \"1\".echolot"]).is(0, &["Made the workspace Café \"1\""]);
    world.run(&["validate", "apis", "--strict"]).is(0, &["0 requests", "no problems"]);
    world.run(&["run", "apis"]).is(1, &["no requests"]);
    let before = world.read("workspace.toml");
    world.run(&["init", "Shop.echolot"]).is(1, &["exists already"]);
    assert_eq!(world.read("workspace.toml"), before);
    world.run(&["init"]).is(0, &[]);
    world.run(&["validate"]).is(64, &["several workspaces", "Shop.echolot"]);
}

#[test]
fn a_broken_file_is_one_diagnostic_and_the_rest_works() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.write("requests/broken.req.toml", "name = \"Broken\"\n\nurl = “http://a”\n");
        world.write("requests/newer.req.toml", "echolot = 2\nshape = \"unheard of\"");
        world.write("environments/test.toml", "name = \"a\"\nname = \"b\"");
        world.write("requests/spoilt/_folder.toml", "[auth]\ntype = \"bearer\"");
        world.request("spoilt/inside", "GET", "/", "");
        let report = world
            .run(&["validate", "--json"])
            .is(1, &["typographic quotes", "newer version", "`token` is missing"])
            .json();
        let places: Vec<_> = report["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .map(|diagnostic| format!("{}:{}", diagnostic["file"].as_str().unwrap(), diagnostic["line"]))
            .collect();
        assert_eq!(
            places,
            [
                "environments/test.toml:2",
                "requests/broken.req.toml:3",
                "requests/newer.req.toml:1",
                "requests/spoilt/_folder.toml:1"
            ]
        );

        let mut agent = world.agent(&["--env", "dev"]);
        assert_has(agent.call("list_requests", json!({})).ok(), &["broken.req.toml:3", r#""path":"ping""#]);
        agent.send(json!({"path": "broken"})).fails(&["broken.req.toml:3"]);
        agent.send(json!({"path": "spoilt/inside"})).fails(&["spoilt/_folder.toml:1"]);
        agent.send(json!({"path": "ping"})).ok();
        assert_eq!(world.api.lines(), ["GET /ping"]);
    }
}

#[test]
fn validate_warns_of_what_is_probably_not_meant() {
    let world = World::new(Mode::Headless);
    world.request(
        "typo",
        "GET",
        "/{{bsae}}",
        "[[header]]\nname = \"a\"\n[auth]\ntype = \"bearer\"\ntoken = \"typed-into-the-file\"",
    );
    world.write("requests/forgot.toml", "url = \"http://a\"");
    let warnings = [
        "typo.req.toml:3: warning: Unknown key `header`",
        "Did you mean `headers`?",
        "Did you mean `base`?",
        "A credential is written",
        "forgot.req.toml",
    ];
    assert!(!world.run(&["validate"]).is(0, &warnings).stdout.contains("typed-into"));
    world.run(&["validate", "--strict"]).is(1, &[]);
    world.request(
        "typo",
        "GET",
        "/{{$uid}}",
        "assertions = [{target = \"json\", path = \"$.a[\", check = \"exists\"}]",
    );
    world
        .run(&["validate"])
        .is(1, &["typo.req.toml:2: error", "Did you mean `$uuid`?", "typo.req.toml:3: error", "not a JSONPath"]);
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let world = World::new(Mode::Headless);
    let text = "method = \"post\"\r\nurl = \" {{ base }}/é \"\r\n[[headers]]\r\nname = \"X-N\"\r\nvalue = 1.10\r\n\
        [[headers]]\r\nname = \"X-Off\"\r\nenabled = false\r\n[body]\r\nfile = \".\\\\b.json\"\r\n[[assertions]]\r\ntarget = \"Status\"\r\ncheck = \"at_least\"\r\nexpected = 200";
    world.write("requests/My Folder/b.json", "\u{feff}{}");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16] {
        world.write("requests/My Folder/Größe.req.toml", bytes);
        world.run(&["send", "My Folder/Größe"]).is(0, &["✓ status at-least 200"]);
        let sent = world.api.last();
        assert_eq!((&*sent.method, &*sent.path, &*sent.body), ("POST", "/%C3%A9", "{}"));
        assert_eq!((sent.header("x-n").unwrap(), sent.header("x-off")), ("1.10".into(), None));
    }
    world.write("requests/latin.req.toml", b"url = \"http://a\"\nname = \"Gr\xf6\xdfe\"");
    world.run(&["send", "latin"]).is(1, &["line 2 is not UTF-8"]);
}

#[test]
fn edits_on_disk_show_at_once() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        let mut agent = world.agent(&["--env", "dev"]);
        for round in 0..10 {
            world.request("ping", "GET", &format!("/{round}/{{{{v}}}}"), "");
            world.write("environments/dev.toml", format!("variables = [{{name = \"v\", value = {round}}}]"));
            world.request(&format!("new/{round}"), "GET", "/", "");
            agent.send(json!({"path": "ping"})).ok();
            assert_eq!(world.api.last().path, format!("/{round}/{round}"));
            assert_eq!(agent.call("list_requests", json!({"folder": "new"})).ok()["total"], round + 1);
        }
        std::fs::remove_dir_all(world.workspace()).unwrap();
        agent.send(json!({"path": "ping"})).fails(&["is gone"]);
    }
}

#[test]
fn nothing_outside_the_workspace_is_read() {
    let world = World::new(Mode::Headless);
    let outside = world.path().join("outside");
    std::fs::create_dir(&outside).unwrap();
    std::fs::write(outside.join("private.req.toml"), "url = \"{{base}}/private-text\"").unwrap();
    let requests = world.workspace().join("requests");
    symlink(&outside, requests.join("linked")).unwrap();
    symlink(outside.join("private.req.toml"), requests.join("link.req.toml")).unwrap();
    symlink(&requests, requests.join("circle")).unwrap();
    world.request("climbs", "GET", "/", "body = {file = \"../../outside/private.req.toml\"}");
    world.request("absolute", "GET", "/", &format!("body = {{file = \"{}/private.req.toml\"}}", outside.display()));

    let mut agent = world.agent(&["--policy", "permissive"]);
    for path in ["../../outside/private", "linked/private", "link", "climbs", "absolute"] {
        for tool in ["get_request", "send_request"] {
            let result = agent.call(tool, json!({"path": path}));
            assert!(result.is_error && !result.json.to_string().contains("private-text"), "{result:?}");
        }
    }
    assert!(!agent.call("list_requests", json!({})).ok().to_string().contains("private-text"));
    for folder in ["..", "a/../..", "linked", "linked/new"] {
        agent.call("create_request", json!({"folder": folder, "name": "x", "url": "{{base}}"})).fails(&["workspace"]);
    }
    agent.call("update_request", json!({"path": "link", "url": "{{base}}"})).fails(&["outside the workspace"]);
    assert_eq!(std::fs::read_dir(outside).unwrap().count(), 1);
    assert!(world.api.received().is_empty());
}
