//! Keeps the scripts and flows that name a request pointing at it when its path or its name changes.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use echolot_proto::Result;
use echolot_proto::encoding::decode_text;
use regex::{Captures, Regex};
use toml_edit::TableLike;

use super::change::{Change, current_bytes};
use super::document::{TomlDocument, replace_value};
use super::formatting::encoded_like;
use crate::{Root, SavedRequest, Workspace};

/// New names of requests, by their old ones.
pub(super) type RequestRenames = HashMap<String, String>;

// In each of these patterns, the second group is the text of the string that the function is called with.
static SET_NEXT_REQUEST_CALL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(\bsetNextRequest\s*\(\s*["'`])([^"'`\n]+)"#).expect("a constant pattern"));
static STEP_CALL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(\bstep\s*\(\s*["'`])([^"'`\n]+)"#).expect("a constant pattern"));

/// Rewrites each `setNextRequest` in the scripts of `requests`. `new_target` gets the script's file and the old target,
/// and returns the new one if there is one.
pub(super) fn rename_in_scripts<'a>(
    root: &Root,
    requests: impl Iterator<Item = &'a SavedRequest>,
    new_target: impl Fn(&str, &str) -> Option<String>,
    change: &mut Change,
) {
    let scripts: BTreeSet<_> = requests.flat_map(|saved| &saved.scripts).collect();
    for file in scripts {
        let Some(script) = TextFile::read(root, file) else { continue };
        let renamed = replace_arguments(&SET_NEXT_REQUEST_CALL, &script.text, |old| new_target(file, old));
        if renamed != script.text {
            script.rewrite(&renamed, change);
        }
    }
}

/// Rewrites each flow that names one of the requests in `new_paths`, by its path or by its capability's id.
///
/// A broken flow that may name one of them is an error, since it would be left behind.
pub(super) fn rename_in_flows(workspace: &Workspace, new_paths: &RequestRenames, change: &mut Change) -> Result<()> {
    let root = &workspace.root;
    let new_ids: RequestRenames =
        new_paths.iter().map(|(old, new)| (old.replace('/', "."), new.replace('/', "."))).collect();
    for name in root.list("flows").unwrap_or_default().files {
        let file = format!("flows/{name}");
        let Some(flow) = TextFile::read(root, &file) else { continue };
        if name.ends_with(".flow.js") {
            let renamed = replace_arguments(&STEP_CALL, &flow.text, |id| new_id(&new_ids, id));
            flow.rewrite(&renamed, change);
            continue;
        }
        let mut old_names = new_paths.keys().chain(new_ids.keys());
        if name.ends_with(".flow.toml") && old_names.any(|old| flow.text.contains(old)) {
            let mut document = TomlDocument::open(root, &file)?;
            for block in document.entries("blocks") {
                rename_in_block(workspace, block, new_paths, &new_ids);
            }
            document.add_to(change);
        }
    }
    Ok(())
}

fn rename_in_block(
    workspace: &Workspace,
    block: &mut dyn TableLike,
    new_paths: &RequestRenames,
    new_ids: &RequestRenames,
) {
    let Some(settings) = block.get_mut("settings").and_then(|item| item.as_table_like_mut()) else { return };
    for (key, item) in settings.iter_mut() {
        let Some(value) = item.as_value_mut() else { continue };
        let renamed = match (key.get(), value.as_str()) {
            ("request", Some(path)) => {
                workspace.normalize_path(path).ok().and_then(|path| new_paths.get(&path).cloned())
            }
            ("tool", Some(id)) => new_id(new_ids, id),
            _ => None,
        };
        if let Some(renamed) = renamed {
            replace_value(value, renamed.into());
        }
    }
}

/// Looks up the new id of a capability, and keeps an `@scope/` that the old one starts with.
fn new_id(new_ids: &RequestRenames, id: &str) -> Option<String> {
    let scope_length = match id.find('/') {
        Some(slash) if id.starts_with('@') => slash + 1,
        _ => 0,
    };
    let (scope, bare_id) = id.split_at(scope_length);
    Some(format!("{scope}{}", new_ids.get(bare_id)?))
}

/// Replaces the string argument of each `call` in JavaScript, and never with a text that could end that string.
fn replace_arguments(call: &Regex, code: &str, new_text: impl Fn(&str) -> Option<String>) -> String {
    let replaced = call.replace_all(code, |found: &Captures| {
        let new = new_text(&found[2]).filter(|text| !text.contains(['"', '\'', '`', '\\', '$']));
        format!("{}{}", &found[1], new.as_deref().unwrap_or(&found[2]))
    });
    replaced.into_owned()
}

/// A file's text with the bytes that it was decoded from, so that it can be written back in the same encoding.
struct TextFile<'a> {
    file: &'a str,
    bytes: Vec<u8>,
    text: String,
}

impl<'a> TextFile<'a> {
    fn read(root: &Root, file: &'a str) -> Option<Self> {
        let bytes = current_bytes(root, file).ok().flatten()?;
        let text = decode_text(&bytes).ok()?;
        Some(Self { file, bytes, text })
    }

    fn rewrite(self, text: &str, change: &mut Change) {
        let after = encoded_like(&self.bytes, text);
        change.add_write(self.file, Some(self.bytes), after);
    }
}
