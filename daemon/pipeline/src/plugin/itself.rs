//! Refuses a workspace as its own plugin, which would list its tools without end.
//!
//! The server's file may show that, or else the environment of the process that it starts, or else its greeting.

use std::path::Path;

use echolot_mcp_client::Connection;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::workspace::{Diagnostic, Severity};
use echolot_proto::{Caller, Code, Error, Result};
use echolot_request::{LINEAGE, Scope, workspace_mark};
use echolot_workspace::model::Server;
use echolot_workspace::{Root, Workspace, locate};

/// Fails if `server` is a plugin whose command is `echolot mcp serve` for `workspace`.
pub fn refuse_itself(workspace: &Workspace, server: &Server) -> Result<()> {
    if server.agent_tools && served_root(workspace, server).as_ref() == Some(&workspace.root) {
        return Err(refusal(&format!("`{}`", server.slug)));
    }
    Ok(())
}

/// Fails if this process was started, directly or not, by the workspace that it is to serve.
pub fn refuse_serving_itself(caller: &Caller, root: &Root) -> Result<()> {
    let is_own_plugin = caller.variable(LINEAGE).is_some_and(|marks| marks.contains(&workspace_mark(root)));
    if is_own_plugin { Err(refusal("This server")) } else { Ok(()) }
}

/// Fails if a plugin has greeted with the [`server_title`] of the workspace at `root`.
pub fn refuse_by_greeting(root: &Root, server: &Server, connection: &Connection) -> Result<()> {
    let title = connection.greeting.identity.as_ref().and_then(|identity| identity.title.as_deref());
    if title.is_some_and(|title| title.contains(&workspace_mark(root))) {
        return Err(refusal(&format!("`{}`", server.slug)));
    }
    Ok(())
}

/// The title that Echolot greets an agent's client with. By it, a workspace can tell that it has connected to itself.
pub fn server_title(root: &Root) -> String {
    format!("Echolot ({})", workspace_mark(root))
}

/// A diagnostic for each server that [`refuse_itself`] refuses.
pub fn plugin_diagnostics(scope: &Scope) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for parsed in scope.workspace.servers() {
        let server = parsed.value;
        let Err(Error { message, hint, .. }) = refuse_itself(&scope.workspace, &server) else { continue };
        let file = Server::file_of(&server.slug);
        let line = scope.workspace.line_of(&file, "agent-tools");
        diagnostics.push(Diagnostic {
            severity: Severity::Error,
            file,
            line,
            message,
            remedy: hint.unwrap_or_default(),
        });
    }
    diagnostics
}

/// The workspace that `server` serves, if its command is `echolot mcp serve` and its arguments tell which.
fn served_root(workspace: &Workspace, server: &Server) -> Option<Root> {
    let Launch::Stdio { command, arguments, directory, .. } = &server.launch else { return None };
    if Path::new(command).file_stem()? != "echolot" {
        return None;
    }
    let subcommand = arguments.windows(2).position(|words| words == ["mcp", "serve"])?;
    let serve_arguments = &arguments[subcommand + 2..];
    let directory = workspace.root.path().join(directory.as_deref().unwrap_or("."));
    let caller = Caller { directory, ..Caller::default() };
    if let Some(named) = serve_arguments.iter().find_map(|word| locate(Some(Path::new(word)), &caller).ok()) {
        return Some(named);
    }
    // Without a path or a template among the arguments, the command serves the workspace of its directory.
    let of_directory = locate(None, &caller).ok()?;
    let may_name_path = serve_arguments.iter().any(|word| word.contains(['/', '{']) || word.ends_with(".echolot"));
    if may_name_path { None } else { Some(of_directory) }
}

fn refusal(server: &str) -> Error {
    Error::new(Code::InvalidFile, format!("{server} serves this workspace itself, so it is refused as its plugin."))
        .hint("Remove the server, or its `agent-tools`.")
}
