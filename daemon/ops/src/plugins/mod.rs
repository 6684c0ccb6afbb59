//! A workspace's MCP servers with `agent-tools = true`, whose tools agents reach through the gate.

pub(crate) mod call;
mod install;
pub(crate) mod listing;

use echolot_pipeline::Plugin;
use echolot_proto::Result;
use echolot_proto::inspect::servers::{AcceptChangedTool, ChangedTool, ListChangedTools};

use crate::context::Context;

pub use call::{PluginAnswer, call_plugin};
pub use install::install_plugin;
pub use listing::{plugin_statuses, wait_for_plugins};

pub fn changed_tools(context: &Context, order: &ListChangedTools) -> Result<Vec<ChangedTool>> {
    let scope = context.scope(context.load(&order.workspace)?, None, &[])?;
    Ok(Plugin::all(&context.open_workspace(&scope).servers, &scope.workspace)
        .iter()
        .flat_map(Plugin::changes)
        .collect())
}

pub fn accept_changed_tool(context: &Context, order: &AcceptChangedTool) -> Result<()> {
    context.ensure_terminal("A review")?;
    let scope = context.scope(context.load(&order.workspace)?, None, &[])?;
    Plugin::named(&context.open_workspace(&scope).servers, &scope.workspace, &order.changed.server)?
        .accept(&order.changed)
}
