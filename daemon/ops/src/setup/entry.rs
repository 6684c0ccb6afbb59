//! `mcp setup`: a client's entry for a workspace.

use std::collections::BTreeSet;
use std::sync::Arc;

use echolot_client_configs::ServeCommand;
use echolot_common::blocking;
use echolot_policy::read_rules;
use echolot_proto::policy::Toolset;
use echolot_proto::setup::{McpClient, ServerOptions, SetUp, Snippet};
use echolot_proto::{Result, VERSION};
use echolot_workspace::Workspace;
use echolot_workspace::model::{Server, Variable};
use echolot_workspace::template::process_variable_names;

use crate::capabilities::catalogue_of;
use crate::catalogue::tool_names::default_server_name;
use crate::context::Context;
use crate::workspaces::description_of;

/// Words the entry with which a client starts `echolot serve` for a workspace.
pub fn set_up(context: &Context, SetUp { client, version, server }: SetUp) -> Result<Snippet> {
    // A bundle without a workspace asks for one when it is installed.
    let is_open_bundle = client == McpClient::Mcpb && server.workspace.is_none();
    let workspace = if is_open_bundle { None } else { Some(servable_workspace(context, &server)?) };
    let mut serve = serve_command(context, &server, workspace.as_ref());
    if let Some(version) = version {
        serve.version = version;
    }
    Ok(Snippet { snippet: serve.snippet(client)?, advice: serve.advice(client), name: serve.name })
}

/// Loads the workspace, and fails if an entry for it would start a server that ends at once. Few clients show why.
pub(crate) fn servable_workspace(context: &Context, server: &ServerOptions) -> Result<Arc<Workspace>> {
    let workspace = context.load_scope(&server.workspace, server.environment.as_deref())?.workspace;
    read_rules(&workspace.root)?;
    Ok(workspace)
}

pub(crate) fn serve_command<'a>(
    context: &'a Context,
    server: &ServerOptions,
    workspace: Option<&Arc<Workspace>>,
) -> ServeCommand<'a> {
    let description = workspace.map(|workspace| blocking(|| description_of(workspace)));
    let default_name = workspace.map_or("echolot".to_owned(), |workspace| default_server_name(&workspace.name()));
    ServeCommand {
        name: server.name.clone().unwrap_or(default_name),
        version: VERSION.into(),
        program: server.program.as_ref().map_or("echolot".into(), |program| program.to_string_lossy().into_owned()),
        workspace: description,
        options: serve_options(server),
        tool_names: workspace.map(|workspace| tool_names(context, server, workspace)).unwrap_or_default(),
        plugin_variables: workspace
            .map(|workspace| plugin_variables(workspace.servers().iter().map(|parsed| &parsed.value)))
            .unwrap_or_default(),
        caller: &context.caller,
    }
}

/// Returns the variables that MCP servers read with `$env`, sorted.
pub(super) fn plugin_variables<'a>(servers: impl Iterator<Item = &'a Server>) -> Vec<String> {
    let mut names = BTreeSet::new();
    for server in servers {
        names.extend(server.launch.texts().into_iter().flat_map(process_variable_names));
    }
    // A name goes into a client's own placeholder, where any other character could mean something.
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    names.into_iter().filter(|name| is_plain(name) && !name.starts_with(Variable::SECRET_PREFIX)).collect()
}

/// Returns the names of the tools that `serve` would list with these options.
fn tool_names(context: &Context, server: &ServerOptions, workspace: &Workspace) -> Vec<String> {
    let chosen: Vec<_> = server.toolsets.as_deref().unwrap_or("flows").split(',').chain(["requests"]).collect();
    let is_chosen = |toolset: &Toolset| chosen.contains(&"all") || chosen.contains(&toolset.name());
    let toolsets: Vec<_> = Toolset::ALL.iter().copied().filter(is_chosen).collect();
    let catalogue = blocking(|| catalogue_of(context.toolbox, &context.engine.open(&workspace.root), workspace));
    catalogue.offered(&toolsets).map(|capability| capability.name.clone()).collect()
}

/// Returns the options that `mcp setup` passes on to `serve`.
fn serve_options(params: &ServerOptions) -> Vec<String> {
    let with_values = [
        ("--env", params.environment.clone()),
        ("--policy", params.policy.as_ref().map(ToString::to_string)),
        ("--toolsets", params.toolsets.clone()),
        ("--tools", params.tools.clone()),
    ];
    let mut words = Vec::new();
    for (option, value) in with_values {
        if let Some(value) = value {
            words.extend([option.to_owned(), value]);
        }
    }
    if params.headless {
        words.push("--headless".to_owned());
    }
    if params.trust_workspace_policy {
        words.push("--trust-workspace-policy".to_owned());
    }
    words
}
