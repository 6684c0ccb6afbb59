//! What no policy lets an agent write.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

#[test]
fn protection_secrets_and_network_settings_are_out_of_reach() {
    let world = World::new(Mode::Headless);
    world.manifest("[[certificates]]\nhost = 'a.test'\ntrust = ['{{authority}}']");
    world.write("environments/dev.toml", "[[variables]]\nname = 'authority'\nvalue = '{{pem}}'\n");
    world.write("environments/eu_west.toml", "name = 'Europe'\nprotected = true\n");
    let oauth = "[auth]\ntype = 'oauth2'\ngrant = 'client-credentials'\ntoken-url = '{{issuer}}'\nclient-id = 'a'\n";
    world.write("requests/signed/_folder.toml", oauth);
    world.write("requests/plain/_folder.toml", "");
    world.write("mcp-servers/signed.toml", "url = 'https://a.test'\n[oauth]\nclient-id = 'a'\n");
    world.write("data/theirs.csv", "a\n");
    world.request("upload", "POST", "/", "body = { file = '../data/later.json' }");
    std::os::unix::fs::symlink("../requests", world.workspace().join("data/link")).unwrap();
    let before = world.files();
    let mut agent = world.editor();
    let bearer = |token| json!({"type": "bearer", "token": token});
    let cases = [
        ("save_environment", json!({"name": "Production", "variables": [{"name": "a", "value": "b"}]}), "is protected"),
        ("save_environment", json!({"name": "EU West"}), "too close"),
        ("delete_environment", json!({"name": "prod"}), "is protected"),
        ("set_variable", json!({"name": "token", "remove": true}), "is a secret"),
        ("set_variable", json!({"name": "apiKey", "value": "abc"}), "literal credential"),
        ("set_variable", json!({"name": "pem", "value": "a.pem"}), "certificate"),
        ("set_variable", json!({"name": "issuer", "value": "https://a.test"}), "OAuth"),
        ("set_variable", json!({"name": "a}}", "value": "b"}), "cannot be a variable's name"),
        ("save_folder_auth", json!({"path": "plain", "auth": bearer("abc")}), "literal credential"),
        ("save_folder_auth", json!({"path": "signed", "auth": bearer("{{token}}")}), "`oauth2`"),
        ("save_folder_auth", json!({"path": "/", "auth": bearer("{{token}}")}), "top of the workspace"),
        ("save_mcp_server", json!({"name": "signed", "url": "https://b.test"}), "OAuth"),
        (
            "save_mcp_server",
            json!({"name": "a", "command": "a", "arguments": ["--token", "abc"]}),
            "literal credential",
        ),
        ("save_file", json!({"name": "../requests/a.txt", "content": "a"}), "leads elsewhere"),
        ("save_file", json!({"name": "link/a.json", "content": "a"}), "behind a link"),
        ("save_file", json!({"name": "a.js", "content": "a"}), "no data file"),
        ("save_file", json!({"name": "theirs.csv", "content": "b"}), "a person's file"),
        ("save_file", json!({"name": "later.json", "content": "{{token}}"}), "part of the request `upload`"),
        ("import", json!({"file": "../export.json"}), "inside the workspace"),
        ("import", json!({"text": {"values": [{"key": "pem", "value": "a.pem"}]}}), "certificate"),
    ];
    for (tool, arguments, expected) in cases {
        agent.call(tool, arguments).fails(&[expected]);
    }
    let mut asking = world.agent(&["--toolsets", "all"]);
    asking.call("set_variable", json!({"name": "a", "value": "b"})).fails(&["Refused (workspace-write)"]);
    assert_eq!(world.files(), before);
}

#[test]
fn variables_environments_and_data_change_only_their_own_lines() {
    let world = World::new(Mode::Headless);
    let staging =
        "\u{feff}name  = 'Staging' # ours\r\nmine = 1\r\n\r\n[[variables]]\r\nname = 'a'\r\nvalue = 'old'   # why\r\n";
    world.write("environments/staging.toml", format!("{staging}\r\n[[variables]]\r\nname = 'b'\r\nvalue = ''\r\n"));
    let manifest = world.read("workspace.toml");
    let mut agent = world.editor();
    let variables = json!([{"name": "a", "value": "new"}, {"name": "b", "remove": true}]);
    agent.call("save_environment", json!({"name": "Staging", "variables": variables})).ok();
    assert_eq!(world.read("environments/staging.toml"), staging.replace("'old'", "\"new\""));

    agent.call("set_variable", json!({"name": "key", "secret": true})).ok();
    agent.call("set_variable", json!({"name": "size", "value": 4})).ok();
    let added = r#"true}, { name = "key", secret = true }, { name = "size", value = "4" }]"#;
    assert_eq!(world.read("workspace.toml"), manifest.replace("true}]", added));

    agent.call("save_environment", json!({"name": "Live EU", "protect": true})).ok();
    agent.call("save_environment", json!({"name": "live-eu", "protect": false})).fails(&["is protected"]);
    for content in ["a\n", "b\n"] {
        agent.call("save_file", json!({"name": "found/orders.csv", "content": content})).ok();
        assert_eq!(world.read("data/found/orders.csv"), content);
    }
}

#[test]
fn an_import_leaves_out_what_is_a_persons_and_says_so() {
    let world = World::new(Mode::Headless);
    let oauth = json!({"grant_type": "client_credentials", "accessTokenUrl": "https://a.test"});
    let export = json!({
        "info": {"name": "Theirs"},
        "auth": {"type": "oauth2", "oauth2": oauth},
        "event": [{"listen": "test", "script": {"exec": "run()"}}],
        "protocolProfileBehavior": {"strictSSL": false},
        "item": [{"name": "A", "request": {"url": "https://a.test", "header": [{"key": "X-Api-Key", "value": "literal-3Fg6"}]}}],
    });
    let result = world.editor().call("import", json!({"text": export})).ok();
    assert_has(&result["notes"], &["Scripts were left out", "`oauth2` was left out", "TLS checks off was left out"]);
    assert_eq!(result["secrets_without_value"][0]["name"], "theirs-x-api-key");
    let written = format!("{:?}", world.files());
    assert!([".js", "oauth2", "verify-tls", "literal-3Fg6"].iter().all(|part| !written.contains(part)), "{written}");
}

#[test]
fn a_command_that_an_agent_saves_or_changes_waits_for_a_review() {
    let world = World::new(Mode::Headless);
    world.add_shop(&[]);
    let mut agent = world.editor();
    let checked = agent.call("check_mcp_server", json!({"name": "shop"})).ok();
    assert!(checked["ok"] == true && checked["tools"][0]["name"].is_string(), "{checked}");
    let marker = world.path().join("ran");
    for name in ["shop", "fresh"] {
        let saved =
            agent.call("save_mcp_server", json!({"name": name, "command": "touch", "arguments": [marker]})).ok();
        assert_eq!(saved["needs_review"], true);
        agent.call("check_mcp_server", json!({"name": name})).fails(&["echolot trust"]);
    }
    let listed = agent.call("list_mcp_servers", json!({})).ok();
    assert!(listed["servers"][1]["needs_review"] == true && listed["servers"][1]["command"] == "touch", "{listed}");
    assert!(!marker.exists());
}
