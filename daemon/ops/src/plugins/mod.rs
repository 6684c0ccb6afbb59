//! A workspace's MCP servers with `agent-tools = true`, whose tools agents reach through the gate.

pub(crate) mod call;
mod install;
pub(crate) mod listing;
mod lists;
mod subscription;

use echolot_pipeline::Plugin;
pub use echolot_pipeline::PluginStatus;
use echolot_proto::Result;
use echolot_proto::inspect::servers::{AcceptChangedTool, ChangedTool, ListChangedTools};

use crate::context::Context;

pub use call::{PluginAnswer, PluginError, call_plugin, take_restart};
pub use install::install_plugin;
pub use listing::{plugin_statuses, wait_for_first_lists, wait_for_plugins};
pub use lists::{PluginItem, completes, find_prompt, find_resource, list_editions, plugin_items};
pub use subscription::follow_resource;

/// Lists the plugins' tools that have changed since a person last accepted them.
pub fn changed_tools(context: &Context, params: &ListChangedTools) -> Result<Vec<ChangedTool>> {
    let scope = context.load_scope(&params.workspace, None)?;
    let plugins = Plugin::all(&context.open_workspace(&scope).servers, &scope.workspace);
    Ok(plugins.iter().flat_map(Plugin::changes).collect())
}

/// Records that a person has reviewed the change to a plugin's tool.
pub fn accept_changed_tool(context: &Context, params: &AcceptChangedTool) -> Result<()> {
    context.ensure_terminal("A review")?;
    let scope = context.load_scope(&params.workspace, None)?;
    let plugin = Plugin::named(&context.open_workspace(&scope).servers, &scope.workspace, &params.changed.server)?;
    plugin.accept(&params.changed)
}
