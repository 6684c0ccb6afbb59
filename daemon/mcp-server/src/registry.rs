//! Every tool, in the order that it is listed.

use echolot_ops::catalogue::Capability;
use echolot_ops::catalogue::CapabilitySource;
use echolot_proto::Result;
use echolot_proto::policy::{Action, Toolset};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use crate::calls::ToolContext;
use crate::exit::Reply;
use crate::{
    arguments, environments, flow_editing, flows, history, mcp_servers, meta, mocks, requests, specs, workspace,
};

pub(crate) const OF_FLOWS: &[Action] = &[Action::UnsafeSend, Action::Destructive];

pub(crate) struct Tool {
    pub name: &'static str,
    title: &'static str,
    description: &'static str,
    /// `None` for a meta tool.
    toolset: Option<Toolset>,
    /// The most that the tool may do. The gate judges each effect by itself, and stops one that goes beyond this.
    pub actions: &'static [Action],
    /// It changes nothing that exists.
    only_adds: bool,
    schema: fn() -> Value,
    pub run: fn(ToolContext, Value) -> BoxFuture<'static, Result<Reply>>,
}

/// A row for the module `<toolset>::<tool>`, which has a `DESCRIPTION`, its `Arguments` and `run`.
macro_rules! tool {
    (Meta, $($row:tt)+) => { tool!(@ None, $($row)+) };
    ($toolset:ident, $($row:tt)+) => { tool!(@ Some(Toolset::$toolset), $($row)+) };
    (@ $toolset:expr, $module:ident :: $name:ident, $action:ident, $title:literal) => {
        Tool {
            name: stringify!($name),
            title: $title,
            description: $module::$name::DESCRIPTION,
            toolset: $toolset,
            actions: &[Action::$action],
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

pub(crate) fn all() -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter()
}

pub(crate) fn find(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

/// Any capability as a client lists it.
pub(crate) fn definition(capability: &Capability) -> Value {
    if let Some(tool) = find(&capability.name).filter(|_| matches!(capability.source, CapabilitySource::Own(_))) {
        return tool.definition();
    }
    let mut definition = capability.definition.clone();
    definition["name"] = capability.name.as_str().into();
    definition
}

impl Tool {
    const fn only_adds(self) -> Self {
        Self { only_adds: true, ..self }
    }

    /// It may do whatever a flow's blocks do.
    const fn runs_flows(self) -> Self {
        Self { actions: OF_FLOWS, ..self }
    }

    pub fn source(&self) -> CapabilitySource {
        CapabilitySource::Own(self.toolset)
    }

    /// A flow reaches flows and capabilities by itself, and has no pending calls.
    pub fn serves_flows(&self) -> bool {
        self.toolset.is_some() && self.actions != OF_FLOWS && self.name != "await_approval"
    }

    /// Without its schema, which takes time to make.
    pub fn capability(&self) -> Capability {
        let definition = json!({"title": self.title, "description": self.description});
        Capability { id: self.name.into(), name: self.name.into(), source: self.source(), definition }
    }

    fn definition(&self) -> Value {
        // Clients may repeat a call that is marked read-only or idempotent, so no send is.
        let only_reads = self.actions == [Action::Read];
        json!({
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": (self.schema)(),
            "annotations": {
                "readOnlyHint": only_reads,
                "idempotentHint": only_reads,
                "destructiveHint": !only_reads && !self.only_adds,
                "openWorldHint": self.actions.iter().any(|it| matches!(it, Action::SafeSend | Action::UnsafeSend)),
            },
        })
    }
}
