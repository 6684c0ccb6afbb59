//! The first release did not note where it saw a workspace, so its state is recognised by what it happens to hold.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::fixed_world::{FIXTURES, FixedWorld, copy};
use crate::support::{Mode, World};

#[test]
fn a_workspace_that_an_agent_wrote_to_is_known_by_its_id() {
    let fixture = Path::new(FIXTURES).join("0.1.0");
    let fixed = FixedWorld::take();
    let world = &fixed.world;
    copy(&fixture.join("Shop.echolot"), &world.path().join("Store.echolot"));
    copy(&fixture.join("state"), &world.home());

    let mut agent = world.agent(&[]);
    for path in ["kept/search", "kept/vouched"] {
        assert_eq!(agent.send(json!({"path": path})).ok()["status"], 200, "{path}");
    }
    agent.send(json!({"path": "echo"})).fails(&["unreviewed"]);
    agent.send(json!({"path": "kept/proposed"})).fails(&["new-host"]);
    world.run(&["history", "list"]).is(0, &["/large"]);
    world.run(&["flow", "rerun", "last", "--from", "second"]).is(0, &["reused"]);
}

#[test]
fn any_other_gets_its_history_if_it_is_old_enough_and_has_the_requests() {
    let world = World::new(Mode::Headless);
    let older = world.path().join("Older.echolot");
    world.run(&["init", "Older.echolot"]).is(0, &[]);
    world.run(&["send", "ping", "-w", "Shop.echolot"]).is(0, &[]);
    // The first release leaves just that.
    fs::remove_dir_all(world.home().join("workspaces")).unwrap();
    let renamed = world.path().join("Store.echolot");
    fs::rename(world.workspace(), &renamed).unwrap();
    let younger = world.path().join("Copy.echolot");
    copy(&renamed, &younger);

    for (folder, count) in [(older, 0), (younger, 0), (renamed, 1)] {
        let listed = world.run(&["history", "list", "--json", "-w", folder.to_str().unwrap()]).json();
        assert_eq!(listed.as_array().unwrap().len(), count, "{}", folder.display());
    }
}
