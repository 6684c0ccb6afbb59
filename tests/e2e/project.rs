//! An agent's project, and finding the workspace from a folder below it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Agent, Era, Mode, Output, World, wait_until};

/// Makes a folder below the world's, and returns its path.
fn make_folder(world: &World, folder: &str) -> PathBuf {
    let path = world.path().join(folder);
    fs::create_dir_all(&path).unwrap();
    path
}

fn run_in(world: &World, folder: &str, arguments: &[&str]) -> Output {
    let output = world.command(arguments).current_dir(make_folder(world, folder)).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn commands_find_the_workspace_from_inside_it_and_from_below_its_project() {
    for mode in Mode::BOTH {
        let world = World::new(mode);
        make_folder(&world, ".git");
        fs::write(make_folder(&world, "src").join("workspace.toml"), "members = []").unwrap();
        for folder in ["Shop.echolot/requests", "src/deep/er"] {
            run_in(&world, folder, &["send", "ping"]).is(0, &[]);
            run_in(&world, folder, &["validate"]).is(0, &["1 request"]);
            run_in(&world, folder, &["history", "list"]).is(0, &["/ping"]);
        }
        fs::write(world.path().join("src/deep/copied"), format!("curl {}/copied", world.api.url)).unwrap();
        run_in(&world, "src/deep", &["import", "copied"]).is(0, &["Using the workspace", "Shop.echolot"]);
        // A folder that is named is taken at its word.
        run_in(&world, "src/deep", &["validate", "er"]).is(64, &[]);

        run_in(&world, "near", &["init"]).is(0, &[]);
        run_in(&world, "near/below", &["validate"]).is(0, &["0 requests"]);
        world.run(&["init", "Second.echolot"]).is(0, &[]);
        run_in(&world, "src/deep", &["validate"]).is(64, &["several workspaces", "Second.echolot, Shop.echolot"]);
    }
}

#[test]
fn the_search_ends_at_a_repository_at_the_home_and_below_a_shared_folder() {
    let mut world = World::new(Mode::Headless);
    make_folder(&world, "clone/.git");
    world.set("HOME", make_folder(&world, "home").display());
    for folder in ["clone/src", "home/notes", "New.echolot"] {
        run_in(&world, folder, &["validate"]).is(64, &["holds no workspace"]);
    }
    world.run(&["init", "shared/Left.echolot"]).is(0, &[]);
    run_in(&world, "shared/mine", &["validate"]).is(0, &[]);
    fs::set_permissions(world.path().join("shared"), fs::Permissions::from_mode(0o1777)).unwrap();
    run_in(&world, "shared/mine", &["validate"]).is(64, &["holds no workspace"]);
}

#[test]
fn a_workspace_of_another_user_is_not_adopted() {
    let world = World::new(Mode::Headless);
    let manifest = make_folder(&world, "theirs/Other.echolot").join("workspace.toml");
    // Only root can give a file away, and for anyone else a file of root's is another user's.
    if rustix::process::geteuid().is_root() {
        fs::write(&manifest, "echolot = 1").unwrap();
        std::os::unix::fs::chown(&manifest, Some(12_345), None).unwrap();
    } else {
        std::os::unix::fs::symlink("/bin/sh", &manifest).unwrap();
    }
    run_in(&world, "theirs/below", &["validate"]).is(64, &["belongs to another user", "-w"]);
}

fn wait_for_project(world: &World, project: &Path) {
    wait_until("the project", || world.run(&["agents", "list", "--json"]).json()[0]["project"] == json!(project));
}

/// Waits for a request for roots, and returns its id.
fn roots_request(agent: &mut Agent) -> Value {
    agent.receive(|message| message["method"] == "roots/list")["id"].take()
}

fn answer(agent: &mut Agent, id: &Value, uris: &[&str]) {
    let roots: Vec<_> = uris.iter().map(|uri| json!({"uri": uri})).collect();
    agent.write_line(json!({"jsonrpc": "2.0", "id": id, "result": {"roots": roots}}).to_string());
}

#[test]
fn the_project_is_the_first_root_or_else_the_start_folder_also_with_another_host() {
    let mut world = World::new(Mode::Daemon);
    let start = make_folder(&world, "src");
    let root = make_folder(&world, "my app");
    let root_uri = format!("file://{}/my%20app", world.path().display());
    let mut command = world.command(&["mcp", "serve"]);
    command.current_dir(&start);
    let mut agent = Agent::start(command, world.path().join("serve.log"), Era::Session);
    agent.capabilities = json!({"roots": {"listChanged": true}});
    agent.handshake();

    let id = roots_request(&mut agent);
    agent.send(json!({"path": "ping"})).ok();
    wait_for_project(&world, &start);
    answer(&mut agent, &id, &["file:///no/such/folder", &root_uri, "file:///"]);
    wait_for_project(&world, &root);
    world.run(&["agents", "list"]).is(0, &[&format!("project {}", root.display())]);

    // The next hosts ask again, and get no answer.
    world.end_daemon(Signal::TERM);
    roots_request(&mut agent);
    world.start_daemon();
    roots_request(&mut agent);
    wait_for_project(&world, &root);

    agent.notify("notifications/roots/list_changed", json!({}));
    let id = roots_request(&mut agent);
    answer(&mut agent, &id, &[]);
    wait_for_project(&world, &start);
}

#[test]
fn an_import_does_not_go_into_a_workspace_that_only_lies_in_the_home_above() {
    let mut world = World::new(Mode::Headless);
    world.set("HOME", world.path().display());
    let folder = make_folder(&world, "code/plain");
    std::fs::write(folder.join("call.txt"), "curl http://127.0.0.1:1/boats").unwrap();
    let before = world.files();
    assert!(world.command(&["import", "call.txt"]).current_dir(&folder).output().unwrap().status.success());
    assert_eq!(world.files(), before);
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 2);
}
