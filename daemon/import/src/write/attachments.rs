//! Brings the files that bodies name into the workspace, from where alone they can be sent.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use echolot_proto::import::MAX_IMPORT;
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::{Root, names};

use crate::plan::{Body, Content, Plan, walk};

/// Afterwards each body names its file from the workspace's folder.
pub(super) fn gather(plan: &mut Plan, root: &Root, beside: Option<&Path>) -> Result<()> {
    let folder = format!("files/{}", names::unique_slug(&plan.name, |slug| root.holds(&format!("files/{slug}"))));
    let (mut targets, mut taken, mut room) = (HashMap::new(), HashSet::new(), MAX_IMPORT);
    let mut too_large = None;
    walk(&mut plan.items, "", &mut |place, item| {
        let Content::Request(request) = &mut item.content else { return };
        let sources = match &mut request.body {
            Body::File(source) => vec![(source, true)],
            Body::Parts(all) => {
                all.iter_mut().filter(|it| it.is_file).map(|it| (&mut it.field.value, it.field.enabled)).collect()
            }
            _ => Vec::new(),
        };
        for (source, is_sent) in sources {
            let (target, is_copied) = targets.entry(source.replace('\\', "/")).or_insert_with_key(|source| {
                // The name is sent too, so it stays, and a second file of that name gets a folder.
                let name = source.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | "..")).unwrap_or("file");
                let mut target = format!("{folder}/{name}");
                if !taken.insert(target.to_lowercase()) {
                    target = format!("{folder}-{}/{name}", &names::slug(source));
                }
                let content = match beside.and_then(|beside| find_within(beside, source)) {
                    Some((_, size)) if size > room => {
                        too_large.get_or_insert_with(|| source.clone());
                        None
                    }
                    found => found.and_then(|(file, _)| fs::read(file).ok()),
                };
                let is_copied = content.is_some();
                room = room.saturating_sub(content.as_ref().map_or(0, |content| content.len() as u64));
                plan.files.extend(content.map(|content| (target.clone(), content)));
                (target, is_copied)
            });
            if !*is_copied && is_sent {
                let rule = "Only visible files in the source's folder are copied.";
                plan.notes.add(place, format!("Copy the file `{source}` to {target} in the workspace. {rule}"));
            }
            source.clone_from(target);
        }
    });
    let Some(source) = too_large else { return Ok(()) };
    let message = format!("With `{source}`, the files to upload are larger than the limit of {}.", bytes(MAX_IMPORT));
    Err(Error::new(Code::Limit, message)
        .hint("Move that file away and import again. The report then says where it goes."))
}

/// The file and its size. Someone else's collection must not choose which of this machine's files are sent.
fn find_within(folder: &Path, source: &str) -> Option<(PathBuf, u64)> {
    let (folder, file) = (folder.canonicalize().ok()?, folder.join(source).canonicalize().ok()?);
    let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
    let is_visible = !file.strip_prefix(folder).ok()?.components().any(is_hidden);
    let metadata = file.metadata().ok().filter(|metadata| is_visible && metadata.is_file())?;
    Some((file, metadata.len()))
}
