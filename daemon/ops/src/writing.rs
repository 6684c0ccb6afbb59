//! How a tool changes a workspace.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_pipeline::permitted;
use echolot_policy::{Authored, Effect, write_as_author};
use echolot_proto::Result;
use echolot_workspace::edit::Change;

use crate::context::Context;

/// Passes the gate, and makes the change. `authored` is what in it can decide where a request or a secret goes.
pub async fn write_change(context: &Context, subject: &str, change: &Change, authored: &[Authored<'_>]) -> Result<()> {
    if change.is_empty() {
        return context.permit(Effect::read(subject)).await.map(drop);
    }
    let permit = context.permit(blocking(|| Effect::write(subject, change))).await?;
    // Against the files as they are now, since the question may have waited.
    blocking(|| {
        write_as_author(
            context.engine.trust(),
            context.actor.agent().map(Arc::as_ref),
            &context.session_scope()?,
            authored,
            || permitted::write(permit, change),
        )
    })
}
