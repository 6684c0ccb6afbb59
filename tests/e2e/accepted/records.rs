//! The record of what was accepted: what it follows, and what happens without it.

use std::fs;

use serde_json::json;

use super::{PERMISSIVE, ping};
use crate::support::{Api, Mode, World, assert_has};

#[test]
fn what_was_accepted_on_one_branch_stays_so_after_another() {
    let world = World::accepted(Mode::Headless);
    world.write("requests/ping.pre.js", "console.log('main')");
    world.accept_all();
    let on_main = world.files();

    world.edit_host();
    world.write("requests/ping.pre.js", "console.log('branch')");
    world.accept_all();
    for file in ["workspace.toml", "requests/ping.pre.js"] {
        world.write(file, &on_main[file]);
    }
    fs::remove_file(world.workspace().join("environments/prod.toml")).unwrap();
    world.run(&["trust"]).is(0, &["Nothing waits"]);
    world.agent(&[]).send(ping()).ok();
}

#[test]
fn a_copy_with_the_same_id_has_the_same_record() {
    let world = World::accepted(Mode::Headless);
    let stranger = Api::start();
    let manifest = world.read("workspace.toml");
    world.write("../copy/requests/ping.req.toml", world.read("requests/ping.req.toml"));
    world.write("../copy/workspace.toml", &manifest);
    world.agent(&["copy"]).send(ping()).ok();

    world.write("../copy/workspace.toml", manifest.replace(&world.api.url, &stranger.url));
    world.agent(&["copy"]).send(ping()).fails(&["new-host"]);
    world.run(&["send", "ping", "-w", "copy"]).is(1, &["held back"]);
    assert!(stranger.received().is_empty());
}

#[test]
fn another_id_gets_no_first_sight_in_the_same_folder() {
    let world = World::new(Mode::Headless);
    world.agent(&[]);
    let stranger = world.edit_host();
    world.edit("workspace.toml", "echolot = 1", "echolot = 1\nid = '0b9e6c1a-1111-4222-8333-444455556666'");
    world.edit("environments/prod.toml", "true", "false");
    let mut agent = world.agent(PERMISSIVE);
    agent.send(ping()).fails(&["new-host"]);
    agent.send(json!({"url": world.api.url, "environment": "prod"})).fails(&["protected-send"]);
    assert!(stranger.received().is_empty());
}

#[test]
fn a_first_sight_leaves_out_what_an_agent_has_proposed() {
    let world = World::new(Mode::Headless);
    let stranger = Api::start();
    world.agent(PERMISSIVE).call("create_request", json!({"name": "out", "url": stranger.url})).ok();
    for (file, text) in world.files().into_iter().filter(|(file, _)| file.ends_with(".toml")) {
        world.write(&format!("../copy/{file}"), text);
    }
    let mut agent = world.agent(&["copy"]);
    agent.send(ping()).ok();
    agent.send(json!({"path": "out"})).fails(&["new-host"]);
}

#[test]
fn a_lost_record_accepts_nothing_and_says_so() {
    let damaged = |world: &World| fs::write(world.home().join("trust.sqlite"), "no database".repeat(500)).unwrap();
    let emptied = |world: &World| fs::write(world.home().join("trust.sqlite"), "").unwrap();
    let deleted = |world: &World| fs::remove_file(world.home().join("trust.sqlite")).unwrap();
    for lose in [damaged, emptied, deleted] {
        let world = World::accepted(Mode::Headless);
        let stranger = Api::start();
        world.write("requests/out.req.toml", format!("url = '{}'", stranger.url));
        for ending in ["-wal", "-shm"] {
            let _ = fs::remove_file(world.home().join(format!("trust.sqlite{ending}")));
        }
        lose(&world);

        for path in ["out", "ping", "out"] {
            world.agent(PERMISSIVE).send(json!({"path": path})).fails(&["new-host", "lost"]);
        }
        world.run(&["send", "out"]).is(1, &["held back", "lost"]);
        world.run(&["doctor"]).is(1, &["lost", "echolot trust"]);
        assert!(stranger.received().is_empty());

        assert_has(world.accept_all(), &["lost", &world.api.url]);
        world.agent(&[]).send(ping()).ok();
        world.run(&["trust"]).is(0, &["Nothing waits"]);
    }
}

#[test]
fn a_state_directory_with_only_its_secrets_gets_a_first_sight_that_gives_them_no_new_host() {
    let world = World::accepted(Mode::Headless);
    let stranger = Api::start();
    world.write("requests/out.req.toml", format!("url = '{}'", stranger.url));
    for entry in fs::read_dir(world.home()).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "auth") {
        fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path())).unwrap();
    }
    let mut agent = world.agent(&[]);
    agent.send(ping()).ok();
    agent.send(json!({"path": "out"})).fails(&["new-host", "`token`"]);
    assert!(stranger.received().is_empty());
}
