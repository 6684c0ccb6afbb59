//! Finds the names of files in a request's TOML: those of its body, its query and its parts.
//!
//! Such a name is relative to the request's own file.

use toml_edit::{Item, Value};

use super::document::{TomlDocument, entries_of};
use crate::{Root, SavedRequest};

/// Returns the files that a request's body or query comes from, relative to the workspace. Missing ones count too.
pub(super) fn files_named_by(root: &Root, saved: &SavedRequest) -> Vec<String> {
    let Ok(mut document) = TomlDocument::open(root, &saved.file) else { return Vec::new() };
    let names = file_name_values(&mut document);
    names.into_iter().filter_map(|name| resolve_name(&saved.file, name.as_str()?)).collect()
}

/// Returns the values in a request's document that name files.
pub(super) fn file_name_values(request: &mut TomlDocument) -> Vec<&mut Value> {
    let mut names = Vec::new();
    for (key, item) in request.toml.iter_mut() {
        match key.get() {
            "query-file" => names.extend(item.as_value_mut()),
            "body" => add_names_in_body(item, &mut names),
            _ => {}
        }
    }
    names
}

fn add_names_in_body<'a>(body: &'a mut Item, names: &mut Vec<&'a mut Value>) {
    let Some(body) = body.as_table_like_mut() else { return };
    for (key, item) in body.iter_mut() {
        match key.get() {
            "file" | "stream-from" => names.extend(item.as_value_mut()),
            "parts" => {
                let parts = entries_of(item).into_iter();
                names.extend(parts.filter_map(|part| part.get_mut("file")?.as_value_mut()));
            }
            _ => {}
        }
    }
}

/// Returns the file that `name` means in `request_file`, or `None` if that is outside the workspace.
pub(super) fn resolve_name(request_file: &str, name: &str) -> Option<String> {
    let mut parts = folders_of(request_file);
    for part in name.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Returns the name that means `file` in `request_file`.
pub(super) fn relative_name(request_file: &str, file: &str) -> String {
    let folders = folders_of(request_file);
    let parts: Vec<_> = file.split('/').collect();
    let shared = folders.iter().zip(&parts).take_while(|(folder, part)| folder == part).count();
    "../".repeat(folders.len() - shared) + &parts[shared..].join("/")
}

fn folders_of(file: &str) -> Vec<&str> {
    let mut parts: Vec<_> = file.split('/').collect();
    parts.pop();
    parts
}
