//! The `trust` command: what a workspace's files ask for beyond what a person has accepted.

use echolot_common::blocking;
use echolot_policy::WaitingDifferences;
use echolot_proto::Result;
use echolot_proto::trust::{AcceptDifference, Differences, ForgetAccepted, ListDifferences};

use crate::acceptance::scope_of_files;
use crate::context::Context;

/// Lists the differences that wait. A workspace that is yet to have its first sight has next to none.
pub fn list_differences(context: &Context, params: &ListDifferences) -> Result<Differences> {
    let root = context.load(&params.workspace)?.root;
    blocking(|| Ok(WaitingDifferences::find(context.engine.trust(), &scope_of_files(context, &root), &[])?.shown()))
}

/// Accepts a difference, if it still is what the person was shown.
pub fn accept_difference(context: &Context, params: &AcceptDifference) -> Result<()> {
    context.ensure_terminal("Accepting").map_err(|refusal| refusal.hint("Run `echolot trust` in a terminal."))?;
    let root = context.load(&params.workspace)?.root;
    let trust = context.engine.trust();
    blocking(|| {
        let scope = scope_of_files(context, &root);
        WaitingDifferences::find(trust, &scope, &[])?.only(&params.digest)?.accept(trust, &scope)
    })?;
    context.engine.note_change();
    Ok(())
}

/// Takes back what was accepted, so that the person goes through the workspace anew.
pub fn forget_accepted(context: &Context, params: &ForgetAccepted) -> Result<()> {
    context.ensure_terminal("Taking back what was accepted")?;
    let root = context.load(&params.workspace)?.root;
    blocking(|| echolot_policy::forget_accepted(context.engine.trust(), &scope_of_files(context, &root)))?;
    context.engine.note_change();
    Ok(())
}
