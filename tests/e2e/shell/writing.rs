//! `import`, `spec` and `mock` write and fetch through the gate.

use std::fs;

use crate::support::{Api, Mode, World, assert_has};

#[test]
fn an_import_asks_and_its_host_stays_new() {
    let world = World::guarded(Mode::Daemon);
    let elsewhere = Api::start();
    fs::write(world.path().join("call.txt"), format!("curl {}/collect", elsewhere.url)).unwrap();
    world.shell(&["import", "call.txt", "--headless"]).is(1, &["Refused (workspace-write)"]);
    let imported = world.shell_approved(&["import", "call.txt", "--json"]).is(0, &[]);
    assert_has(imported.stdout, &["get-collect"]);
    world.shell(&["send", &format!("{}/collect", elsewhere.url), "--headless"]).is(1, &["new-host"]);
    assert_eq!(elsewhere.lines(), [""; 0]);
}

#[test]
fn a_download_is_a_send() {
    let world = World::guarded(Mode::Headless);
    let elsewhere = Api::start();
    let url = format!("{}/spec.yaml", elsewhere.url);
    world.shell(&["import", &url]).is(1, &["Refused (new-host)"]);
    world.shell(&["spec", "lint", &url]).is(1, &["Refused (new-host)"]);
    assert_eq!(elsewhere.lines(), [""; 0]);

    let known = reqwest::Url::parse_with_params(&format!("{}/say", world.api.url), [("text", world.pets())]).unwrap();
    world.shell(&["spec", "lint", known.as_str()]).is(0, &[]);
    assert_eq!(world.api.last().header("authorization"), None);
}

#[test]
fn applying_a_spec_asks_and_comparing_does_not() {
    let world = World::guarded(Mode::Daemon);
    world.write("specs/pets.yaml", world.pets());
    world.write("requests/pets/_folder.toml", "spec = 'specs/pets.yaml'");
    let files = || fs::read_dir(world.workspace().join("requests/pets")).unwrap().count();
    world.shell(&["spec", "check", "pets"]).is(1, &["/pets"]);
    world.shell(&["spec", "apply", "pets", "--headless"]).is(1, &["Refused (workspace-write)"]);
    assert_eq!(files(), 1);
    world.shell_approved(&["spec", "apply", "pets"]).is(0, &[]);
    assert!(files() > 1);
}

#[test]
fn clearing_history_asks() {
    let world = World::guarded(Mode::Daemon);
    world.run(&["send", "ping"]).is(0, &[]);
    assert_eq!(world.shell_approved(&["history", "clear", "--json"]).is(0, &[]).json()["deleted"], 1);
}

#[test]
fn an_agent_serves_and_stops_a_mock_of_its_own() {
    let mut world = World::guarded(Mode::Daemon);
    world.write("mocks/shop.toml", "[[routes]]\nmethod = 'POST'\npath = '/orders'\nresponses = [{body = 'mocked'}]");
    world.set(super::MARK.0, super::MARK.1);
    let mut mock = world.mock("shop");
    world.shell(&["send", "order", "--var", &format!("base={}", mock.url)]).is(0, &["mocked"]);
    assert_eq!(mock.event()["path"], "/orders");
    assert_has(world.status(), &["agent:claude-code"]);
    world.shell(&["mock", "stop", "shop"]).is(0, &["Stopped 1 mock"]);
    assert!(mock.child.wait().unwrap().success());
}
