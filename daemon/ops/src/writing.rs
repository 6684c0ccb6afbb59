//! How tools and commands change a workspace's files.

use echolot_common::blocking;
use echolot_pipeline::permitted;
use echolot_policy::Effect;
use echolot_proto::Result;
use echolot_workspace::Workspace;
use echolot_workspace::edit::Change;

use crate::acceptance::{accepting, note_agents_write};
use crate::context::Context;

/// Passes the gate, and makes a tool's change. That accepts nothing, also if a person has allowed it.
pub async fn write_change(context: &Context, subject: &str, change: &Change) -> Result<()> {
    if change.is_empty() {
        let _permit = context.permit(Effect::read(subject)).await?;
        return Ok(());
    }
    let effect = blocking(|| Effect::write(subject, change));
    let permit = context.permit(effect).await?;
    permitted::write(permit, change)?;
    note_agents_write(context, &context.session()?.root);
    Ok(())
}

/// Makes the change of a person's command. It fails for an agent.
pub fn write_as_person(context: &Context, change: &Change) -> Result<()> {
    let permit = context.actor.permit_person()?;
    permitted::write(permit, change)
}

/// Makes the change of a command that an agent's shell may run too, for which it is as [`write_change`].
pub async fn write_for_command(context: &Context, change: &Change) -> Result<()> {
    if context.actor.is_person() {
        return accepting(context, change.root(), || write_as_person(context, change));
    }
    write_change(context, &change.summary(), change).await
}

/// Works out the change that moves one file to the trash folder.
pub fn plan_deletion(context: &Context, workspace: &Workspace, file: &str) -> Result<Change> {
    let mut change = Change::new(&workspace.root);
    change.delete(file, &context.engine.trash()?)?;
    Ok(change)
}
