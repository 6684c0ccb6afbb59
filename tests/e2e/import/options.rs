//! `--base-url` and `--auth` for sources that are no specs.

use serde_json::json;

use super::collection;
use crate::support::leaks::{PROD_TOKEN, TOKEN};
use crate::support::{Mode, World};

#[test]
fn a_collection_gets_its_host_and_its_auth() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_SECRET_OTHER_API_KEY", PROD_TOKEN);
    let mut export = collection(json!([
        {"name": "List", "request": "{{host}}/items"},
        {"name": "Open", "request": {"url": "{{host}}/open", "auth": {"type": "noauth"}}},
    ]));
    export["variable"] = json!([{"key": "host", "value": "http://127.0.0.1:1/v3"}]);
    let options = ["-w", "new", "--base-url", &world.api.url, "--auth", "header:X-Key"];
    world.import(&export, &options).is(0, &["echolot secret set other-api-key -w new", "echolot setup -w new"]);
    for (target, path, key) in [
        ("other/list", "/v3/items", Some(PROD_TOKEN)),
        ("other/open", "/v3/open", None),
        (&format!("{}/bare", world.api.url), "/bare", Some(PROD_TOKEN)),
    ] {
        world.run(&["send", target, "-w", "new"]).is(0, &[]);
        assert_eq!((&*world.api.last().path, world.api.last().header("x-key").as_deref()), (path, key));
    }
}

#[test]
fn a_curl_command_moves_to_the_base_url() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_SECRET_127_0_0_1_TOKEN", TOKEN);
    let options = ["--base-url", &format!("{}/v1", world.api.url), "--auth", "bearer", "--json"];
    let report = world.import("curl 'http://127.0.0.1/v1/items?a=1'", &options).is(0, &[]).json();
    world.run(&["send", report["paths"][0].as_str().unwrap()]).is(0, &[]);
    assert_eq!(world.api.lines(), ["GET /v1/items?a=1"]);
    assert_eq!(world.api.last().header("authorization"), Some(format!("Bearer {TOKEN}")));
}

#[test]
fn an_option_that_does_not_fit_its_source_is_refused() {
    let world = World::new(Mode::Headless);
    let base_url = ["--base-url", &world.api.url];
    let environment = json!({"name": "Test", "values": []}).to_string();
    let servers = json!({"mcpServers": {"a": {"command": "true"}}}).to_string();
    for (source, options, shown) in [
        ("curl http://127.0.0.1:1/a\ncurl http://127.0.0.1:2/a", base_url, "2 different ones"),
        ("curl '{{base}}items'", base_url, "where the host"),
        ("curl -u me:short http://127.0.0.1:1", ["--auth", "bearer"], "bring their own"),
        ("curl http://127.0.0.1:1", ["--auth", "Login"], "Only a spec"),
        (&environment, base_url, "this has none"),
        (&environment, ["--auth", "basic"], "this has none"),
        (&servers, base_url, "MCP servers"),
    ] {
        world.import(source, &[&options[..], &["-w", "new"]].concat()).is(64, &[shown]);
        assert!(!world.path().join("new").exists());
    }
}
