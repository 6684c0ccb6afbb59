//! `import --base-url` and `--auth` for a spec, and what holds without them.

use serde_json::json;

use super::forge;
use crate::support::leaks::{PROD_TOKEN, TOKEN};
use crate::support::{Api, Mode, World, assert_has};

/// Sends a request of the imported folder, and returns its path and one of its headers as they arrived.
fn arrived(world: &World, request: &str, header: &str) -> (String, Option<String>) {
    world.in_forge(&["send", &format!("forge/{request}")]);
    let received = world.api.last();
    (received.path.clone(), received.header(header))
}

#[test]
fn the_chosen_scheme_is_the_only_one_and_holds_when_the_spec_changes() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        world.set("ECHOLOT_SECRET_FORGE_HEADER_TOKEN", TOKEN);
        let signed = Some(format!("token {TOKEN}"));
        let shown = ["echolot secret set forge-header-token", "`--auth Admin`", "GET /admin", "Next: echolot setup"];
        world.import_forge(&forge(), &["--base-url", &world.api.url, "--auth", "HeaderToken"]).is(0, &shown);
        assert_eq!(world.forge_secrets(), ["forge-header-token"]);
        assert_eq!(arrived(&world, "user", "authorization"), ("/api/v1/user".into(), signed.clone()));
        assert_eq!(arrived(&world, "admin", "authorization"), ("/api/v1/admin".into(), signed.clone()));
        assert_eq!(arrived(&world, "version", "authorization"), ("/api/v1/version".into(), None));
        world.in_forge(&["spec", "check", "forge"]).is(0, &["in step"]);

        let mut changed = forge();
        changed["paths"]["/teams"] = json!({"get": {"operationId": "teams", "responses": {}}});
        world.write("../forge.echolot/specs/forge.json", changed.to_string());
        world.in_forge(&["spec", "apply", "forge"]).is(0, &["1 difference"]);
        assert_eq!(world.forge_secrets(), ["forge-header-token"]);
        // A value that brings its prefix does not get a second one.
        world.set("ECHOLOT_SECRET_FORGE_HEADER_TOKEN", format!("token {TOKEN}"));
        assert_eq!(arrived(&world, "teams", "authorization"), ("/api/v1/teams".into(), signed));

        world.write("../forge.echolot/specs/forge.json", changed.to_string().replace("HeaderToken", "Renamed"));
        world.in_forge(&["spec", "apply", "forge"]).is(1, &["`HeaderToken`", "--auth NAME", "Renamed"]);
        world.in_forge(&["spec", "apply", "forge", "--auth", "Renamed"]).is(0, &[]);
        let shown = ["the variable forge-in-query", "no longer need", "forge-renamed"];
        world.in_forge(&["spec", "apply", "forge", "--auth", "InQuery"]).is(0, &shown);
        world.set("ECHOLOT_SECRET_FORGE_IN_QUERY", "in-query-7");
        assert_eq!(arrived(&world, "user", "authorization"), ("/api/v1/user?token=in-query-7".into(), None));
        world.in_forge(&["spec", "check", "forge"]).is(0, &["in step"]);
    }
}

#[test]
fn each_operation_takes_the_first_chosen_scheme_that_it_accepts() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_SECRET_FORGE_HEADER_TOKEN", TOKEN);
    world.set("ECHOLOT_SECRET_FORGE_ADMIN", PROD_TOKEN);
    let options = ["--base-url", &world.api.url, "--auth", "headertoken:Key", "--auth", "Admin"];
    world.import_forge(&forge(), &options).is(0, &[]);
    assert_eq!(arrived(&world, "user", "authorization").1, Some(format!("Key {TOKEN}")));
    assert_eq!(arrived(&world, "admin", "x-admin-key").1.as_deref(), Some(PROD_TOKEN));
    assert_eq!(world.api.last().header("authorization"), None);
}

#[test]
fn without_a_terminal_a_token_is_taken_and_the_report_names_the_options() {
    let world = World::new(Mode::Headless);
    let shown =
        ["Auth is HeaderToken", "--auth NAME", "Login: a user", "InQuery: a key", "--base-url URL", ":4010/api/v1"];
    world.import_forge(&forge(), &[]).is(0, &shown);
    assert_eq!(world.forge_secrets(), ["forge-admin", "forge-header-token"]);
    let report = world.run(&["import", "forge.json", "-w", "other", "--json"]).json();
    assert_eq!(report["baseUrl"], "http://127.0.0.1:4010/api/v1");
    let chosen: Vec<_> = report["auth"].as_array().unwrap().iter().map(|option| &option["chosen"]).collect();
    assert_eq!(chosen, [false, false, true, true]);
}

#[test]
fn a_plain_type_serves_a_spec_that_declares_none_or_the_wrong_one() {
    let mut silent = forge();
    silent["security"].take();
    silent["components"].take();
    silent["paths"]["/admin"].take();
    for spec in [silent, forge()] {
        for (auth, header, expected) in [
            ("bearer", "authorization", Some(format!("Bearer {TOKEN}"))),
            ("bearer:SSWS", "authorization", Some(format!("SSWS {TOKEN}"))),
            ("header:X-Key", "x-key", Some(TOKEN.to_owned())),
            ("none", "authorization", None),
        ] {
            let mut world = World::new(Mode::Headless);
            world.set("ECHOLOT_SECRET_FORGE_TOKEN", TOKEN);
            world.set("ECHOLOT_SECRET_FORGE_KEY", TOKEN);
            world.import_forge(&spec, &["--base-url", &world.api.url, "--auth", auth]).is(0, &[]);
            assert_eq!(world.forge_secrets().len(), usize::from(expected.is_some()), "{auth}");
            assert_eq!(arrived(&world, "user", header).1, expected);
            assert_eq!(arrived(&world, "version", header).1, None);
            world.in_forge(&["spec", "check", "forge"]).is(0, &["in step"]);
        }
    }
}

#[test]
fn a_base_url_replaces_the_servers_and_no_chosen_credential_goes_to_another_host() {
    let vendor = Api::start();
    let uploads = Api::start();
    let mut spec = forge();
    spec["servers"] = json!([{"url": format!("{}/api/v1", vendor.url), "description": "Cloud"}]);
    spec["paths"]["/admin"]["servers"] = json!([{"url": format!("{}/manage", vendor.url)}]);
    spec["paths"]["/files"] = json!({"servers": [{"url": uploads.url}], "get": {"operationId": "files"}});
    for (path, expected) in [("/", "/api/v1/user"), ("/api/v1/", "/api/v1/user"), ("/v2", "/v2/user"), ("/.", "/user")]
    {
        let mut world = World::new(Mode::Headless);
        world.set("ECHOLOT_SECRET_FORGE_TOKEN", TOKEN);
        let options = ["--base-url", &format!("{}{path}", world.api.url), "--auth", "bearer"];
        world.import_forge(&spec, &options).is(0, &["another host", "GET /files"]);
        assert_eq!(arrived(&world, "user", "host").0, expected);
        assert_eq!(arrived(&world, "admin", "host").0, "/manage/admin");
        world.in_forge(&["send", "forge/files"]);
        assert_eq!(uploads.last().header("authorization"), None);
        world.in_forge(&["send", "forge/user", "--env", "cloud"]).is(64, &[]);
    }
    assert!(vendor.received().is_empty());
}

#[test]
fn relative_addresses_follow_the_url_of_the_spec_or_the_base_url() {
    let world = World::new(Mode::Headless);
    let spec = json!({
        "openapi": "3.1.0", "info": {"title": "Forge", "version": "1"}, "security": [{"app": []}],
        "components": {"securitySchemes": {"app": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}}}},
        "paths": {"/user": {"get": {"operationId": "user"}}},
    });
    world.write(
        "mocks/host.toml",
        format!("[[routes]]\npath = '/docs/api.json'\n[[routes.responses]]\nbody = '{spec}'"),
    );
    let host = world.mock("host");
    let url = format!("{}/docs/api.json", host.url);
    world.run(&["import", &url, "-w", "own"]).is(0, &[&format!("Requests go to {}.", host.url)]);
    world.run(&["import", &url, "-w", "moved", "--base-url", &world.api.url]).is(0, &[]);
    assert_has(world.read("../moved/requests/forge/_folder.toml"), &[&format!("{}/token", world.api.url)]);
    world.run(&["spec", "check", "forge", "-w", "moved"]).is(0, &["in step"]);
}

#[test]
fn a_wrong_option_is_named_without_its_value_and_writes_nothing() {
    let world = World::new(Mode::Headless);
    let with_password = "http://me:hunter2@127.0.0.1";
    let with_token = format!("bearer:{TOKEN}");
    for (options, shown) in [
        (&["--auth", TOKEN][..], "It has Login, InQuery, HeaderToken, Admin. The types are bearer"),
        (&["--auth", "api-key"], "header:NAME"),
        (&["--auth", &with_token], "not the token itself"),
        (&["--auth", "Login:Word"], "goes into Authorization"),
        (&["--auth", "none", "--auth", "Admin"], "stands alone"),
        (&["--base-url", "localhost:3000"], "with its scheme"),
        (&["--base-url", "http://127.0.0.1/{{x}}"], "with its scheme"),
        (&["--base-url", with_password], "--auth basic"),
        (&["--base-url", "http://127.0.0.1/?key=1"], "query:NAME"),
    ] {
        world.import_forge(&forge(), options).is(64, &[shown]);
        assert!(!world.path().join("forge.echolot").exists());
    }
}
