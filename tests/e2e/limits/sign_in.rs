//! The limits on the issuers and scopes of a sign-in.

use serde_json::json;

use super::numbered;
use crate::support::{Mode, World};

/// Saves the server `shop`, whose challenge has `more` and whose metadata names `issuers` and `scopes`.
fn protect(world: &World, issuers: &[String], scopes: &[&str], more: &str) {
    let api = &world.api.url;
    let with =
        |path, name, value: String| reqwest::Url::parse_with_params(&format!("{api}{path}"), [(name, value)]).unwrap();
    let metadata = json!({"resource": api, "authorization_servers": issuers, "scopes_supported": scopes});
    let metadata = with("/say", "text", metadata.to_string());
    let url = with("/challenge", "with", format!("Bearer resource_metadata=\"{metadata}\"{more}"));
    world.write("mcp-servers/shop.toml", format!("url = '{url}'"));
}

#[test]
fn five_authorization_servers_are_tried() {
    let world = World::new(Mode::Headless);
    protect(&world, &[1, 2, 3, 4, 5, 6].map(|at| format!("{}/issuer-{at}", world.api.url)), &[], "");
    world.run(&["mcp", "sign-in", "shop"]).is(1, &[]);
    let was_tried = |issuer| world.api.lines().iter().any(|line| line.contains(".well-known") && line.contains(issuer));
    assert_eq!(["issuer-5", "issuer-6"].map(was_tried), [true, false]);
}

#[test]
fn two_hundred_scopes_are_asked_for() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_BROWSER", "true");
    world.write("mocks/it.toml", "");
    let mock = world.mock("it");
    let issuer = &mock.url;
    let metadata = json!({
        "issuer": issuer, "authorization_endpoint": format!("{issuer}/authorize"), "token_endpoint": format!("{issuer}/token"),
        "registration_endpoint": format!("{issuer}/register"), "code_challenge_methods_supported": ["S256"],
    });
    let route =
        |path, body| format!("[[routes]]\nmethod = 'any'\npath = '{path}'\nresponses = [{{body = '{body}'}}]\n");
    let client = json!({"client_id": "any"});
    world.write(
        "mocks/it.toml",
        route("/.well-known/oauth-authorization-server", metadata) + &route("/register", client),
    );
    let scopes = numbered(201, " ", |at| format!("read-{at}"));
    for (supported, challenge) in
        [(vec![], format!(", scope=\"{scopes}\"")), (scopes.split(' ').collect(), String::new())]
    {
        protect(&world, std::slice::from_ref(issuer), &supported, &challenge);
        let mut terminal = world.terminal(&["mcp", "sign-in", "shop", "--print"]);
        terminal.expect("/authorize?");
        assert_eq!(terminal.expect("\n").matches("read-").count(), 200);
    }
}
