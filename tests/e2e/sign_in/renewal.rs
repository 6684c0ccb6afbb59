//! Renewing an access token that has expired or was refused.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::pending::{SIGN_IN, output_with_secrets};
use super::provider::Provider;
use crate::support::{Mode, World};

#[test]
fn five_calls_from_two_processes_on_an_expired_single_use_token_make_one_refresh() {
    for mode in Mode::BOTH {
        let mut world = World::new(mode);
        let provider = Provider::start(&world, &["short-lived"]);
        world.write("requests/who.mcp.toml", "server = 'shop'\ntool = 'whoami'");
        let printed = world.sign_in(&SIGN_IN);
        // With a daemon, the first agent has the sign-in from its memory, and the other from the variable.
        let mut first = world.agent(&[]);
        world.export(&printed);
        let mut second = world.agent(&["--headless"]);
        // The token lives for a second.
        std::thread::sleep(Duration::from_secs(1));

        let begin = |agent: &mut crate::support::Agent| agent.begin_call("send_request", json!({"path": "who"}));
        let firsts = [(); 3].map(|()| begin(&mut first));
        let seconds = [(); 2].map(|()| begin(&mut second));
        let results = firsts.map(|id| first.end_call(id)).into_iter().chain(seconds.map(|id| second.end_call(id)));
        for result in results {
            assert_eq!(result.ok()["body"]["content"][0]["text"], "you are [REDACTED]");
        }
        assert_eq!((provider.count("refresh_token"), provider.state().served.len()), (1, 5));
    }
}

#[test]
fn a_refused_token_is_renewed_once_for_all_who_hold_the_same_line() {
    let mut world = World::new(Mode::Headless);
    let provider = Provider::start(&world, &[]);
    world.sign_in(&SIGN_IN);
    for round in 1..=2 {
        provider.revoke_access_tokens();
        let start = || {
            let mut command = world.command(&["mcp", "call", "shop", "--tool", "whoami", "-v"]);
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        };
        for child in [start(), start(), start()] {
            output_with_secrets(child).is(0, &[]);
        }
        assert_eq!((provider.count("refresh_token"), provider.state().served.len()), (round, 3 * round));
    }
    assert_eq!(provider.state().grants[1]["resource"], format!("{}/mcp", provider.url));
}

#[test]
fn an_answer_without_a_refresh_token_or_a_lifetime_is_enough() {
    let mut world = World::new(Mode::Daemon);
    let provider = Provider::start(&world, &["keeps-refresh-token"]);
    world.sign_in(&SIGN_IN);
    for round in 1..=2 {
        provider.revoke_access_tokens();
        world.call_shop("whoami", &[]).is(0, &[]);
        world.call_shop("whoami", &[]).is(0, &[]);
        assert_eq!(provider.count("refresh_token"), round);
    }
}

#[test]
fn an_outage_costs_nothing_and_a_dead_refresh_token_is_presented_once() {
    let mut world = World::new(Mode::Daemon);
    let provider = Provider::start(&world, &[]);
    world.sign_in(&SIGN_IN);
    provider.revoke_access_tokens();
    provider.state().quirks = vec!["down"];
    world.call_shop("whoami", &[]).is(1, &["HTTP 502", "Try again later"]);
    provider.state().quirks.clear();
    world.call_shop("whoami", &[]).is(0, &[]);

    provider.revoke_access_tokens();
    provider.state().refresh_tokens.clear();
    let before = provider.count("refresh_token");
    for _ in 0..2 {
        world.call_shop("whoami", &[]).is(1, &["Sign in required", "echolot mcp sign-in shop"]);
    }
    assert_eq!(provider.count("refresh_token"), before + 1);
    world.sign_in(&SIGN_IN);
    world.call_shop("whoami", &[]).is(0, &[]);
}

#[test]
fn a_server_that_refuses_every_token_causes_no_loop() {
    let mut world = World::new(Mode::Headless);
    let provider = Provider::start(&world, &["refuses-all"]);
    world.sign_in(&SIGN_IN);
    world.call_shop("whoami", &[]).is(1, &["does not accept the sign-in", "not with [REDACTED]"]);
    assert_eq!(provider.count("refresh_token"), 1);
}
