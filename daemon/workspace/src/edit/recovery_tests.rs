//! A change is stopped after each of its steps, as a kill would stop it, and the workspace is then loaded.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::{Change, staging};
use crate::transaction::{ChangeStep, PENDING, PendingChange, StepBounds, WorkspaceFolder, digest};
use crate::{MANIFEST, Root, Workspace, locate};

/// The text of each file by its path. A folder has an empty one.
type FileTexts = BTreeMap<String, String>;

const STEP_COUNT: usize = 6;

/// A small workspace in a temporary folder, which also has room for a trash and for files outside.
struct TestWorkspace {
    folder: tempfile::TempDir,
    root: Root,
}

impl TestWorkspace {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("w")).unwrap();
        let root = Root::at(&folder.path().join("w")).unwrap();
        let fixture = Self { folder, root };
        fixture.write(MANIFEST, "name = 'old'");
        for file in ["requests/_folder.toml", "requests/a/_folder.toml", "requests/a/one.req.toml", "data/old.txt"] {
            fixture.write(file, "# old");
        }
        fixture
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Returns a change that has each kind of step.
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

    fn files(&self) -> FileTexts {
        let mut files = FileTexts::new();
        collect(self.root.path(), "", &mut files);
        files
    }

    fn load(&self) -> Workspace {
        Workspace::load(self.root.clone())
    }

    fn plant_steps(&self, steps: Value) {
        self.write(&format!("{PENDING}/steps.json"), &json!({"echolot": 1, "steps": steps}).to_string());
    }
}

fn collect(folder: &Path, prefix: &str, files: &mut FileTexts) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type().unwrap().is_dir() {
            collect(&entry.path(), &format!("{name}/"), files);
        }
        files.insert(name, fs::read_to_string(entry.path()).unwrap_or_default());
    }
}

/// Takes the first `count` steps of a change. It stays under way until the result is dropped, which is then like a
/// kill.
fn run_partly(change: &Change, count: usize) -> (PendingChange<'_>, Vec<ChangeStep>) {
    let pending = PendingChange::begin(&change.root, change.workspace_folder).unwrap();
    let steps = staging::stage(change).unwrap();
    pending.publish(&steps).unwrap();
    for step in &steps[..count] {
        step.take(&StepBounds { root: &change.root, allows_hidden: true }).unwrap();
    }
    (pending, steps)
}

/// Takes the first `count` steps of a change, and leaves it as a kill would.
fn kill_after(change: &Change, count: usize) {
    let (pending, _) = run_partly(change, count);
    drop(pending);
}

/// Returns the files of a test workspace after its whole change.
fn completed() -> FileTexts {
    let fixture = TestWorkspace::new();
    let change = fixture.change();
    let (pending, steps) = run_partly(&change, 0);
    assert_eq!(steps.len(), STEP_COUNT);
    pending.commit(&steps).unwrap();
    fixture.files()
}

#[test]
fn a_change_that_is_killed_after_any_step_is_completed() {
    let expected = completed();
    assert_eq!(expected["requests/b/a/one.req.toml"], "# new");
    assert!(!expected.contains_key("data") && !expected.contains_key(PENDING));
    for count in 0..=STEP_COUNT {
        let fixture = TestWorkspace::new();
        kill_after(&fixture.change(), count);
        assert_eq!(fixture.root.holds("requests/b/two.req.toml"), fixture.root.holds("requests/b/_folder.toml"));
        assert_eq!(fixture.load().name(), "new");
        assert_eq!(fixture.files(), expected, "after {count} steps");
    }
}

#[test]
fn a_change_that_is_killed_while_it_is_undone_ends_whole() {
    for count in 1..=STEP_COUNT {
        let fixture = TestWorkspace::new();
        let before = fixture.files();
        let change = fixture.change();
        let (pending, steps) = run_partly(&change, STEP_COUNT);
        for step in steps.iter().rev().take(count) {
            step.undo(&StepBounds { root: &fixture.root, allows_hidden: true }).unwrap();
        }
        drop(pending);
        fixture.load();
        assert!([before, completed()].contains(&fixture.files()), "after {count} steps back");
    }
}

#[test]
fn staging_is_left_alone_while_it_goes_on_and_thrown_away_after_a_kill() {
    let fixture = TestWorkspace::new();
    let before = fixture.files();
    let pending = PendingChange::begin(&fixture.root, WorkspaceFolder::Exists).unwrap();
    staging::stage(&fixture.change()).unwrap();
    assert_eq!(fixture.load().tree().requests.len(), 1);
    assert!(fixture.root.holds(&format!("{PENDING}/new/{MANIFEST}")));
    drop(pending);
    fixture.load();
    assert_eq!(fixture.files(), before);
}

#[test]
fn a_reader_waits_for_the_steps_that_are_under_way() {
    let fixture = TestWorkspace::new();
    let loaded_earlier = fixture.load();
    let change = fixture.change();
    let (pending, steps) = run_partly(&change, 2);
    std::thread::scope(|threads| {
        let loading = threads.spawn(|| fixture.load().has_request("b/a/one"));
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
        let fixture = TestWorkspace::new();
        let mut expected = fixture.files();
        kill_after(&fixture.change(), 3);
        fixture.write(file, "# mine");
        expected.insert(file.into(), "# mine".into());
        assert_eq!(fixture.load().name(), "old");
        assert_eq!(fixture.files(), expected, "{file}");
    }
}

#[test]
fn an_edit_of_what_was_written_already_stays_either_way() {
    for is_in_the_way in [false, true] {
        let fixture = TestWorkspace::new();
        kill_after(&fixture.change(), 2);
        fixture.write(MANIFEST, "name = 'mine'");
        fixture.write("requests/b/two.req.toml", "# mine");
        if is_in_the_way {
            fixture.write("data/old.txt", "mine");
        }
        assert_eq!(fixture.load().name(), "mine");
        let files = fixture.files();
        assert_eq!(files["requests/b/two.req.toml"], "# mine");
        assert_eq!(files["requests/b/_folder.toml"], "# new");
        assert_eq!(files.contains_key("requests/a"), is_in_the_way);
    }
}

#[test]
fn a_change_that_a_person_has_begun_to_revert_is_undone() {
    let fixture = TestWorkspace::new();
    let before = fixture.files();
    kill_after(&fixture.change(), 3);
    fixture.write(MANIFEST, "name = 'old'");
    fixture.load();
    assert_eq!(fixture.files(), before);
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
            Some(count) => kill_after(&change, count),
            None => drop(PendingChange::begin(&change.root, WorkspaceFolder::MakeIfMissing).unwrap()),
        }
        assert_eq!(workspace.root.holds(MANIFEST), count == Some(2));
        let found = locate(Some(parent.path()), &Default::default()).map(Workspace::load);
        assert_eq!(found.is_ok_and(|loaded| loaded.has_request("one") && !loaded.root.holds(PENDING)), count.is_some());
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
        let fixture = TestWorkspace::new();
        fixture.write("../outside/private", "kept");
        fixture.write(".git/config", "kept");
        fixture.write("borrowed/other", "kept");
        let outside = fixture.folder.path().join("outside");
        symlink(&outside, fixture.root.path().join("out")).unwrap();
        symlink(".git", fixture.root.path().join("hidden")).unwrap();
        let everything = || {
            let mut files = FileTexts::new();
            collect(fixture.folder.path(), "", &mut files);
            files.retain(|file, _| !file.contains(PENDING));
            files
        };
        let before = everything();
        for file in ["../outside/new", "out/new", ".git/new", ".git/config", "hidden/new"] {
            fixture.write(&format!("{PENDING}/new/{file}"), "planted");
        }
        symlink(&outside, fixture.root.path().join(PENDING).join("new/borrowed")).unwrap();
        fixture.plant_steps(steps.clone());
        fixture.load();
        assert_eq!(everything(), before, "{steps}");
    }
}

#[test]
fn steps_that_cannot_be_read_keep_the_workspace_from_being_used() {
    for (text, told) in [("{", "delete .echolot-change"), (r#"{"echolot": 2, "steps": 0}"#, "newer version")] {
        let fixture = TestWorkspace::new();
        fixture.write(&format!("{PENDING}/steps.json"), text);
        let workspace = fixture.load();
        assert!(workspace.manifest.usable().unwrap_err().to_string().contains(told));
        assert!(workspace.request("a/one").is_err() && workspace.tree().requests.is_empty());
    }
}
