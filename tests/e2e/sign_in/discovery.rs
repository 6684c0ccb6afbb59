//! Finding a server's OAuth metadata, and refusing metadata that is unfit.

use serde_json::json;

use super::pending::SIGN_IN;
use super::provider::Provider;
use crate::support::{Mode, World};

#[test]
fn metadata_is_looked_for_in_order_and_its_issuer_may_differ_by_a_slash() {
    let mut world = World::new(Mode::Headless);
    let provider = Provider::start(&world, &["bare-challenge", "issuer-slash"]);
    world.run(&["mcp", "check", "--server", "shop"]).is(1, &["Sign in required", "echolot mcp sign-in shop"]);
    let looked: Vec<_> = provider.state().lines.iter().filter(|line| line.starts_with("GET")).cloned().collect();
    let order = [
        "GET /.well-known/oauth-protected-resource/mcp",
        "GET /.well-known/oauth-authorization-server/tenant",
        "GET /.well-known/openid-configuration/tenant",
        "GET /tenant/.well-known/openid-configuration",
    ];
    assert_eq!(looked, order);
    world.run(&["mcp", "check", "--url", &format!("{}/mcp", provider.url)]).is(1, &["Sign in required", "mcp add"]);
    world.sign_in(&SIGN_IN);
}

#[test]
fn unfit_metadata_ends_a_sign_in_before_the_browser_and_shows_in_a_check() {
    let world = World::new(Mode::Headless);
    let provider = Provider::start(&world, &[]);
    for (metadata, cause) in [
        (json!({"code_challenge_methods_supported": null}), "does not offer PKCE"),
        (json!({"code_challenge_methods_supported": ["plain"]}), "does not offer PKCE"),
        (json!({"issuer": format!("{}/other", provider.url)}), "another issuer"),
        (json!({"authorization_endpoint": "file:///opened"}), "does not use HTTPS"),
        (json!({"token_endpoint": 7}), "has no token_endpoint"),
    ] {
        provider.state().metadata = metadata;
        world.run(&SIGN_IN).is(1, &[cause, "openid-configuration: found"]);
        world.run(&["mcp", "check", "--server", "shop"]).is(1, &["A sign-in would fail", cause]);
    }
    provider.state().metadata = json!({"registration_endpoint": null});
    world.run(&SIGN_IN).is(1, &["does not let clients register", "`client-id`"]);
    assert!(provider.state().lines.iter().all(|line| line.contains("/.well-known/") || line == "POST /mcp"));
}
