//! `mcp setup`: a client's entry for a workspace.

use echolot_client_configs::ServeCommand;
use echolot_policy::read_rules;
use echolot_proto::setup::{McpClient, SetUp, Snippet};
use echolot_proto::workspace::{Describe, Description};
use echolot_proto::{Result, VERSION};
use echolot_workspace::Root;

use crate::context::Context;
use crate::workspaces::describe;

/// Cursor wants a server's name and a tool's together under 60 characters.
const MAX_DEFAULT_NAME: usize = 32;

/// Words the entry with which a client starts `echolot serve` for a workspace.
pub fn set_up(context: &Context, params: SetUp) -> Result<Snippet> {
    let client = params.client;
    // A bundle without a workspace asks for one when it is installed.
    let workspace = if client == McpClient::Mcpb && params.workspace.is_none() {
        None
    } else {
        let wanted = Describe { workspace: params.workspace.clone(), environment: params.environment.clone() };
        let workspace = describe(context, &wanted)?;
        // With broken rules the entry would start a server that ends at once, and few clients show why.
        read_rules(&Root::at(&workspace.path)?)?;
        Some(workspace)
    };
    let options = serve_options(&params);
    let home = context.caller.variable("ECHOLOT_HOME").map(|home| context.caller.resolve(home));
    let serve = ServeCommand {
        name: params.name.unwrap_or_else(|| default_name(workspace.as_ref())),
        version: params.version.unwrap_or(VERSION.into()),
        program: params.program.map_or("echolot".into(), |program| program.to_string_lossy().into_owned()),
        workspace,
        options,
        home: home.map(|home| home.to_string_lossy().into()),
    };
    Ok(Snippet { snippet: serve.snippet(client)?, advice: serve.advice(client), name: serve.name })
}

fn default_name(workspace: Option<&Description>) -> String {
    let Some(workspace) = workspace else { return "echolot".to_owned() };
    let mut name = format!("echolot-{}", workspace.slug);
    name.truncate(MAX_DEFAULT_NAME);
    name.trim_end_matches('-').to_owned()
}

/// Returns the options that `mcp setup` passes on to `serve`.
fn serve_options(params: &SetUp) -> Vec<String> {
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
