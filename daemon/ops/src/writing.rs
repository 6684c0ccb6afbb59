//! How tools and commands change a workspace's files.

use std::sync::Arc;

use echolot_common::blocking;
use echolot_pipeline::permitted;
use echolot_policy::{Authored, Effect, write_as_author};
use echolot_proto::Result;
use echolot_workspace::Workspace;
use echolot_workspace::edit::Change;

use crate::context::Context;

/// Passes the gate, and makes a tool's change. `authored` is what in it can decide where a request or a secret goes.
pub async fn write_change(context: &Context, subject: &str, change: &Change, authored: &[Authored<'_>]) -> Result<()> {
    if change.is_empty() {
        let _permit = context.permit(Effect::read(subject)).await?;
        return Ok(());
    }
    let effect = blocking(|| Effect::write(subject, change));
    let permit = context.permit(effect).await?;
    blocking(|| {
        // The files are read again, since the question may have waited.
        let scope = context.session_scope()?;
        let author = context.actor.agent().map(Arc::as_ref);
        write_as_author(context.engine.trust(), author, &scope, authored, || permitted::write(permit, change))
    })
}

/// Makes the change of a person's command. It fails for an agent.
pub fn write_as_person(context: &Context, change: &Change) -> Result<()> {
    let permit = context.actor.permit_person()?;
    permitted::write(permit, change)
}

/// Works out the change that moves one file to the trash folder.
pub fn plan_deletion(context: &Context, workspace: &Workspace, file: &str) -> Result<Change> {
    let mut change = Change::new(&workspace.root);
    change.delete(file, &context.engine.trash()?)?;
    Ok(change)
}

/// Lists the URLs and the variables, each a name and a value, that an import brings, for [`write_change`].
pub fn authored_by_import<'a>(urls: &'a [String], variables: &'a [(String, String)]) -> Vec<Authored<'a>> {
    let urls = urls.iter().map(|url| Authored::Url(url));
    let variables = variables.iter().map(|(name, value)| Authored::Variable(name, value));
    urls.chain(variables).collect()
}
