//! Keeps the record of what was accepted in step with what commands and tools change.

use echolot_auth::store::ItemKey;
use echolot_common::blocking;
use echolot_policy::{OwnChange, SecretOrigins, note_new_workspace, note_proposals};
use echolot_proto::Result;
use echolot_request::{ActorKind, Scope};
use echolot_workspace::model::Server;
use echolot_workspace::{MANIFEST, Root, Workspace};

use crate::context::Context;

/// Makes the change of a person's command by `write`. What that adds to the workspace is accepted.
pub(crate) fn accepting(context: &Context, root: &Root, write: impl FnOnce() -> Result<()>) -> Result<()> {
    let trust = context.engine.trust();
    if !root.holds(MANIFEST) {
        note_new(context, root);
    }
    let change = blocking(|| OwnChange::begin(trust, &scope_of_files(context, root)));
    write()?;
    warn_if_failed(change.and_then(|change| blocking(|| change.finish(trust, &scope_of_files(context, root)))));
    Ok(())
}

/// Notes the hosts that an agent's write has left waiting.
pub(crate) fn note_agents_write(context: &Context, root: &Root) {
    warn_if_failed(blocking(|| note_proposals(context.engine.trust(), &scope_of_files(context, root))));
}

/// Notes that a person makes a new workspace at `root`, which so does not go on with the record of an earlier one.
pub(crate) fn note_new(context: &Context, root: &Root) {
    if context.actor.is_person() {
        warn_if_failed(note_new_workspace(context.engine.trust(), &scope_of_files(context, root)));
    }
}

/// Accepts what it takes to connect to a server that a person has just reviewed.
pub(crate) fn accept_server(context: &Context, root: &Root, server: &Server) -> Result<()> {
    blocking(|| echolot_policy::accept_server(context.engine.trust(), &scope_of_files(context, root), server))
}

/// Notes that a secret or a sign-in has been stored, and says where the secret `key` goes. `typed` is its value.
pub(crate) fn note_stored(
    context: &Context,
    root: &Root,
    key: Option<&ItemKey>,
    typed: Option<&str>,
) -> Result<SecretOrigins> {
    blocking(|| {
        let scope = context.engine.scope(Workspace::load(root.clone()), &context.caller, context.actor.kind(), None);
        echolot_policy::note_stored(context.engine.trust(), &scope, key, typed)
    })
}

/// A scope of the files as they are now, with nothing held back and nothing captured.
pub(crate) fn scope_of_files(context: &Context, root: &Root) -> Scope {
    context.engine.scope(Workspace::load(root.clone()), &context.caller, ActorKind::Person, None)
}

/// The files have been changed by now, and whatever the record misses is only asked about later.
fn warn_if_failed(outcome: Result<()>) {
    if let Err(cause) = outcome {
        tracing::warn!("The record of what was accepted could not follow a change. {cause}");
    }
}
