//! The table of Echolot's own tools.
//!
//! Each folder here is a toolset, and each file in it is one tool. That file has the tool's `DESCRIPTION`, its
//! `Arguments` and a function `run`. The files beside the folders hold what several toolsets share.
//!
//! The doc comments on `Arguments`, and on the types in it, become the JSON Schema that agents read.

// The toolsets.
mod environments;
mod flow_editing;
mod flows;
mod history;
mod mcp_servers;
mod meta;
mod mocks;
mod requests;
mod specs;
mod workspace;

// What the toolsets share.
mod arguments;
mod body_query;
mod callee;
pub(crate) mod descriptions;
mod exchange_result;
mod flow_call;
mod output;
mod own_tool;
mod plugin_call;
mod request_parts;
mod toolbox;

use echolot_ops::catalogue::{Capability, CapabilitySource};
use echolot_proto::policy::{Action, Toolset};
use serde_json::Value;

pub(crate) use self::callee::ToolCallee;
use self::own_tool::OwnTool;
pub use self::toolbox::OwnToolbox;
use crate::exit::ToolReply;

/// Makes a row of the table from the toolset, the tool's module, the most that the tool may do, and its title.
macro_rules! tool {
    (Meta, $($row:tt)+) => { tool!(@ None, $($row)+) };
    ($toolset:ident, $($row:tt)+) => { tool!(@ Some(Toolset::$toolset), $($row)+) };
    (@ $toolset:expr, $module:ident :: $name:ident, $action:ident, $title:literal) => {
        OwnTool {
            name: stringify!($name),
            title: $title,
            description: $module::$name::DESCRIPTION,
            toolset: $toolset,
            actions: &[Action::$action],
            only_adds: false,
            schema: arguments::schema::<$module::$name::Arguments>,
            run: |context, json| {
                Box::pin(async move {
                    let arguments = arguments::parse(json)?;
                    $module::$name::run(&context, arguments).await.map(ToolReply::from)
                })
            },
        }
    };
}

/// Every tool, in the order that clients list them.
#[rustfmt::skip]
const TOOLS: &[OwnTool] = &[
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
    tool!(Requests, requests::run_mock,             SafeSend,       "Run a mock").only_adds(),
    tool!(Requests, requests::await_approval,       Read,           "Wait for an approval"),

    tool!(Flows, flows::list_flows,  Read,       "List flows"),
    tool!(Flows, flows::answer_flow, UnsafeSend, "Answer a flow").runs_flows(),

    tool!(Meta, meta::echolot_search,          Read,           "Search capabilities"),
    tool!(Meta, meta::echolot_describe,        Read,           "Describe"),
    tool!(Meta, meta::echolot_invoke,          UnsafeSend,     "Call a capability").runs_flows(),
    tool!(Meta, meta::echolot_validate,        Read,           "Check a flow"),
    tool!(Meta, meta::echolot_run,             UnsafeSend,     "Run a flow").runs_flows(),
    tool!(Meta, meta::echolot_runs_show,       Read,           "Show a run"),
    tool!(Meta, meta::echolot_runs_rerun,      UnsafeSend,     "Rerun a flow").runs_flows(),
    tool!(Meta, meta::echolot_plugins_install, WorkspaceWrite, "Install a plugin").only_adds(),

    tool!(FlowEditing, flow_editing::read_flow,   Read,           "Read a flow"),
    tool!(FlowEditing, flow_editing::save_flow,   WorkspaceWrite, "Save a flow"),
    tool!(FlowEditing, flow_editing::delete_flow, Destructive,    "Delete a flow"),
    tool!(FlowEditing, flow_editing::try_flow,    UnsafeSend,     "Try a flow").runs_flows(),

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

    tool!(Specs, specs::read_spec,          Read,           "Read a spec"),
    tool!(Specs, specs::write_spec,         WorkspaceWrite, "Write a spec"),
    tool!(Specs, specs::lint_spec,          Read,           "Lint a spec"),
    tool!(Specs, specs::link_spec,          Destructive,    "Link a folder to a spec"),
    tool!(Specs, specs::apply_spec_changes, Destructive,    "Apply a spec's changes"),

    tool!(Mocks, mocks::create_mock,               WorkspaceWrite, "Create or change a mock"),
    tool!(Mocks, mocks::save_mock_route,           WorkspaceWrite, "Save a mock's route"),
    tool!(Mocks, mocks::delete_mock_route,         WorkspaceWrite, "Delete a mock's route"),
    tool!(Mocks, mocks::delete_mock,               Destructive,    "Delete a mock"),
    tool!(Mocks, mocks::generate_fake_data,        Read,           "Generate fake data"),
    tool!(Mocks, mocks::create_requests_from_mock, WorkspaceWrite, "Create requests from a mock").only_adds(),
    tool!(Mocks, mocks::save_example,              WorkspaceWrite, "Save a response as an example"),

    tool!(McpServers, mcp_servers::list_mcp_servers,  Read,           "List MCP servers"),
    tool!(McpServers, mcp_servers::save_mcp_server,   WorkspaceWrite, "Save an MCP server"),
    tool!(McpServers, mcp_servers::check_mcp_server,  SafeSend,       "Check an MCP server").only_adds(),
    tool!(McpServers, mcp_servers::delete_mcp_server, Destructive,    "Delete an MCP server"),

    tool!(History, history::open_exchange,     Read,           "Open an exchange"),
    tool!(History, history::compare_exchanges, Read,           "Compare exchanges"),
    tool!(History, history::delete_history,    Destructive,    "Delete history"),
];

fn find_by_name(name: &str) -> Option<&'static OwnTool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

/// The row of a capability that is one of Echolot's own tools.
fn find_by_capability(capability: &Capability) -> Option<&'static OwnTool> {
    match capability.source {
        CapabilitySource::Own(_) => find_by_name(&capability.name),
        _ => None,
    }
}

/// Any capability as `tools/list` shows it.
pub(crate) fn definition(capability: &Capability) -> Value {
    if let Some(tool) = find_by_capability(capability) {
        return tool.definition();
    }
    let mut definition = capability.definition.clone();
    if !capability.name.is_empty() {
        definition["name"] = capability.name.as_str().into();
    }
    definition
}
