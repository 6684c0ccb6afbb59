//! Moves, copies and deletes a request with its files, or a folder with all that is in it.

use std::path::Path;

use echolot_proto::{Error, Result};

use super::change::{Change, current_bytes};
use super::document::{TomlDocument, replace_value};
use super::file_names::{file_name_values, files_named_by, relative_name, resolve_name};
use super::folder::{ensure_shallow, folder_path, free_path, unused_slug};
use super::item::{OldName, TreeItem};
use super::order::{OrderEdit, edit_order};
use super::references::rename_in_flows;
use crate::model::Kind;
use crate::paths::{REQUESTS, join};
use crate::transaction::PathContents;
use crate::{Root, Workspace, names};

/// Where a request or a folder goes. What is left out stays as it is.
pub struct ItemDestination {
    pub folder: Option<String>,
    pub name: Option<String>,
}

/// A change that moves or copies a request or a folder.
pub struct Relocation {
    pub change: Change,
    /// The new path under `requests/`.
    pub path: String,
}

/// A change that deletes a request or a folder.
pub struct Deletion {
    pub change: Change,
    /// The path under `requests/` that is deleted.
    pub path: String,
    /// The number of requests that are deleted.
    pub requests: usize,
    /// The files of the flows, scripts and other requests that still name something that is deleted.
    pub used_by: Vec<String>,
}

/// Moves or renames a request or a folder, and rewrites the requests, scripts, flows and orders that name it.
pub fn move_item(workspace: &Workspace, path: &str, to: &ItemDestination) -> Result<Relocation> {
    let root = &workspace.root;
    let item = TreeItem::find(workspace, path)?;
    let folder = destination_folder(workspace, &item, to)?;
    let new_name = to.name.as_deref();
    let slug = new_name.map_or_else(|| item.slug().to_owned(), names::slug);
    let keeps_path = folder == item.parent() && slug == item.slug();
    let new_path = if keeps_path { item.path.clone() } else { free_path(workspace, &folder, &slug)? };

    let mut change = Change::new(root);
    let other_files = item.all_requests().map(|saved| &saved.file).filter(|file| **file != item.file);
    for file in other_files.chain([&item.file]) {
        match document_after_move(root, &item, file, &new_path, new_name) {
            // A folder without a file gets one only to hold its new name.
            Ok(document) if root.holds(file) || new_name.is_some() => document.add_to(&mut change),
            // A broken file outside the item does not stop the move.
            Err(error) if item.contains(file) => return Err(error),
            _ => {}
        }
    }

    let old_name = match (item.name_unique_in_collection(), new_name) {
        (Some(old), Some(new)) if old != new => OldName::Lost,
        _ => OldName::Kept,
    };
    item.redirect_jumps(root, item.all_requests(), &new_path, old_name, &mut change);

    if !keeps_path {
        for part in &item.parts {
            change.rename(part, &item.file_after_move(part, &new_path))?;
        }
        rename_in_flows(workspace, &item.paths_after_move(&new_path), &mut change)?;
        if folder == item.parent() {
            edit_order(root, &folder, OrderEdit::Rename { old: item.slug(), new: &slug }, &mut change)?;
        } else {
            edit_order(root, item.parent(), OrderEdit::Remove { slug: item.slug() }, &mut change)?;
            edit_order(root, &folder, OrderEdit::Add { slug: &slug, after: None }, &mut change)?;
        }
    }
    relocation(item, change, new_path)
}

/// Copies a request or a folder. The copy's slug is numbered if it is taken.
pub fn duplicate_item(workspace: &Workspace, path: &str, to: &ItemDestination) -> Result<Relocation> {
    let root = &workspace.root;
    let item = TreeItem::find(workspace, path)?;
    let folder = destination_folder(workspace, &item, to)?;
    let new_name = to.name.as_deref();
    let slug = unused_slug(workspace, &folder, new_name.unwrap_or(item.slug()))?;
    let new_path = join(&folder, &slug);

    let mut files = Vec::new();
    for part in &item.parts {
        let contents = PathContents::of(root, part)?;
        files.extend(contents.files.into_iter().map(|file| file.path).filter(|file| *file != item.file));
    }
    // The item's own file comes last, since it may name the others.
    files.push(item.file.clone());

    let mut change = Change::new(root);
    for file in &files {
        let content = if Kind::of_file(file).is_some() || *file == item.file {
            document_after_move(root, &item, file, &new_path, new_name)?.bytes()
        } else {
            current_bytes(root, file)?.unwrap_or_default()
        };
        change.create(&item.file_after_move(file, &new_path), content)?;
    }
    let after = (folder == item.parent()).then_some(item.slug());
    edit_order(root, &folder, OrderEdit::Add { slug: &slug, after }, &mut change)?;
    relocation(item, change, new_path)
}

/// Moves a request or a folder to the trash. A request's body or query file stays if another request uses it too.
pub fn delete_item(workspace: &Workspace, path: &str, trash: &Path) -> Result<Deletion> {
    let root = &workspace.root;
    let item = TreeItem::find(workspace, path)?;
    let mut shared_files = Vec::new();
    let mut requests_losing_a_file = Vec::new();
    for other in &item.others {
        for file in files_named_by(root, other) {
            if item.parts.contains(&file) && file != item.file {
                shared_files.push(file);
            } else if item.contains(&file) {
                requests_losing_a_file.push(other.file.clone());
            }
        }
    }

    let mut change = Change::new(root);
    for part in item.parts.iter().filter(|part| !shared_files.contains(part)) {
        change.delete(part, trash)?;
    }
    edit_order(root, item.parent(), OrderEdit::Remove { slug: item.slug() }, &mut change)?;

    let mut used_by = flows_and_scripts_naming(workspace, &item)?;
    used_by.extend(requests_losing_a_file);
    Ok(Deletion { change, used_by, requests: item.requests.len(), path: item.path })
}

/// Lists the flows and the scripts of other requests that name an item. Those are the ones that a move would rewrite.
fn flows_and_scripts_naming(workspace: &Workspace, item: &TreeItem) -> Result<Vec<String>> {
    let mut trial_move = Change::new(&workspace.root);
    let other_path = format!("{}-gone", item.path);
    rename_in_flows(workspace, &item.paths_after_move(&other_path), &mut trial_move)?;
    item.redirect_jumps(&workspace.root, item.others.iter(), &other_path, OldName::Lost, &mut trial_move);
    Ok(trial_move.files().map(str::to_owned).collect())
}

fn destination_folder(workspace: &Workspace, item: &TreeItem, to: &ItemDestination) -> Result<String> {
    let folder = match &to.folder {
        Some(wanted) => folder_path(workspace, wanted)?,
        None => item.parent().to_owned(),
    };
    if item.contains(&join(REQUESTS, &folder)) {
        return Err(Error::usage(format!("`{}` cannot go into itself.", item.path)).hint("Name another folder."));
    }
    Ok(folder)
}

/// Opens the item's or any request's `file`, and edits it to read as it must once the item is at `new_path`.
fn document_after_move(
    root: &Root,
    item: &TreeItem,
    file: &str,
    new_path: &str,
    new_name: Option<&str>,
) -> Result<TomlDocument> {
    let mut document = TomlDocument::open(root, file)?;
    let new_file = item.file_after_move(file, new_path);
    for value in file_name_values(&mut document) {
        let Some(name) = value.as_str() else { continue };
        let Some(old_target) = resolve_name(file, name) else { continue };
        let new_target = item.file_after_move(&old_target, new_path);
        if resolve_name(&new_file, name).as_ref() != Some(&new_target) {
            replace_value(value, relative_name(&new_file, &new_target).into());
        }
    }
    if file == item.file
        && let Some(name) = new_name
    {
        document.set_key("name", Some(name.into()));
    }
    Ok(document)
}

/// Wraps up a move or a copy, and fails if a request would end up too deep.
fn relocation(item: TreeItem, change: Change, path: String) -> Result<Relocation> {
    for request_path in item.paths_after_move(&path).values() {
        ensure_shallow(request_path)?;
    }
    Ok(Relocation { change, path })
}
