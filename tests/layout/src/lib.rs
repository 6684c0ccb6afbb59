//! Tests that keep the source easy to find one's way in: modules import one another in one direction, and a type's
//! methods stand together.
//!
//! A [`Crate`] is read with `syn`, without compiling it. It knows its modules, and where each name in them is defined.

#![cfg(test)]

mod circles;
mod modules;

use std::path::{Path, PathBuf};

use modules::Crate;

const MAX_FILES_OF_A_TYPE: usize = 3;

/// The first file of each crate that is shipped.
fn crate_roots() -> Vec<PathBuf> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap();
    let mut roots = vec![project.join("cli/main.rs"), project.join("proto/src/lib.rs")];
    for entry in project.join("daemon").read_dir().unwrap() {
        let root = entry.unwrap().path().join("src/lib.rs");
        if root.exists() {
            roots.push(root);
        }
    }
    roots.sort();
    assert!(roots.len() > 2, "no crates were found under daemon/");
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
