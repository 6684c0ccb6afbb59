//! Edits of a workspace's files, and a snapshot of them that shows what a command has changed.

use std::collections::BTreeMap;
use std::fs;

use super::World;

impl World {
    /// Replaces the first `old` in a file, as an editor would.
    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "`{old}` is not in:\n{text}");
        self.write(file, text.replacen(old, new, 1));
    }

    pub fn append(&self, file: &str, more: &str) {
        self.write(file, format!("{}\n{more}\n", self.read(file)));
    }

    /// Every file, link and folder in the workspace, with its text.
    pub fn files(&self) -> BTreeMap<String, String> {
        let root = self.workspace();
        let mut found = BTreeMap::new();
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.strip_prefix(&root).unwrap().display().to_string();
                found.insert(name, fs::read_to_string(&path).unwrap_or_default());
                if path.is_dir() && !path.is_symlink() {
                    folders.push(path);
                }
            }
        }
        found
    }
}
