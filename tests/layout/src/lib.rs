//! Tests that keep the source easy to find one's way in: modules import one another in one direction, a type's
//! methods stand together, and so does the code that depends on the operating system.
//!
//! A [`Crate`] is read with `syn`, without compiling it. It knows its modules, and where each name in them is defined.

#![cfg(test)]

mod circles;
mod modules;

use std::path::{Path, PathBuf};

use modules::Crate;

const MAX_FILES_OF_A_TYPE: usize = 3;

/// The names that tie code to Unix, or to one system.
const PLATFORM_NAMES: [&str; 14] = [
    "os::unix",
    "os::fd",
    "net::unix",
    "signal::unix",
    "rustix",
    "interprocess",
    "UnixStream",
    "UnixListener",
    "process_group",
    "target_os",
    "target_env",
    "target_family",
    "(unix)",
    "(windows)",
];
/// Where those names may stand. The keyring's two backends are side by side in a folder of their own.
const PLATFORM_FOLDERS: [&str; 2] = ["daemon/platform", "daemon/auth/src/store/keyring"];

fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The first file of each crate that is shipped.
fn crate_roots() -> Vec<PathBuf> {
    let project = project();
    let mut roots = vec![project.join("cli/main.rs"), project.join("daemon/main.rs"), project.join("proto/src/lib.rs")];
    for entry in project.join("daemon").read_dir().unwrap() {
        let root = entry.unwrap().path().join("src/lib.rs");
        if root.exists() {
            roots.push(root);
        }
    }
    roots.sort();
    assert!(roots.len() > 3, "no crates were found under daemon/");
    roots
}

#[test]
fn no_modules_import_one_another_in_a_circle() {
    let mut found = Vec::new();
    for root in crate_roots() {
        for circle in circles::find(&Crate::read(&root).imports()) {
            found.push(format!("{}: {circle}", root.display()));
        }
    }
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

#[test]
fn the_methods_of_a_type_stand_in_a_few_files() {
    let mut found = Vec::new();
    for root in crate_roots() {
        for (name, modules) in Crate::read(&root).modules_with_methods() {
            if modules.len() > MAX_FILES_OF_A_TYPE {
                found.push(format!("{}: {name} has methods in {modules:?}", root.display()));
            }
        }
    }
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

#[test]
fn only_the_platform_crate_depends_on_the_operating_system() {
    let project = project();
    let mut found = Vec::new();
    for root in crate_roots() {
        for file in Crate::read(&root).files {
            if PLATFORM_FOLDERS.iter().any(|folder| file.starts_with(project.join(folder))) {
                continue;
            }
            for name in platform_names_in(&file) {
                found.push(format!("{}: {} names `{name}`", root.display(), file.display()));
            }
        }
    }
    assert!(found.is_empty(), "Move this into daemon/platform:\n{}\n", found.join("\n"));
}

/// Searches the text above a file's tests. Its syntax tree would not show what stands inside of macros.
fn platform_names_in(file: &Path) -> Vec<&'static str> {
    let source = std::fs::read_to_string(file).unwrap();
    let shipped = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    PLATFORM_NAMES.into_iter().filter(|name| shipped.contains(name)).collect()
}
