//! Brings one file's text to what an owner wants, and keeps its record in step. It touches no disk.

use std::path::Path;

use echolot_proto::setup::{FileChange, Purpose};
use serde_json::Value;

use super::record::{FileRecord, Owner, RecordedEdit};
use crate::document::layout::Layout;
use crate::document::{Document, Operation};
use crate::edit::{Edit, FileEdit};

/// A file and its record after the edits of one owner.
pub(super) struct Revision {
    pub text: Option<String>,
    pub record: FileRecord,
    pub changes: Vec<FileChange>,
    /// What stays as the person has it, each as a sentence.
    pub left: Vec<String>,
}

/// Makes the `wanted` edits, and takes back the owner's others unless someone else needs them.
pub(super) fn revise(
    file: &Path,
    text: Option<String>,
    record: FileRecord,
    owner: &Owner,
    wanted: &[&FileEdit],
) -> Result<Revision, String> {
    let mut document = Document::parse(record.format, text.clone())?;
    let original = original_text(&document, &record)?;
    let mut revision = Revision { text, record, changes: Vec::new(), left: Vec::new() };
    revision.record.is_new |= revision.text.is_none();

    for recorded in revision.release(owner, wanted) {
        revision.take_back(&recorded, &mut document, file, owner)?;
    }
    remove_empty_containers(&mut document, &revision.record)?;
    revision.record.containers.retain(|keys| document.get(keys).is_some());
    for file_edit in wanted {
        revision.make(file_edit, &mut document, file, owner)?;
    }

    if revision.changes.is_empty() {
        return Ok(revision);
    }
    if revision.record.edits.is_empty() {
        revision.text = original;
        return Ok(revision);
    }
    let reverted = reverted_text(&document, &revision.record)?;
    revision.record.layout = reverted.zip(original).and_then(|(from, to)| Layout::between(&from, &to));
    revision.text = document.text().map(str::to_owned);
    Ok(revision)
}

impl Revision {
    /// Ends the owner's claim to what it no longer wants, and returns the edits that nobody needs, the latest first.
    fn release(&mut self, owner: &Owner, wanted: &[&FileEdit]) -> Vec<RecordedEdit> {
        for recorded in &mut self.record.edits {
            if !wanted.iter().any(|file_edit| file_edit.edit.has_place_of(&recorded.edit)) {
                recorded.owners.remove(owner);
            }
        }
        let mut unneeded: Vec<_> = self.record.edits.extract_if(.., |recorded| recorded.owners.is_empty()).collect();
        unneeded.reverse();
        unneeded
    }

    fn take_back(
        &mut self,
        recorded: &RecordedEdit,
        document: &mut Document,
        file: &Path,
        owner: &Owner,
    ) -> Result<(), String> {
        let RecordedEdit { edit, purpose, replaced, .. } = recorded;
        let found = edit.found_in(document);
        if edit.holds_in(document) {
            self.changes.push(change(file, owner, *purpose, edit, Some(edit.value()), replaced.as_ref()));
            edit.revert(document, replaced.as_ref())?;
        } else if found.is_some() && found != replaced.as_ref() {
            self.left.push(format!("{} was changed after setup wrote it, and stays.", place(file, edit)));
        }
        Ok(())
    }

    fn make(&mut self, wanted: &FileEdit, document: &mut Document, file: &Path, owner: &Owner) -> Result<(), String> {
        let FileEdit { edit, purpose, .. } = wanted;
        let earlier = self.record.edits.iter_mut().find(|recorded| recorded.edit.has_place_of(edit));
        if edit.holds_in(document) {
            if let Some(recorded) = earlier {
                recorded.owners.insert(owner.clone());
            }
            return Ok(());
        }
        let found = edit.found_in(document).cloned();
        let own_edit = earlier.as_deref().filter(|recorded| recorded.edit.holds_in(document));
        if edit.keys.is_empty() && found.is_some() && own_edit.is_none() {
            self.left.push(format!("{} differs from what setup would write, and stays.", file.display()));
            return Ok(());
        }
        self.changes.push(change(file, owner, *purpose, edit, found.as_ref(), Some(edit.value())));

        let replaced = own_edit.map_or(found, |recorded| recorded.replaced.clone());
        let mut recorded =
            RecordedEdit { edit: edit.clone(), purpose: *purpose, replaced, owners: [owner.clone()].into() };
        match earlier {
            Some(earlier) => {
                recorded.owners.append(&mut earlier.owners);
                *earlier = recorded;
            }
            None => self.record.edits.push(recorded),
        }
        self.record.containers.extend(edit.missing_containers(document));
        edit.make(document)
    }
}

/// The text that the file would have without any of the recorded edits, in its own layout if that is still known.
fn original_text(document: &Document, record: &FileRecord) -> Result<Option<String>, String> {
    let Some(reverted) = reverted_text(document, record)? else { return Ok(None) };
    let restored = record.layout.as_ref().and_then(|layout| layout.restore(&reverted));
    Ok(Some(restored.unwrap_or(reverted)))
}

/// The text once every recorded edit that still holds is taken back. It is `None` if the file goes with them.
fn reverted_text(document: &Document, record: &FileRecord) -> Result<Option<String>, String> {
    let mut document = document.clone();
    for recorded in record.edits.iter().rev() {
        if recorded.edit.holds_in(&document) {
            recorded.edit.revert(&mut document, recorded.replaced.as_ref())?;
        }
    }
    remove_empty_containers(&mut document, record)?;
    if record.is_new && document.is_blank() {
        return Ok(None);
    }
    Ok(document.text().map(str::to_owned))
}

fn remove_empty_containers(document: &mut Document, record: &FileRecord) -> Result<(), String> {
    // In reverse order, a container comes before the one that it lies in.
    for keys in record.containers.iter().rev() {
        let is_empty = match document.get(keys) {
            Some(Value::Object(fields)) => fields.is_empty(),
            Some(Value::Array(items)) => items.is_empty(),
            _ => false,
        };
        if is_empty {
            document.change(keys, Operation::Remove)?;
        }
    }
    Ok(())
}

fn change(
    file: &Path,
    owner: &Owner,
    purpose: Purpose,
    edit: &Edit,
    before: Option<&Value>,
    after: Option<&Value>,
) -> FileChange {
    FileChange {
        file: file.to_owned(),
        client: owner.client,
        purpose,
        keys: edit.keys.clone(),
        before: before.cloned(),
        after: after.cloned(),
    }
}

fn place(file: &Path, edit: &Edit) -> String {
    match edit.keys.as_slice() {
        [] => file.display().to_string(),
        keys => format!("`{}` in {}", keys.join("."), file.display()),
    }
}
