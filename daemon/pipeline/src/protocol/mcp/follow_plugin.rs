//! Keeps a plugin's cached tools current while its connection lasts.

use echolot_mcp_client::{Connection, ListChange, ListKind};
use echolot_proto::Result;
use echolot_request::{Draft, Scope, Sharing};

use super::connect::ConnectionLease;
use crate::pipeline::Pipeline;
use crate::plugin::Plugin;
use crate::plugin::itself::refuse_by_greeting;

/// Updates a plugin's tools as its server announces them, for as long as the connection lasts.
///
/// This does nothing for a draft that is not a plugin's, and fails for a plugin that serves this very workspace.
pub fn follow_plugin(pipeline: &Pipeline, scope: &Scope, draft: &Draft, acquired: &ConnectionLease) -> Result<()> {
    let Some(mcp) = draft.mcp().filter(|mcp| mcp.sharing == Sharing::Keep) else { return Ok(()) };
    let Some(plugin) = Plugin::of(&pipeline.servers, &mcp.server) else { return Ok(()) };
    if let Err(error) = refuse_by_greeting(&scope.workspace.root, &plugin.server, acquired.connection()?) {
        acquired.retire();
        return Err(error);
    }
    if let Some(connection) = acquired.follower() {
        let servers = pipeline.servers.clone();
        tokio::spawn(async move {
            let on_change = |change| match change {
                ListChange::Tools(listing) => plugin.update_tools(&connection.greeting, &listing),
                ListChange::Resources => servers.note_list_change(ListKind::Resources),
                ListChange::Prompts => servers.note_list_change(ListKind::Prompts),
            };
            connection.follow_lists(on_change).await;
        });
    }
    Ok(())
}

/// Caches the tools of a plugin that was connected to for another purpose, so that an agent's first list has them.
pub async fn remember_plugin(pipeline: &Pipeline, scope: &Scope, draft: &Draft, connection: &Connection) {
    let Some(plugin) = draft.mcp().and_then(|mcp| Plugin::of(&pipeline.servers, &mcp.server)) else { return };
    let is_itself = refuse_by_greeting(&scope.workspace.root, &plugin.server, connection).is_err();
    if !is_itself && !scope.reviews.are_waived() && !plugin.is_fresh() {
        plugin.update_tools(&connection.greeting, &connection.read_tools().await);
    }
}
