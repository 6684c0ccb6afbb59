//! A workspace as its own plugin would list its tools without end. Its file shows that, or else the server that it starts.

use std::path::Path;

use echolot_mcp_client::Connection;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Caller, Code, Error, Result};
use echolot_request::{LINEAGE, Scope, workspace_mark};
use echolot_workspace::model::Server;
use echolot_workspace::{Root, Workspace, locate};

/// What an agent's client is told, and so what tells a workspace that it has reached itself.
pub fn server_title(root: &Root) -> String {
    format!("Echolot ({})", workspace_mark(root))
}

pub fn refuse_serving_itself(caller: &Caller, root: &Root) -> Result<()> {
    let is_own_plugin = caller.variable(LINEAGE).is_some_and(|marks| marks.contains(&workspace_mark(root)));
    if is_own_plugin { Err(refusal("This server")) } else { Ok(()) }
}

pub fn refuse_by_greeting(root: &Root, server: &Server, connection: &Connection) -> Result<()> {
    let title = connection.greeting.identity.as_ref().and_then(|identity| identity.title.as_deref());
    if title.is_some_and(|title| title.contains(&workspace_mark(root))) {
        Err(refusal(&format!("`{}`", server.slug)))
    } else {
        Ok(())
    }
}

pub fn refuse_itself(workspace: &Workspace, server: &Server) -> Result<()> {
    let Launch::Stdio { command, arguments, directory, .. } = &server.launch else { return Ok(()) };
    let is_echolot = Path::new(command).file_stem().is_some_and(|name| name == "echolot");
    let serve =
        arguments.windows(2).position(|words| words == ["mcp", "serve"]).filter(|_| is_echolot && server.agent_tools);
    let Some(words) = serve.map(|at| &arguments[at + 2..]) else { return Ok(()) };
    let caller =
        Caller { directory: workspace.root.path().join(directory.as_deref().unwrap_or(".")), ..Caller::default() };
    let named = words.iter().find_map(|word| locate(Some(Path::new(word)), &caller).ok());
    let has_no_path = || words.iter().all(|word| !word.contains(['/', '{']) && !word.ends_with(".echolot"));
    let served = named.or_else(|| locate(None, &caller).ok().filter(|_| has_no_path()));
    if served.as_ref() == Some(&workspace.root) { Err(refusal(&format!("`{}`", server.slug))) } else { Ok(()) }
}

pub fn plugin_diagnostics(scope: &Scope) -> Vec<Diagnostic> {
    let diagnostic = |server: Server| {
        let (Error { message, hint, .. }, file) =
            (refuse_itself(&scope.workspace, &server).err()?, Server::file_of(&server.slug));
        let line = scope.workspace.line_of(&file, "agent-tools");
        Some(Diagnostic { severity: Severity::Error, file, line, message, remedy: hint.unwrap_or_default() })
    };
    scope.workspace.servers().into_iter().filter_map(|parsed| diagnostic(parsed.value)).collect()
}

fn refusal(server: &str) -> Error {
    Error::new(Code::InvalidFile, format!("{server} serves this workspace itself, so it is refused as its plugin."))
        .hint("Remove the server, or its `agent-tools`.")
}
