//! Every tool, in the order that it is listed.

use echolot_engine::names::did_you_mean;
use echolot_proto::policy::{Action, Toolset};
use echolot_proto::{Error, Result};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use crate::calls::Context;
use crate::exit::Reply;
use crate::{arguments, environments, history, mcp_servers, requests, workspace};

pub(crate) struct Tool {
    pub name: &'static str,
    title: &'static str,
    description: &'static str,
    toolset: Toolset,
    /// The most that the tool may do. The gate judges each effect by itself, and stops one that goes beyond this.
    pub action: Action,
    /// It changes nothing that exists.
    only_adds: bool,
    schema: fn() -> Value,
    pub run: fn(Context, Value) -> BoxFuture<'static, Result<Reply>>,
}

/// A row for the module `<toolset>::<tool>`, which has a `DESCRIPTION`, its `Arguments` and `run`.
macro_rules! tool {
    ($toolset:ident, $module:ident :: $name:ident, $action:ident, $title:literal) => {
        Tool {
            name: stringify!($name),
            title: $title,
            description: $module::$name::DESCRIPTION,
            toolset: Toolset::$toolset,
            action: Action::$action,
            only_adds: false,
            schema: arguments::schema::<$module::$name::Arguments>,
            run: |context, given| {
                Box::pin(async move { $module::$name::run(&context, arguments::parse(given)?).await.map(Reply::from) })
            },
        }
    };
}

#[rustfmt::skip]
const TOOLS: &[Tool] = &[
    tool!(Requests, requests::list_requests,        Read,           "List requests"),
    tool!(Requests, requests::get_request,          Read,           "Read a request"),
    tool!(Requests, requests::list_environments,    Read,           "List environments"),
    tool!(Requests, requests::create_request,       WorkspaceWrite, "Create a request").only_adds(),
    tool!(Requests, requests::update_request,       WorkspaceWrite, "Change a request"),
    tool!(Requests, requests::send_request,         UnsafeSend,     "Send a request"),
    tool!(Requests, requests::run_requests,         UnsafeSend,     "Run requests"),
    tool!(Requests, requests::query_response,       Read,           "Query a response"),
    tool!(Requests, requests::list_history,         Read,           "List history"),
    tool!(Requests, requests::check_graphql,        Read,           "Check a GraphQL query"),
    tool!(Requests, requests::fetch_graphql_schema, UnsafeSend,     "Fetch a GraphQL schema").only_adds(),
    tool!(Requests, requests::await_approval,       Read,           "Wait for an approval"),

    tool!(Workspace, workspace::create_folder,    WorkspaceWrite, "Create a folder").only_adds(),
    tool!(Workspace, workspace::move_item,        WorkspaceWrite, "Move or rename"),
    tool!(Workspace, workspace::duplicate_item,   WorkspaceWrite, "Copy a request or folder").only_adds(),
    tool!(Workspace, workspace::delete_item,      Destructive,    "Delete a request or folder"),
    tool!(Workspace, workspace::save_folder_auth, WorkspaceWrite, "Set a folder's auth"),
    tool!(Workspace, workspace::set_variable,     WorkspaceWrite, "Set a variable"),
    tool!(Workspace, workspace::save_file,        WorkspaceWrite, "Save a data file"),
    tool!(Workspace, workspace::import,           WorkspaceWrite, "Import requests").only_adds(),

    tool!(Environments, environments::save_environment,   WorkspaceWrite, "Save an environment"),
    tool!(Environments, environments::delete_environment, Destructive,    "Delete an environment"),

    tool!(McpServers, mcp_servers::list_mcp_servers,  Read,           "List MCP servers"),
    tool!(McpServers, mcp_servers::save_mcp_server,   WorkspaceWrite, "Save an MCP server"),
    tool!(McpServers, mcp_servers::check_mcp_server,  SafeSend,       "Check an MCP server").only_adds(),
    tool!(McpServers, mcp_servers::delete_mcp_server, Destructive,    "Delete an MCP server"),

    tool!(History, history::open_exchange,     Read,           "Open an exchange"),
    tool!(History, history::compare_exchanges, Read,           "Compare exchanges"),
    tool!(History, history::delete_history,    Destructive,    "Delete history"),
];

pub(crate) fn offered(toolsets: &[Toolset]) -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter().filter(|tool| tool.toolset == Toolset::Requests || toolsets.contains(&tool.toolset))
}

pub(crate) fn find(toolsets: &[Toolset], name: &str) -> Result<&'static Tool> {
    offered(toolsets).find(|tool| tool.name == name).ok_or_else(|| {
        let suggestion = did_you_mean(name, offered(toolsets).map(|tool| tool.name));
        Error::usage(format!("There is no tool `{name}`.")).hint(suggestion.unwrap_or("See tools/list.".into()))
    })
}

impl Tool {
    const fn only_adds(self) -> Self {
        Self { only_adds: true, ..self }
    }

    pub fn definition(&self) -> Value {
        // Clients may repeat a call that is marked read-only or idempotent, so no send is.
        let only_reads = self.action == Action::Read;
        json!({
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": (self.schema)(),
            "annotations": {
                "readOnlyHint": only_reads,
                "idempotentHint": only_reads,
                "destructiveHint": !only_reads && !self.only_adds,
                "openWorldHint": matches!(self.action, Action::SafeSend | Action::UnsafeSend),
            },
        })
    }
}
