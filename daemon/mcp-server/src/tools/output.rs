//! Pieces of results that several toolsets share.

use echolot_proto::flow::CheckedFlow;
use echolot_proto::import::Note;
use echolot_proto::text::shorten;
use echolot_redact::Redactor;
use serde_json::{Value, json};

/// How many of the places that an import's note is about are named.
const MAX_NOTE_PLACES: usize = 10;

/// Leaves out the members that are null or empty lists, which a model would pay for on every turn after this one.
pub(super) fn without_empty(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, member| !member.is_null() && !member.as_array().is_some_and(Vec::is_empty));
    }
    object
}

/// Redacts a text and then cuts it to `max_length`, so that no cut can leave half a secret.
pub(super) fn excerpt(text: &str, max_length: usize, redactor: &Redactor) -> String {
    shorten(&redactor.text(text), max_length)
}

/// The notes on what an import or a spec's sync could not carry over.
pub(super) fn describe_import_notes(notes: Vec<Note>) -> Vec<Value> {
    notes.into_iter().map(describe_import_note).collect()
}

fn describe_import_note(note: Note) -> Value {
    let Note { message, mut places } = note;
    let left_out = (places.len() > MAX_NOTE_PLACES).then(|| places.len() - MAX_NOTE_PLACES);
    places.truncate(MAX_NOTE_PLACES);
    without_empty(json!({"message": message, "at": places, "and_more": left_out}))
}

pub(super) fn describe_checked_flow(checked: &CheckedFlow) -> Value {
    json!({"ok": checked.ok, "file": checked.file, "diagnostics": checked.diagnostics})
}
