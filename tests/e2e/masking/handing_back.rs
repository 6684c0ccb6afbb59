//! A placeholder becomes its value again where it came from, and nowhere else unasked.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{PERMISSIVE, hook, is_placeholder};
use crate::support::leaks::ISSUED;
use crate::support::{Api, Mode, World, assert_has};

fn put(body: impl ToString) -> Value {
    json!({"url": "{{base}}/echo", "method": "PUT", "body": body.to_string()})
}

#[test]
fn an_object_goes_back_whole_and_with_its_types() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        world.saved("hook", hook(), "");
        let mut agent = world.agent(PERMISSIVE);
        let masked = agent.body_of("hook");
        assert!(is_placeholder(&masked["secret"]) && is_placeholder(&masked["passcode"]));
        let sent = agent.send(put(&masked)).ok();
        assert_eq!(world.api.last().body, hook().to_string());
        world.run(&["history", "show", sent["handle"].as_str().unwrap()]).is(0, &[masked["secret"].as_str().unwrap()]);
    }
}

#[test]
fn a_value_goes_back_through_a_variable_into_a_form_or_a_query() {
    let world = World::new(Mode::Headless);
    world.saved("hook", hook(), "");
    world.request("form", "POST", "/echo?secret={{value}}", "body = {syntax = 'form', file = 'form.txt'}");
    world.write("requests/form.txt", "a=1&secret={{value}}");
    let mut agent = world.agent(PERMISSIVE);
    let placeholder = agent.body_of("hook")["secret"].take();
    agent.send(json!({"path": "form", "variables": [{"name": "value", "value": placeholder}]})).ok();
    let escaped = ISSUED.replace('/', "%2F").replace('+', "%2B");
    let received = world.api.last();
    assert_eq!((received.path, received.body), (format!("/echo?secret={escaped}"), format!("a=1&secret={escaped}")));
}

#[test]
fn a_signed_link_can_be_followed_also_to_its_own_host() {
    let world = World::new(Mode::Headless);
    let files = Api::start();
    world.manifest(&format!("[agents]\nallowed-hosts = ['{}']", files.url));
    let path = "/file?sig=4f7a9c21%2Bd8e35b60c1d2&page=2";
    world.saved("link", json!({"download": format!("{}{path}", files.url)}), "");
    let mut agent = world.agent(&[]);
    let link = agent.body_of("link")["download"].take();
    assert_has(&link, &["sig=[REDACTED:", "]&page=2"]);
    agent.send(json!({"url": link})).ok();
    assert_eq!(files.last().path, path);
}

#[test]
fn anywhere_else_asks_and_the_question_says_that_the_value_is_there() {
    let world = World::new(Mode::Daemon);
    let other = Api::start();
    world.write("requests/other.req.toml", format!("url = '{}'\nauth = {{type = 'none'}}", other.url));
    world.saved("hook", hook(), "");
    let mut agent = world.agent(PERMISSIVE);
    let placeholder = agent.body_of("hook")["secret"].as_str().unwrap().to_owned();
    for arguments in [
        put(json!({"comment": placeholder})),
        put(json!({"comment": format!("secret={placeholder}")})),
        json!({"url": format!("{{{{base}}}}/search?q={placeholder}")}),
        json!({"url": format!("{}/?secret={placeholder}", other.url)}),
    ] {
        let id = agent.begin_call("send_request", arguments);
        let question = world.answer(&["deny"]);
        assert_has(&question["reasons"], &[&placeholder, "not to where it stood"]);
        assert_has(&question["detail"], &[&format!("stands for a masked value from {}", world.api.url)]);
        agent.end_call(id).fails(&["denied"]);
    }
    assert_eq!((world.api.lines().len(), other.lines().len()), (1, 0));

    let id = agent.begin_call("send_request", put(json!({"comment": placeholder})));
    world.answer(&["allow"]);
    agent.end_call(id).ok();
    assert_eq!(world.api.last().body, json!({"comment": ISSUED}).to_string());
}

#[test]
fn a_redirect_takes_no_value_to_another_origin() {
    let world = World::new(Mode::Headless);
    let other = Api::start();
    world.write("requests/other.req.toml", format!("url = '{}'", other.url));
    world.saved("hook", hook(), "");
    let mut agent = world.agent(PERMISSIVE);
    let body = agent.body_of("hook").to_string();
    let url = format!("{{{{base}}}}/redirect?status=307&to={}", other.url);
    agent.send(json!({"url": url, "method": "PUT", "body": body})).fails(&["not to where it stood"]);
    assert!(other.received().is_empty());
}

#[test]
fn a_placeholder_that_cannot_become_its_value_is_refused_by_name() {
    let world = World::new(Mode::Daemon);
    world.saved("hook", hook(), "");
    let mut agent = world.agent(PERMISSIVE);
    let own = agent.body_of("hook")["secret"].as_str().unwrap().to_owned();
    let foreign = world.agent(&[]).body_of("hook")["secret"].as_str().unwrap().to_owned();
    for placeholder in [foreign.as_str(), "[REDACTED:00000000]"] {
        agent.send(put(json!({"secret": placeholder}))).fails(&[placeholder, "unknown, has expired"]);
    }
    world.run(&["send", &format!("{}/?secret={own}", world.api.url)]).is(64, &[&own]);
    for encoded in
        [BASE64_STANDARD.encode(format!("a={own}")), BASE64_STANDARD.encode("a: [REDACTED]"), "%5BREDACTED%5D".into()]
    {
        agent.send(put(json!({"secret": encoded}))).fails(&["plain or encoded"]);
    }
    agent.send(put(format!("{{{{$base64('{own}')}}}}"))).fails(&[&own, "`$base64` cannot work on"]);
    let url = format!("{{{{base}}}}/?secret={own}");
    agent.call("create_request", json!({"name": "kept", "url": url})).fails(&[&own, "sent but not saved"]);
    assert_eq!(world.api.lines().len(), 2);
}

#[test]
fn the_workspaces_own_secret_gets_no_placeholder() {
    let world = World::new(Mode::Headless);
    let sent = world.agent(&[]).send(json!({"url": "{{base}}/items?count=0"})).ok();
    assert_eq!(sent["body"]["for"], "[REDACTED]");
    assert_has(&sent["masked"], &["{{name}}"]);
}

#[test]
fn an_agents_shell_hands_a_value_back_while_the_daemon_runs() {
    let world = World::new(Mode::Daemon);
    world.saved("hook", hook(), "");
    let _connected = world.agent(&[]);
    let read = world.shell(&["send", "hook"]).is(0, &["Pass it back"]).json();
    world
        .shell(&["send", &format!("{}/echo?passcode={}", world.api.url, read["passcode"].as_str().unwrap())])
        .is(0, &[]);
    assert_eq!(world.api.last().path, "/echo?passcode=73920418");
    // Without the daemon, no later command could have the value.
    assert_eq!(world.shell(&["send", "hook", "--headless"]).json()["secret"], "[REDACTED]");
}
