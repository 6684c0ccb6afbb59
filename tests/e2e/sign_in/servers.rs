//! Signing in to an MCP server, using the sign-in, and signing out.

use super::pending::{PendingSignIn, SIGN_IN};
use super::provider::{KNOWN_CLIENT, Provider};
use crate::support::{Mode, World, assert_has};

const CHECK: [&str; 4] = ["mcp", "check", "--server", "shop"];

#[test]
fn a_check_names_the_command_and_that_command_works() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let provider = Provider::start(&world, &[]);
        world.run(&CHECK).is(1, &["Sign in required", "echolot mcp sign-in shop", "openid-configuration: found"]);
        world.call_shop("whoami", &["--json"]).is(1, &[r#""code":"sign-in-required""#]);
        assert!(!provider.state().lines.contains(&"POST /register".to_owned()));

        let signed_in = world.sign_in(&[&SIGN_IN[..], &["-v"]].concat());
        assert!(signed_in.stdout.starts_with("ECHOLOT_SECRET_SIGN_IN_SHOP='") && signed_in.stdout.lines().count() == 1);
        assert_has(
            signed_in.stderr,
            &["oauth-protected-resource/mcp: found", "/register: HTTP 200", "/token: HTTP 200"],
        );
        let asked = provider.state().authorizations[0].clone();
        assert_eq!((&*asked["scope"], &asked["resource"]), ("read", &format!("{}/mcp", provider.url)));

        world.run(&[&CHECK[..], &["-v"]].concat()).is(0, &["whoami: you are [REDACTED]"]);
        world.call_shop("whoami", &["-v"]).is(0, &["you are issued-"]);
        world.run(&SIGN_IN).is(0, &["Already signed in", "--force"]);
        assert_eq!(provider.state().authorizations.len(), 1);
    }
}

#[test]
fn the_daemon_holds_a_printed_sign_in_until_sign_out_and_the_line_works_without_it() {
    let mut world = World::new(Mode::Daemon);
    let _provider = Provider::start(&world, &[]);
    let printed = world.sign_in(&[&SIGN_IN[..], &["--print"]].concat()).is(0, &["The daemon keeps"]);
    world.run(&CHECK).is(0, &[]);
    world.run(&[&CHECK[..], &["--headless"]].concat()).is(1, &["Sign in required"]);
    let held = || world.run(&["daemon", "status", "--json"]).json()["connections"].as_array().unwrap().len();
    assert_eq!(held(), 1);
    world.run(&["mcp", "sign-out", "shop"]).is(0, &["Signed out of shop."]);
    assert_eq!(held(), 0);
    world.run(&CHECK).is(1, &["Sign in required"]);
    world.run(&["mcp", "sign-out", "shop"]).is(0, &["No sign-in"]);

    world.export(&printed);
    world.run(&[&CHECK[..], &["--headless"]].concat()).is(0, &[]);
    world.run(&["mcp", "sign-out", "shop"]).is(0, &["ECHOLOT_SECRET_SIGN_IN_SHOP still holds one"]);
    let cut_short = world.variables["ECHOLOT_SECRET_SIGN_IN_SHOP"][..200].to_owned();
    world.set("ECHOLOT_SECRET_SIGN_IN_SHOP", cut_short);
    world.run(&CHECK).is(1, &["ECHOLOT_SECRET_SIGN_IN_SHOP is damaged or cut short"]);
}

#[test]
fn an_edited_file_sends_no_token_elsewhere() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let provider = Provider::start(&world, &[]);
        world.sign_in(&SIGN_IN);
        provider.save(&world, "headers = [{name = \"Host\", value = \"other.example\"}]");
        world.run(&CHECK).is(1, &["HTTP 401"]);
        world.write("mcp-servers/shop.toml", format!("url = \"{}/mcp\"", world.api.url));
        world.run(&CHECK).is(1, &[]);
        let received = world.api.received();
        assert!(!received.is_empty() && received.iter().all(|request| request.header("authorization").is_none()));
    }
}

#[test]
fn a_403_widens_the_next_sign_in() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let provider = Provider::start(&world, &[]);
        world.sign_in(&SIGN_IN);
        world.call_shop("write", &[]).is(1, &["Sign in required", "has granted: write", "echolot mcp sign-in shop"]);
        world.call_shop("whoami", &[]).is(0, &[]);
        world.sign_in(&SIGN_IN).is(0, &["with read write"]);
        world.call_shop("write", &[]).is(0, &[]);
        world.run(&SIGN_IN).is(0, &["Already signed in"]);
        assert_eq!(provider.state().served, ["whoami", "write"]);
    }
}

#[test]
fn a_server_that_asks_only_on_a_call_can_be_signed_in_to() {
    let mut world = World::new(Mode::Headless);
    let provider = Provider::start(&world, &["greets-anonymously", "bare-challenge"]);
    world.run(&CHECK).is(1, &["Tools: Sign in required"]);
    provider.state().quirks = vec!["lists-anonymously"];
    world.run(&CHECK).is(0, &[]);
    world.sign_in(&SIGN_IN);
    world.call_shop("whoami", &[]).is(0, &["you are issued-"]);
}

#[test]
fn a_configured_client_comes_back_to_localhost_and_its_own_port() {
    let mut world = World::new(Mode::Daemon);
    let provider = Provider::start(&world, &[]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let redirect = format!("http://localhost:{}", taken.local_addr().unwrap().port());
    let client = format!("client-id = '{KNOWN_CLIENT}'\nclient-secret = '{{{{token}}}}'\nredirect-uri = '{redirect}'");
    provider.save(&world, &format!("[oauth]\n{client}\nscope = ['read', 'more']"));
    world.run(&SIGN_IN).is(1, &["listen for the redirect", "End whatever uses that port"]);
    drop(taken);
    world.sign_in(&SIGN_IN);
    let asked = provider.state().authorizations[0].clone();
    assert_eq!((&asked["redirect_uri"], &*asked["scope"]), (&redirect, "read more"));
    assert!(provider.state().grants[0].contains_key("basic"));
    assert!(!provider.state().lines.contains(&"POST /register".to_owned()));
}

#[test]
fn a_configured_client_does_not_follow_the_server_to_another_issuer() {
    let mut world = World::new(Mode::Daemon);
    let provider = Provider::start(&world, &[]);
    let other = Provider::unsaved(&world, &[]);
    provider.save(&world, &format!("[oauth]\nclient-id = '{KNOWN_CLIENT}'\nclient-secret = '{{{{token}}}}'"));
    world.sign_in(&SIGN_IN);
    provider.state().issuer = Some(format!("{}/tenant", other.url));
    world.run(&[&SIGN_IN[..], &["--force"]].concat()).is(1, &["now names the authorization server", "sign out first"]);
    assert!(other.state().lines.iter().all(|line| line.contains("/.well-known/")));
}

#[test]
fn a_second_sign_in_on_another_port_does_not_meet_the_first_registration() {
    let mut world = World::new(Mode::Daemon);
    let provider = Provider::start(&world, &[]);
    world.sign_in(&SIGN_IN);
    let first = url::Url::parse(&provider.state().authorizations[0]["redirect_uri"]).unwrap();
    let _taken = std::net::TcpListener::bind(("127.0.0.1", first.port().unwrap()));
    let signed_in = PendingSignIn::start(&world, &[&SIGN_IN[..], &["--force", "--json"]].concat())
        .consent(&world)
        .is(0, &[])
        .json();
    assert_eq!((&signed_in["keptIn"], &signed_in["already"]), (&"daemon".into(), &false.into()));
    assert_ne!(provider.state().authorizations[1]["redirect_uri"], first.as_str());
}

#[test]
fn what_cannot_be_signed_in_to_says_why() {
    let world = World::new(Mode::Headless);
    let provider = Provider::start(&world, &["open", "no-oauth"]);
    world.run(&SIGN_IN).is(1, &["does not ask for OAuth", "oauth-protected-resource/mcp: HTTP 404"]);
    provider.state().quirks = vec!["no-oauth", "bare-challenge"];
    world.run(&SIGN_IN).is(1, &["wants credentials, but has no OAuth metadata"]);
    provider.save(&world, "headers = [{name = \"Authorization\", value = \"Bearer {{token}}\"}]");
    world.run(&SIGN_IN).is(1, &["header of its own"]);
    world.run(&["mcp", "add", "local", "--", "true"]).is(0, &[]);
    world.run(&["mcp", "sign-in", "local"]).is(1, &["is a local server"]);
    for command in ["sign-in", "sign-out"] {
        world.run(&["mcp", command, "shpo"]).is(1, &["Did you mean `shop`"]);
        world.run(&["mcp", command, "shop", "--env", "nope"]).is(64, &["no environment"]);
    }
}
