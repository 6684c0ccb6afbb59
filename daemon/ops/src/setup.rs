//! `mcp setup`: a client's entry for a workspace.

use echolot_client_configs::ServeCommand;
use echolot_policy::read_rules;
use echolot_proto::setup::{McpClient, SetUp, Snippet};
use echolot_proto::workspace::Describe;
use echolot_proto::{Result, VERSION};
use echolot_workspace::Root;

use crate::context::Context;
use crate::workspaces::describe;

/// Cursor wants a server's name and a tool's together under 60 characters.
const MAX_DEFAULT_NAME: usize = 32;

pub fn set_up(context: &Context, order: SetUp) -> Result<Snippet> {
    let SetUp { client, workspace, name, version, program, environment, policy, toolsets, tools, .. } = order;
    let asks_for_one = client == McpClient::Mcpb && workspace.is_none();
    let wanted = Describe { workspace, environment: environment.clone() };
    let workspace = (!asks_for_one).then(|| describe(context, &wanted)).transpose()?;
    if let Some(workspace) = &workspace {
        // The entry would start a server that ends at once, and few clients show why.
        read_rules(&Root::at(&workspace.path)?)?;
    }
    let mut usual = workspace.as_ref().map_or("echolot".into(), |workspace| format!("echolot-{}", workspace.slug));
    usual.truncate(MAX_DEFAULT_NAME);
    let passed_on = [
        ("--env", environment),
        ("--policy", policy.map(|it| it.to_string())),
        ("--toolsets", toolsets),
        ("--tools", tools),
    ];
    let options = passed_on.into_iter().filter_map(|(option, value)| Some([option.to_owned(), value?]));
    let flags = [("--headless", order.headless), ("--trust-workspace-policy", order.trust_workspace_policy)];
    let flags = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.to_owned());
    let serve = ServeCommand {
        name: name.unwrap_or_else(|| usual.trim_end_matches('-').into()),
        version: version.unwrap_or(VERSION.into()),
        program: program.map_or("echolot".into(), |program| program.to_string_lossy().into_owned()),
        workspace,
        options: options.flatten().chain(flags).collect(),
        home: context.caller.variable("ECHOLOT_HOME").map(|home| context.caller.resolve(home).to_string_lossy().into()),
    };
    Ok(Snippet { snippet: serve.snippet(client)?, advice: serve.advice(client), name: serve.name })
}
