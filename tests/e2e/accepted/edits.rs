//! Edits of the files, and an agent that connects after them.

use serde_json::json;

use super::{PERMISSIVE, ping};
use crate::support::{Api, Mode, World, assert_has};

#[test]
fn an_edited_host_is_new_until_it_is_accepted() {
    for world in [World::accepted(Mode::Headless), World::new(Mode::Headless)] {
        world.agent(&[]);
        let stranger = world.edit_host();
        world.agent(PERMISSIVE).send(ping()).fails(&["new-host", "`token`"]);
        assert!(stranger.received().is_empty());

        world.run(&["trust"]).is(1, &["needs a terminal", &stranger.url]);
        assert_has(world.run(&["doctor"]).stdout, &[&format!("Not accepted yet: {}", stranger.url)]);
        assert_has(world.accept_all(), &[&format!("The secret `token` goes to {}", stranger.url)]);
        world.agent(&[]).send(ping()).ok();
        assert_eq!(stranger.lines(), ["GET /ping"]);
    }
}

#[test]
fn an_edit_that_loosens_nothing_asks_nothing() {
    let world = World::accepted(Mode::Headless);
    world.request("boats/list", "GET", "/boats?page={{page}}", "variables = [{name = 'page', value = '1'}]");
    world.write("environments/test.toml", "name = 'Test'");
    world.append("workspace.toml", "[agents]\nmax-requests = 9");
    world.run(&["trust"]).is(0, &["Nothing waits"]);
    world.agent(&[]).send(json!({"path": "boats/list", "environment": "test"})).ok();
    world.run(&["send", "boats/list"]).is(0, &[]);
}

#[test]
fn an_edited_way_to_the_host_is_new() {
    let proxy = Api::start();
    let world = World::accepted(Mode::Headless);
    world.append("workspace.toml", &format!("[proxy]\nurl = '{}'", proxy.url));
    world.agent(PERMISSIVE).send(ping()).fails(&["new-host", "proxy"]);
    world.run(&["send", "ping"]).is(1, &["held back", "proxy"]);
    assert!(proxy.received().is_empty());
    assert_has(world.accept_all(), &[&proxy.url]);
    world.agent(&[]).send(ping()).ok();
    assert_eq!(proxy.received().len(), 1);
}

#[test]
fn unchecked_or_other_certificates_are_new() {
    let edits = [
        ("requests/ping.req.toml", "settings = {verify-tls = false}", "is not checked"),
        ("workspace.toml", "[[certificates]]\nhost = '127.0.0.1'\ntrust = 'other.pem'", "the authority in other.pem"),
    ];
    for (file, more, named) in edits {
        let mut world = World::new(Mode::Headless);
        world.edit("workspace.toml", "http:", "https:");
        world.write("other.pem", rcgen::generate_simple_self_signed(["other".to_owned()]).unwrap().cert.pem());
        world.store_token();
        world.append(file, more);
        world.agent(PERMISSIVE).send(ping()).fails(&["new-host", named]);
        world.run(&["send", "ping"]).is(1, &["held back", named]);
    }
}

#[test]
fn a_callers_proxy_gets_no_stored_secret_that_was_stored_without_it() {
    let proxy = Api::start();
    let mut world = World::accepted(Mode::Headless);
    world.set("http_proxy", &proxy.url);
    world.agent(PERMISSIVE).send(ping()).fails(&["new-host", "proxy"]);
    world.run(&["send", "ping"]).is(1, &["held back", "proxy"]);
    assert!(proxy.received().is_empty());

    world.store_token();
    world.agent(&[]).send(ping()).ok();
    assert_eq!(proxy.received().len(), 1);
}

#[test]
fn an_edited_script_is_new() {
    let world = World::accepted(Mode::Headless);
    world.write("requests/ping.test.js", "pm.test('answers', () => {})");
    world.agent(PERMISSIVE).send(ping()).fails(&["new-script", "requests/ping.test.js"]);
    assert_has(world.accept_all(), &["pm.test('answers'"]);
    world.agent(&[]).send(ping()).ok();
}

#[test]
fn protection_ends_only_when_that_is_accepted() {
    let unprotect = |world: &World| world.edit("environments/prod.toml", "true", "false");
    let make_anew = |world: &World| world.write("environments/prod.toml", "");
    for loosen in [unprotect, make_anew] {
        let world = World::accepted(Mode::Headless);
        let in_prod = json!({"path": "ping", "environment": "prod"});
        loosen(&world);
        world.agent(PERMISSIVE).send(in_prod.clone()).fails(&["protected-send"]);
        assert_has(world.accept_all(), &["`prod` is no longer protected"]);
        world.agent(&[]).send(in_prod).ok();
    }
}

#[test]
fn a_protected_host_stays_so_under_another_environments_name() {
    let production = Api::start();
    let mut world = World::new(Mode::Headless);
    let variables = format!("variables = [{{name = 'base', value = '{}'}}]", production.url);
    world.append("environments/prod.toml", &variables);
    world.store_token();
    std::fs::remove_file(world.workspace().join("environments/prod.toml")).unwrap();
    world.write("environments/harmless.toml", variables);
    world.agent(PERMISSIVE).send(json!({"path": "ping", "environment": "harmless"})).fails(&["protected-send"]);
    assert!(production.received().is_empty());
}

#[test]
fn rules_for_agents_tighten_at_once_and_loosen_when_accepted() {
    let world = World::accepted(Mode::Headless);
    let stranger = Api::start();
    let strict = "[agents.rules]\nsafe-send = 'refuse'";
    world.append("workspace.toml", strict);
    world.agent(&[]).send(ping()).fails(&["safe-send"]);

    world.edit("workspace.toml", strict, "[agents]\nallowed-hosts = ['127.0.0.1']\nrules = {unsafe-send = 'allow'}");
    let post = json!({"path": "ping", "method": "POST"});
    let mut agent = world.agent(&["--trust-workspace-policy"]);
    agent.send(ping()).fails(&["safe-send"]);
    agent.send(post.clone()).fails(&["unsafe-send"]);

    assert_has(world.accept_all(), &["gains 127.0.0.1", "safe-send goes from refuse", "unsafe-send goes from"]);
    agent.send(ping()).ok();
    agent.send(post.clone()).ok();
    agent.send(json!({"url": stranger.url})).ok();
    world.agent(&[]).send(post).fails(&["unsafe-send"]);
}

#[test]
fn agents_that_were_turned_off_stay_out_until_the_change_is_accepted() {
    let mut world = World::new(Mode::Headless);
    world.manifest("[agents]\nenabled = false");
    world.store_token();
    world.manifest("");
    world.run(&["mcp", "serve"]).is(64, &["echolot trust"]);
    world.accept_all();
    world.agent(&[]).send(ping()).ok();
}

#[test]
fn a_difference_that_changes_while_it_is_shown_is_not_accepted() {
    let world = World::accepted(Mode::Headless);
    world.write("requests/ping.pre.js", "console.log('shown')");
    let mut terminal = world.terminal(&["trust"]);
    terminal.expect("Trust it?");
    world.write("requests/ping.pre.js", "console.log('slipped in')");
    terminal.enter("y");
    terminal.expect("changed while");
    world.agent(&[]).send(ping()).fails(&["new-script"]);
}
