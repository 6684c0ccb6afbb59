//! The tools with which an agent writes, reads and applies specs.

use serde_json::json;

use crate::support::{Mode, World, assert_has};

const EDITOR: [&str; 4] = ["--toolsets", "all", "--policy", "permissive"];

#[test]
fn an_agent_writes_reads_links_and_applies_a_spec() {
    let world = World::new(Mode::Headless);
    let mut agent = world.agent(&EDITOR);
    agent.call("write_spec", json!({"name": "pets.yaml", "content": "openapi: ["})).fails(&["Nothing was written"]);
    agent
        .call("write_spec", json!({"name": "../workspace.toml", "content": world.pets()}))
        .fails(&["not a file in specs/"]);
    assert_eq!(
        agent.call("write_spec", json!({"name": "pets.yaml", "content": world.pets()})).ok()["lint"]["ok"],
        true
    );

    assert_eq!(
        agent.call("link_spec", json!({"folder": "zoo", "spec": "pets"})).ok()["differences"].as_array().unwrap().len(),
        5
    );
    assert_eq!(
        agent.call("read_spec", json!({})).ok(),
        json!({"specs": [{"file": "specs/pets.yaml", "folders": ["zoo"]}]})
    );
    assert_eq!(agent.call("read_spec", json!({"name": "pets"})).ok()["operations"][1]["id"], "addPet");
    let operation = agent.call("read_spec", json!({"name": "pets", "operation": "addPet"})).ok();
    assert_eq!(operation["body"]["schema"]["properties"]["age"]["type"], "integer");
    agent.call("read_spec", json!({"name": "pets", "operation": "adPet"})).fails(&["addPet"]);
    assert_has(
        &agent.call("read_spec", json!({"name": "pets", "line": 12})).ok()["text"],
        &["12|      summary: List pets"],
    );

    let edit = json!({"name": "pets", "content": "      summary: All pets\n      sumary: x", "first_line": 12, "last_line": 12});
    agent.call("write_spec", edit).ok();
    assert_has(
        &agent.call("lint_spec", json!({"name": "pets"})).ok()["findings"],
        &["specs/pets.yaml:13:7", "unknown-key"],
    );
    let before = world.files();
    let planned = agent.call("apply_spec_changes", json!({"folder": "zoo", "dry_run": true})).ok();
    assert_eq!((&planned["differences"][0]["parts"], world.files()), (&json!(["name"]), before));
    agent.call("apply_spec_changes", json!({"folder": "zoo"})).ok();
    assert_has(world.read("requests/zoo/pets/list-pets.req.toml"), &["All pets"]);

    world.edit("specs/pets.yaml", "  /notes:", "  x-notes:");
    agent.call("apply_spec_changes", json!({"folder": "zoo"})).fails(&["destructive"]);
    world
        .agent(&["--toolsets", "specs"])
        .call("link_spec", json!({"folder": "b", "spec": "pets"}))
        .fails(&["workspace-write"]);
}

#[test]
fn an_agents_spec_brings_neither_a_known_host_nor_oauth() {
    let world = World::new(Mode::Headless);
    let other = crate::support::Api::start();
    let flows =
        format!("{{type: oauth2, flows: {{clientCredentials: {{tokenUrl: '{}/token', scopes: {{}}}}}}}}", other.url);
    let spec =
        world.pets().replace(&world.api.url, &other.url).replace("{type: apiKey, in: header, name: X-Key}", &flows);
    let imported = world.agent(&EDITOR).call("import", json!({"text": spec})).ok();
    assert_has(&imported["notes"], &["OAuth"]);
    let has_oauth = || world.files().iter().any(|(file, text)| file.ends_with(".toml") && text.contains("oauth2"));
    assert!(!has_oauth());
    for environment in ["dev", "next"] {
        world
            .agent(&EDITOR)
            .send(json!({"path": "pets/pets/list-pets", "environment": environment}))
            .fails(&["new-host"]);
    }
    assert!(other.received().is_empty());
    world.run(&["spec", "apply", "pets"]).is(0, &["auth"]);
    assert!(has_oauth());
}
