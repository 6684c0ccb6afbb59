//! What names a request or its files: the folder's `order`, other requests' bodies, flows and scripts.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use echolot_proto::Result;
use regex::{Captures, Regex};
use toml_edit::{Item, Value};

use super::change::current;
use super::document::{entries_of, insert_like};
use super::folder::folder_file;
use super::{Change, Document, layout};
use crate::root::decode;
use crate::{Root, Saved, Workspace};

/// New paths of requests, by their old ones.
pub(super) type Renamed = HashMap<String, String>;

/// A folder without an `order` is left without one.
pub(super) fn edit_order(root: &Root, folder: &str, change: &mut Change, edit: OrderEdit) -> Result<()> {
    let mut document = Document::open(root, &folder_file(folder))?;
    let Some(order) = document.toml.get_mut("order").and_then(Item::as_array_mut) else { return Ok(()) };
    let position = |slug| order.iter().position(|entry| entry.as_str() == Some(slug));
    match edit {
        OrderEdit::Rename(old, new) => position(old).into_iter().for_each(|at| drop(order.replace(at, new))),
        OrderEdit::Remove(slug) => {
            let Some(at) = position(slug) else { return Ok(()) };
            let removed = order.remove(at);
            // What stands before an item ends the line above it, with that line's comment.
            if let Some((next, prefix)) = order.get_mut(at).zip(removed.decor().prefix()) {
                next.decor_mut().set_prefix(prefix.clone());
            }
        }
        OrderEdit::Add { slug, after } if position(slug).is_none() => {
            let at = after.and_then(position).map_or(order.len(), |at| at + 1);
            insert_like(order, at, slug.into());
        }
        OrderEdit::Add { .. } => {}
    }
    document.add_to(change);
    Ok(())
}

pub(super) enum OrderEdit<'a> {
    Rename(&'a str, &'a str),
    Remove(&'a str),
    Add { slug: &'a str, after: Option<&'a str> },
}

/// The values that name files, relative to the request's own.
pub(super) fn file_names(request: &mut Document) -> Vec<&mut Value> {
    let mut names = Vec::new();
    for (key, item) in request.toml.iter_mut() {
        match key.get() {
            "query-file" => names.extend(item.as_value_mut()),
            "body" => {
                for (key, item) in item.as_table_like_mut().into_iter().flat_map(|body| body.iter_mut()) {
                    match key.get() {
                        "file" | "stream-from" => names.extend(item.as_value_mut()),
                        "parts" => names
                            .extend(entries_of(item).into_iter().filter_map(|it| it.get_mut("file")?.as_value_mut())),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    names
}

/// The file that `name` means in the file `from`. `None` if that is outside the workspace.
pub(super) fn resolve(from: &str, name: &str) -> Option<String> {
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in name.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// How the file `from` names `file`.
pub(super) fn relative(from: &str, file: &str) -> String {
    let (mut folders, parts): (Vec<_>, Vec<_>) = (from.split('/').collect(), file.split('/').collect());
    folders.pop();
    let shared = folders.iter().zip(&parts).take_while(|(a, b)| a == b).count();
    "../".repeat(folders.len() - shared) + &parts[shared..].join("/")
}

pub(super) fn set_text(value: &mut Value, text: String) {
    let decor = value.decor().clone();
    *value = text.into();
    *value.decor_mut() = decor;
}

impl Workspace {
    /// The files that a request's body or query comes from, also those that are missing.
    pub(super) fn files_named_by(&self, saved: &Saved) -> Vec<String> {
        let Ok(mut document) = Document::open(&self.root, &saved.file) else { return Vec::new() };
        file_names(&mut document).into_iter().filter_map(|name| resolve(&saved.file, name.as_str()?)).collect()
    }

    /// Points each `setNextRequest` at what `new_target` makes of its script and its text.
    pub(super) fn rename_in_scripts<'a>(
        &self,
        requests: impl Iterator<Item = &'a Saved>,
        new_target: impl Fn(&str, &str) -> Option<String>,
        change: &mut Change,
    ) {
        static NEXT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(\bsetNextRequest\s*\(\s*["'`])([^"'`\n]+)"#).expect("a constant pattern"));
        for file in requests.flat_map(|saved| &saved.scripts).collect::<BTreeSet<_>>() {
            let Some(bytes) = current(&self.root, file).ok().flatten() else { continue };
            let Ok(text) = decode(&bytes) else { continue };
            let new = in_code(&NEXT, &text, |old| new_target(file, old));
            if new != text {
                let after = layout::encoded_like(&bytes, &new);
                change.add(file, Some(bytes), after);
            }
        }
    }

    /// A broken flow that may name one of them is an error, since it would be left behind.
    pub(super) fn rename_in_flows(&self, renamed: &Renamed, change: &mut Change) -> Result<()> {
        let by_id: Renamed = renamed.iter().map(|(old, new)| (old.replace('/', "."), new.replace('/', "."))).collect();
        // An id may come after an `@scope/`.
        let new_id = |id: &str| {
            let (scope, bare) = id.split_at(id.find('/').filter(|_| id.starts_with('@')).map_or(0, |slash| slash + 1));
            Some(format!("{scope}{}", by_id.get(bare)?))
        };
        for name in self.root.list("flows").unwrap_or_default().files {
            let file = format!("flows/{name}");
            let Some(bytes) = current(&self.root, &file).ok().flatten() else { continue };
            let Ok(text) = decode(&bytes) else { continue };
            if name.ends_with(".flow.js") {
                let after = layout::encoded_like(&bytes, &in_steps(&text, new_id));
                change.add(&file, Some(bytes), after);
            } else if name.ends_with(".flow.toml") && renamed.keys().chain(by_id.keys()).any(|old| text.contains(old)) {
                let mut flow = Document::open(&self.root, &file)?;
                let blocks = flow.toml.get_mut("blocks").map(entries_of).unwrap_or_default();
                let settings = blocks.into_iter().filter_map(|block| block.get_mut("settings")?.as_table_like_mut());
                for (key, value) in
                    settings.flat_map(|it| it.iter_mut()).filter_map(|(key, it)| Some((key, it.as_value_mut()?)))
                {
                    let new = match (key.get(), value.as_str()) {
                        ("request", Some(path)) => {
                            self.tidy_path(path).ok().and_then(|path| renamed.get(&path).cloned())
                        }
                        ("tool", Some(id)) => new_id(id),
                        _ => None,
                    };
                    new.into_iter().for_each(|new| set_text(value, new));
                }
                flow.add_to(change);
            }
        }
        Ok(())
    }
}

fn in_steps(script: &str, new_id: impl Fn(&str) -> Option<String>) -> String {
    static STEP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(\bstep\s*\(\s*["'`])([^"'`\n]+)"#).expect("a constant pattern"));
    in_code(&STEP, script, new_id)
}

/// Replaces the second group of `call`, which lies in a string, and never with what could end that string.
fn in_code(call: &Regex, code: &str, new_text: impl Fn(&str) -> Option<String>) -> String {
    let rename = |found: &Captures| {
        let new = new_text(&found[2]).filter(|text| !text.contains(['"', '\'', '`', '\\', '$']));
        format!("{}{}", &found[1], new.as_deref().unwrap_or(&found[2]))
    };
    call.replace_all(code, rename).into_owned()
}
