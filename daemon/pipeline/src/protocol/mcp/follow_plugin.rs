//! Keeps a plugin's cached tools current while its connection lasts.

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
        tokio::spawn(async move { connection.follow_tools(|listing| plugin.update_tools(&listing)).await });
    }
    Ok(())
}
