//! `echolot setup`, `doctor` and `mcp setup`, in a home folder of their own. `tests/interop` has the real clients.

mod adoption;
mod clients;
mod doctor;
mod entries;
mod secrets;
mod service;
mod undo;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Mode, World};

/// A world with an empty home folder, no secret in its environment, and no program on its `PATH`.
fn home_world(mode: Mode) -> World {
    let mut world = World::new(mode);
    world.variables.retain(|name, _| !name.starts_with("ECHOLOT_SECRET_"));
    for (variable, folder) in [("HOME", "home"), ("PATH", "bin")] {
        fs::create_dir(world.path().join(folder)).unwrap();
        world.set(variable, world.path().join(folder).display());
    }
    world
}

fn in_home(world: &World, file: &str) -> PathBuf {
    world.path().join("home").join(file)
}

fn put(world: &World, file: &str, content: impl AsRef<[u8]>) {
    let path = in_home(world, file);
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
}

fn text(world: &World, file: &str) -> String {
    fs::read_to_string(in_home(world, file)).unwrap()
}

fn settings(world: &World, file: &str) -> Value {
    let text = text(world, file);
    if file.ends_with(".toml") {
        return serde_json::to_value(text.parse::<toml::Table>().unwrap()).unwrap();
    }
    serde_json::from_str(&text).unwrap()
}

fn install_program(world: &World, name: &str, script: &str) {
    let program = world.path().join("bin").join(name);
    fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Every file and folder of the home folder, with its mode and its text.
fn snapshot(world: &World) -> BTreeMap<PathBuf, (u32, String)> {
    fn add(folder: &Path, found: &mut BTreeMap<PathBuf, (u32, String)>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let content = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
            found.insert(path.clone(), (path.symlink_metadata().unwrap().permissions().mode(), content));
            if path.is_dir() {
                add(&path, found);
            }
        }
    }
    let mut found = BTreeMap::new();
    add(&in_home(world, ""), &mut found);
    found
}
