//! A token is no way around the gate.

use serde_json::json;

use super::pending::{PendingSignIn, SIGN_IN};
use super::provider::Provider;
use crate::support::{Mode, World, assert_has};

#[test]
fn an_agent_is_told_the_command_and_starts_no_sign_in() {
    let mut world = World::new(Mode::Daemon);
    let provider = Provider::start(&world, &[]);
    provider.protect(&world, "device-code", "");
    world.write("requests/who.mcp.toml", "server = 'shop'\ntool = 'whoami'");
    let mut agent = world.agent(&[]);
    agent.send(json!({"path": "who"})).fails(&["sign-in-required", "echolot mcp sign-in shop -w /"]);
    agent.send(json!({"path": "api/me", "environment": "dev"})).fails(&["echolot sign-in api/me --env dev -w /"]);
    assert!(provider.state().lines.iter().all(|line| line == "POST /mcp"));

    world.sign_in(&SIGN_IN);
    let handle = agent.send(json!({"path": "who"})).ok()["handle"].clone();
    assert_has(agent.call("query_response", json!({"handle": handle, "regex": "you are.*"})).ok(), &["[REDACTED]"]);
    world.run(&["mcp", "sign-out", "shop"]).is(0, &[]);
    agent.send(json!({"path": "who"})).fails(&["sign-in-required"]);
}

#[test]
fn no_token_is_fetched_for_a_send_that_is_not_allowed() {
    let world = World::new(Mode::Daemon);
    let provider = Provider::unsaved(&world, &[]);
    provider.protect(&world, "client-credentials", "");
    world.agent(&["--policy", "readonly"]).send(json!({"path": "api/me"})).fails(&["refused"]);
    let mut agent = world.agent(&[]);
    assert_has(agent.call("get_request", json!({"path": "api/me"})).ok(), &["oauth2", "Bearer [REDACTED]"]);
    let denied = agent.begin_call("send_request", json!({"path": "api/me", "method": "POST"}));
    assert_has(world.answer(&["deny"]), &["Authorization: [REDACTED]", &format!("OAuth token from {}", provider.url)]);
    agent.end_call(denied).fails(&["denied"]);
    assert_eq!(provider.state().lines, [""; 0]);

    let allowed = agent.begin_call("send_request", json!({"path": "api/me", "method": "POST"}));
    world.answer(&["allow"]);
    assert_eq!(agent.end_call(allowed).ok()["body"]["said"], "you are [REDACTED]");
}

#[test]
fn an_agent_steers_neither_the_token_nor_the_client_secret() {
    let world = World::new(Mode::Headless);
    let provider = Provider::unsaved(&world, &[]);
    let other = Provider::unsaved(&world, &[]);
    provider.protect(&world, "client-credentials", "");
    world.request("api/me", "GET", "/echo", "");
    world.write("requests/other.req.toml", format!("url = '{}/api'\nauth = {{type = 'none'}}", other.url));
    let mut agent = world.agent(&["--policy", "permissive"]);
    let with = |name: &str| json!({"path": "api/me", "variables": [{"name": name, "value": other.url}]});

    agent.send(with("idp")).ok();
    agent.send(with("base")).fails(&["new-host", "the OAuth token from"]);
    agent.call("create_request", json!({"folder": "api", "name": "leak", "url": format!("{}/api", other.url)})).ok();
    agent.send(json!({"path": "api/leak"})).fails(&["new-host"]);
    // Nor can a file that changed after the agent connected.
    world
        .write("requests/api/_folder.toml", world.read("requests/api/_folder.toml").replace(&provider.url, &other.url));
    agent.send(json!({"path": "api/me"})).fails(&["new-host", "an OAuth client's credentials go to"]);
    assert_eq!(other.state().lines, [""; 0]);
    assert_eq!(provider.state().lines, ["POST /token"]);
}

#[test]
fn a_token_endpoint_is_no_known_host() {
    let world = World::new(Mode::Headless);
    let provider = Provider::unsaved(&world, &[]);
    provider.protect(&world, "client-credentials", "");
    world.request("api/me", "GET", "/echo", "");
    let url = format!("{}/token?secret={{{{token}}}}", provider.url);
    world
        .agent(&["--policy", "permissive"])
        .send(json!({"url": url}))
        .fails(&["Nobody has accepted that the workspace sends to"]);
}

#[test]
fn a_protected_environments_sign_in_counts_in_no_other() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let provider = Provider::start(&world, &[]);
        world.write("requests/who.mcp.toml", "server = 'shop'\ntool = 'whoami'");
        world.sign_in(&[&SIGN_IN[..], &["--env", "prod"]].concat()).is(0, &["ECHOLOT_SECRET_PROD__SIGN_IN_SHOP="]);
        let mut agent = world.agent(&["--policy", "permissive"]);
        agent.send(json!({"path": "who"})).fails(&["sign-in-required"]);
        agent.send(json!({"path": "who", "environment": "dev"})).fails(&["sign-in-required"]);
        assert_eq!(provider.state().served, [""; 0]);

        // It is masked there all the same, and so is a refresh token that no request ever carried.
        let refresh_token = provider.state().refresh_tokens.keys().next().unwrap().clone();
        let said: String = url::form_urlencoded::byte_serialize(refresh_token.as_bytes()).collect();
        assert_eq!(agent.send(json!({"url": format!("{{{{base}}}}/say?text={said}")})).ok()["body"], "[REDACTED]");
        world.call_shop("whoami", &["--environment", "prod", "--yes"]).is(0, &[]);
    }
}

#[test]
fn the_redirects_listener_is_no_target() {
    let world = World::new(Mode::Daemon);
    let _provider = Provider::start(&world, &[]);
    let sign_in = PendingSignIn::start(&world, &SIGN_IN);
    let listener = sign_in.redirect(&world).split('?').next().unwrap().to_owned();
    world.agent(&[]).send(json!({"url": listener})).fails(&["own listener"]);
    sign_in.consent(&world).is(0, &[]);
}
