//! An agent uploads content that it gives, or a file of its project.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use super::requests::{imported, post};
use crate::support::{Agent, Era, Mode, World, assert_has, leaks};

/// Connects an agent that works in a new folder, and returns that too.
fn agent_in_project(world: &World, options: &[&str]) -> (Agent, PathBuf) {
    let project = world.path().join("project");
    fs::create_dir_all(project.join("docs")).unwrap();
    fs::write(project.join("docs/plan.txt"), "The plan, with {{token}}.").unwrap();
    fs::write(project.join("logo.bin"), [0, 159, 146, 150]).unwrap();
    let workspace = world.workspace();
    let mut command = world.command(&[&["mcp", "serve", workspace.to_str().unwrap()], options].concat());
    command.current_dir(&project);
    let mut agent = Agent::start(command, world.path().join("project.stderr"), Era::Session);
    agent.handshake();
    (agent, project)
}

#[test]
fn a_file_becomes_a_part_the_whole_body_or_base64_in_json() {
    let file = json!({"type": "string", "format": "binary"});
    let form = json!({"type": "object", "properties": {"attachment": file, "note": {"type": "string"}}});
    let paths = json!({
        "/parts": post("parts", "multipart/form-data", form),
        "/whole": post("whole", "application/octet-stream", file),
        "/json": post("json", "application/json", json!({"type": "object"})),
    });
    let world = imported(paths, &[]);
    let (mut agent, _) = agent_in_project(&world, &["--policy", "permissive"]);
    assert_eq!(agent.call("get_request", json!({"path": "t/parts"})).ok()["files"][0]["name"], "attachment");

    agent.send(json!({"path": "t/parts", "body": {"note": "Hi"}, "files": [{"path": "docs/plan.txt"}]})).ok();
    let plan =
        "name=\"attachment\"; filename=\"plan.txt\"\r\nContent-Type: text/plain\r\n\r\nThe plan, with {{token}}.\r\n";
    assert_has(world.api.last().body, &[plan, "name=\"note\"\r\n\r\nHi\r\n"]);
    let input = json!({"attachment": {"content": "a,b", "filename": "a.csv"}});
    agent.call("echolot_invoke", json!({"id": "t.parts", "input": input})).ok();
    assert_has(world.api.last().body, &["filename=\"a.csv\"\r\nContent-Type: text/csv\r\n\r\na,b\r\n"]);

    agent.call("echolot_invoke", json!({"id": "t.whole", "input": {"body": {"path": "logo.bin"}}})).ok();
    assert_eq!(world.api.last().bytes[..], [0, 159, 146, 150]);
    agent.send(json!({"path": "t/whole"})).fails(&["a file to upload", "`files`"]);

    agent.send(json!({"path": "t/json", "body": {"a": 1}, "files": [{"name": "content", "path": "logo.bin"}]})).ok();
    assert_eq!(world.api.last().body, r#"{"a":1,"content":"AJ+Slg=="}"#);
    agent.send(json!({"path": "t/json", "files": [{"path": "logo.bin"}]})).fails(&["not UTF-8"]);
}

#[test]
fn only_an_ordinary_file_inside_the_project_is_uploaded() {
    let mut world = World::new(Mode::Headless);
    let (mut agent, project) = agent_in_project(&world, &["--policy", "permissive"]);
    let outside = world.path().join("outside.txt");
    fs::write(&outside, "outside").unwrap();
    fs::create_dir(project.join(".git")).unwrap();
    fs::write(project.join(".git/config"), "hidden").unwrap();
    fs::write(project.join("settings.txt"), leaks::TOKEN).unwrap();
    fs::File::create(project.join("large.bin")).unwrap().set_len(25_000_001).unwrap();
    symlink(&outside, project.join("link.txt")).unwrap();
    symlink(project.join(".git/config"), project.join("config.txt")).unwrap();
    for (path, why) in [
        ("../outside.txt", "outside of the project"),
        ("../missing.txt", "outside of the project"),
        (outside.to_str().unwrap(), "outside of the project"),
        ("link.txt", "outside of the project"),
        (".git/config", "hidden"),
        ("docs/../.git/config", "hidden"),
        ("config.txt", "hidden"),
        ("settings.txt", "secrets"),
        ("large.bin", "25.0 MB"),
        ("docs", "no file"),
        ("missing.txt", "no file"),
    ] {
        agent.send(json!({"url": "{{base}}/upload", "files": [{"path": path}]})).fails(&[why]);
    }
    fs::remove_file(project.join("settings.txt")).unwrap();
    world.set("HOME", world.path().display());
    let in_home = json!({"url": "{{base}}/upload", "files": [{"path": "outside.txt"}]});
    world.agent(&["--policy", "permissive"]).send(in_home).fails(&["no project's folder"]);
    assert!(world.api.received().is_empty());
}

#[test]
fn the_state_directory_is_closed_also_inside_the_project() {
    let mut world = World::new(Mode::Headless);
    world.set("ECHOLOT_HOME", world.path().join("project/state").display());
    let (mut agent, _) = agent_in_project(&world, &["--policy", "permissive"]);
    agent.send(json!({"path": "ping"})).ok();
    agent.send(json!({"url": "{{base}}/a", "files": [{"path": "state/history.sqlite"}]})).fails(&["state directory"]);
}

#[test]
fn each_file_of_the_project_is_named_in_a_question_of_its_own() {
    let world = World::new(Mode::Daemon);
    world.configure("[approvals]\nwait-seconds = 0\n");
    world.request("upload", "POST", "/upload", "");
    let (mut agent, _) = agent_in_project(&world, &[]);
    let upload = |file| json!({"path": "upload", "files": [file]});
    let (question, _) =
        world.answered(&mut agent, "send_request", upload(json!({"content": "Typed"})), &["allow", "--session"]);
    assert_has(&question["detail"], &["Typed"]);
    for name in ["docs/plan.txt", "logo.bin"] {
        let (question, sent) =
            world.answered(&mut agent, "send_request", upload(json!({"path": name})), &["allow", "--session"]);
        assert_has(&question["reasons"], &[&format!("project/{name}")]);
        assert_eq!(question["can_always"], false);
        sent.ok();
    }
}
