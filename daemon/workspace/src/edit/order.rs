//! Keeps a folder's `order` in step when a request or a folder in it is renamed, removed or added.

use echolot_proto::Result;
use toml_edit::{Array, Item};

use super::change::Change;
use super::document::{TomlDocument, insert_like_last};
use super::folder::folder_file;
use crate::Root;

/// One edit to the list of slugs that is a folder's `order`.
pub(super) enum OrderEdit<'a> {
    Rename {
        old: &'a str,
        new: &'a str,
    },
    Remove {
        slug: &'a str,
    },
    /// The slug goes after the slug `after` if that is listed, and else to the end.
    Add {
        slug: &'a str,
        after: Option<&'a str>,
    },
}

/// Adds an edit of the `order` of `folder` to `change`. A folder without an `order` is left without one.
pub(super) fn edit_order(root: &Root, folder: &str, edit: OrderEdit, change: &mut Change) -> Result<()> {
    let mut document = TomlDocument::open(root, &folder_file(folder))?;
    let Some(order) = document.toml.get_mut("order").and_then(Item::as_array_mut) else { return Ok(()) };
    match edit {
        OrderEdit::Rename { old, new } => {
            if let Some(index) = index_of(order, old) {
                order.replace(index, new);
            }
        }
        OrderEdit::Remove { slug } => {
            if let Some(index) = index_of(order, slug) {
                remove_keeping_comments(order, index);
            }
        }
        OrderEdit::Add { slug, after } => {
            if index_of(order, slug).is_none() {
                let previous = after.and_then(|after| index_of(order, after));
                let index = previous.map_or(order.len(), |previous| previous + 1);
                insert_like_last(order, index, slug.into());
            }
        }
    }
    document.add_to(change);
    Ok(())
}

fn index_of(order: &Array, slug: &str) -> Option<usize> {
    order.iter().position(|listed| listed.as_str() == Some(slug))
}

fn remove_keeping_comments(order: &mut Array, index: usize) {
    let removed = order.remove(index);
    // What stands before an item ends the line above it, with that line's comment.
    if let Some(next) = order.get_mut(index)
        && let Some(prefix) = removed.decor().prefix()
    {
        next.decor_mut().set_prefix(prefix.clone());
    }
}
