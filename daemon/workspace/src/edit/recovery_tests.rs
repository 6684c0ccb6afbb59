//! A change is stopped after each of its steps, as a kill would stop it, and the workspace is then loaded.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::pending::Pending;
use super::step::{Bounds, Step, digest};
use super::{Change, PENDING, staging};
use crate::{MANIFEST, Root, Workspace, locate};

type Files = BTreeMap<String, String>;

const STEP_COUNT: usize = 6;

struct Scene {
    folder: tempfile::TempDir,
    root: Root,
}

impl Scene {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("w")).unwrap();
        let root = Root::at(&folder.path().join("w")).unwrap();
        let scene = Self { folder, root };
        scene.write(MANIFEST, "name = 'old'");
        for file in ["requests/_folder.toml", "requests/a/_folder.toml", "requests/a/one.req.toml", "data/old.txt"] {
            scene.write(file, "# old");
        }
        scene
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// It has each kind of step.
    fn change(&self) -> Change {
        let mut change = Change::new(&self.root);
        change.replace(MANIFEST, "name = 'new'").unwrap();
        change.create("requests/b/two.req.toml", "# new").unwrap();
        change.create("requests/b/_folder.toml", "# new").unwrap();
        change.replace("requests/a/one.req.toml", "# new").unwrap();
        change.replace("requests/_folder.toml", "# new").unwrap();
        change.rename("requests/a", "requests/b/a").unwrap();
        change.delete("data", &self.folder.path().join("trash")).unwrap();
        change
    }

    fn files(&self) -> Files {
        let mut files = Files::new();
        collect(self.root.path(), "", &mut files);
        files
    }

    fn load(&self) -> Workspace {
        Workspace::load(self.root.clone())
    }

    fn plant(&self, steps: Value) {
        self.write(&format!("{PENDING}/steps.json"), &json!({"echolot": 1, "steps": steps}).to_string());
    }
}

fn collect(folder: &Path, prefix: &str, files: &mut Files) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type().unwrap().is_dir() {
            collect(&entry.path(), &format!("{name}/"), files);
        }
        files.insert(name, fs::read_to_string(entry.path()).unwrap_or_default());
    }
}

/// The change stays under way until the result is dropped, which is then like a kill.
fn run_partly(change: &Change, count: usize) -> (Pending<'_>, Vec<Step>) {
    let pending = Pending::begin(&change.root, change.makes_workspace).unwrap();
    let steps = staging::stage(change).unwrap();
    pending.publish(&steps).unwrap();
    for step in &steps[..count] {
        step.take(&Bounds { root: &change.root, allows_hidden: true }).unwrap();
    }
    (pending, steps)
}

fn completed() -> Files {
    let scene = Scene::new();
    let change = scene.change();
    let (pending, steps) = run_partly(&change, 0);
    assert_eq!(steps.len(), STEP_COUNT);
    pending.commit(&steps).unwrap();
    scene.files()
}

#[test]
fn a_change_that_is_killed_after_any_step_is_completed() {
    let expected = completed();
    assert_eq!(expected["requests/b/a/one.req.toml"], "# new");
    assert!(!expected.contains_key("data") && !expected.contains_key(PENDING));
    for count in 0..=STEP_COUNT {
        let scene = Scene::new();
        drop(run_partly(&scene.change(), count));
        assert_eq!(scene.root.holds("requests/b/two.req.toml"), scene.root.holds("requests/b/_folder.toml"));
        assert_eq!(scene.load().name(), "new");
        assert_eq!(scene.files(), expected, "after {count} steps");
    }
}

#[test]
fn a_change_that_is_killed_while_it_is_undone_ends_whole() {
    for count in 1..=STEP_COUNT {
        let scene = Scene::new();
        let before = scene.files();
        let change = scene.change();
        let (pending, steps) = run_partly(&change, STEP_COUNT);
        for step in steps.iter().rev().take(count) {
            step.undo(&Bounds { root: &scene.root, allows_hidden: true }).unwrap();
        }
        drop(pending);
        scene.load();
        assert!([before, completed()].contains(&scene.files()), "after {count} steps back");
    }
}

#[test]
fn staging_is_left_alone_while_it_goes_on_and_thrown_away_after_a_kill() {
    let scene = Scene::new();
    let before = scene.files();
    let pending = Pending::begin(&scene.root, false).unwrap();
    staging::stage(&scene.change()).unwrap();
    assert_eq!(scene.load().tree().requests.len(), 1);
    assert!(scene.root.holds(&format!("{PENDING}/new/{MANIFEST}")));
    drop(pending);
    scene.load();
    assert_eq!(scene.files(), before);
}

#[test]
fn a_reader_waits_for_the_steps_that_are_under_way() {
    let scene = Scene::new();
    let loaded_earlier = scene.load();
    let change = scene.change();
    let (pending, steps) = run_partly(&change, 2);
    std::thread::scope(|threads| {
        let loading = threads.spawn(|| scene.load().has_request("b/a/one"));
        let reading = threads.spawn(|| loaded_earlier.request("b/a/one").is_ok());
        let listing = threads.spawn(|| loaded_earlier.tree().requests.iter().any(|saved| saved.path == "b/a/one"));
        // This only gives a reader that does not wait the time to show it.
        std::thread::sleep(std::time::Duration::from_millis(50));
        pending.commit(&steps).unwrap();
        assert_eq!([loading, reading, listing].map(|reader| reader.join().unwrap()), [true; 3]);
    });
}

#[test]
fn an_edit_in_the_way_stays_and_the_change_is_undone() {
    for file in ["requests/_folder.toml", "data/old.txt", "data/more.txt"] {
        let scene = Scene::new();
        let mut expected = scene.files();
        drop(run_partly(&scene.change(), 3));
        scene.write(file, "# mine");
        expected.insert(file.into(), "# mine".into());
        assert_eq!(scene.load().name(), "old");
        assert_eq!(scene.files(), expected, "{file}");
    }
}

#[test]
fn an_edit_of_what_was_written_already_stays_either_way() {
    for is_in_the_way in [false, true] {
        let scene = Scene::new();
        drop(run_partly(&scene.change(), 2));
        scene.write(MANIFEST, "name = 'mine'");
        scene.write("requests/b/two.req.toml", "# mine");
        if is_in_the_way {
            scene.write("data/old.txt", "mine");
        }
        assert_eq!(scene.load().name(), "mine");
        let files = scene.files();
        assert_eq!(files["requests/b/two.req.toml"], "# mine");
        assert_eq!(files["requests/b/_folder.toml"], "# new");
        assert_eq!(files.contains_key("requests/a"), is_in_the_way);
    }
}

#[test]
fn a_change_that_a_person_has_begun_to_revert_is_undone() {
    let scene = Scene::new();
    let before = scene.files();
    drop(run_partly(&scene.change(), 3));
    scene.write(MANIFEST, "name = 'old'");
    scene.load();
    assert_eq!(scene.files(), before);
}

#[test]
fn a_new_workspace_is_made_whole_or_leaves_no_folder() {
    for count in [None, Some(0), Some(1), Some(2)] {
        let parent = tempfile::tempdir().unwrap();
        let workspace = Workspace::planned(&parent.path().join("new.echolot")).unwrap();
        let mut change = Change::new(&workspace.root);
        change.create(MANIFEST, "").unwrap();
        change.create("requests/one.req.toml", "").unwrap();
        change.make_workspace(&workspace);
        match count {
            Some(count) => drop(run_partly(&change, count)),
            None => drop(Pending::begin(&change.root, true).unwrap()),
        }
        assert_eq!(workspace.root.holds(MANIFEST), count == Some(2));
        let found = locate(Some(parent.path()), &Default::default()).map(Workspace::load);
        assert_eq!(found.is_ok_and(|it| it.has_request("one") && !it.root.holds(PENDING)), count.is_some());
        assert_eq!(workspace.root.path().exists(), count.is_some());
    }
}

#[test]
fn steps_that_are_found_reach_nothing_outside_and_nothing_hidden() {
    let create = |path: &str| json!([{"create": {"path": path, "contents": ""}}]);
    let relocate = |from: &str, to: &str| json!([{"move": {"from": from, "to": to}}]);
    let replace = json!([{"replace": {"path": ".git/config", "before": digest(b"kept"), "after": ""}}]);
    for steps in [
        create("../outside/new"),
        create("out/new"),
        create(".git/new"),
        create("hidden/new"),
        create("borrowed/private"),
        replace,
        relocate("out/private", "taken"),
        relocate("hidden/config", "taken"),
        relocate("data/old.txt", "out/new"),
        relocate("data/old.txt", "/new"),
    ] {
        let scene = Scene::new();
        scene.write("../outside/private", "kept");
        scene.write(".git/config", "kept");
        scene.write("borrowed/other", "kept");
        let outside = scene.folder.path().join("outside");
        symlink(&outside, scene.root.path().join("out")).unwrap();
        symlink(".git", scene.root.path().join("hidden")).unwrap();
        let everything = || {
            let mut files = Files::new();
            collect(scene.folder.path(), "", &mut files);
            files.retain(|file, _| !file.contains(PENDING));
            files
        };
        let before = everything();
        for file in ["../outside/new", "out/new", ".git/new", ".git/config", "hidden/new"] {
            scene.write(&format!("{PENDING}/new/{file}"), "planted");
        }
        symlink(&outside, scene.root.path().join(PENDING).join("new/borrowed")).unwrap();
        scene.plant(steps.clone());
        scene.load();
        assert_eq!(everything(), before, "{steps}");
    }
}

#[test]
fn steps_that_cannot_be_read_keep_the_workspace_from_being_used() {
    for (text, told) in [("{", "delete .echolot-change"), (r#"{"echolot": 2, "steps": 0}"#, "newer version")] {
        let scene = Scene::new();
        scene.write(&format!("{PENDING}/steps.json"), text);
        let workspace = scene.load();
        assert!(workspace.manifest.usable().unwrap_err().to_string().contains(told));
        assert!(workspace.request("a/one").is_err() && workspace.tree().requests.is_empty());
    }
}
