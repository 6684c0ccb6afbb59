//! The workspace that tools work in.

use std::sync::{Arc, Mutex};

use echolot_graphql::GraphqlSchema;
use echolot_proto::policy::Toolset;
use echolot_workspace::Root;

use crate::engine::memory::ActorMemory;
use crate::engine::workspaces::WorkspaceMemory;

/// Where the tool calls of one agent work, or those of one flow that a person runs.
pub struct ToolSession {
    pub root: Root,
    /// The slug of the environment that a call is in, unless it names another.
    pub environment: Option<String>,
    /// The toolsets whose tools a flow may call.
    pub toolsets: Vec<Toolset>,
    pub open: Arc<WorkspaceMemory>,
    pub memory: Arc<ActorMemory>,
    /// The GraphQL schemas that were fetched. The latest comes last.
    pub schemas: Mutex<Vec<FetchedSchema>>,
}

/// The GraphQL schema that an endpoint gave.
pub struct FetchedSchema {
    /// The endpoint's URL, up to the end of its path.
    pub endpoint: String,
    pub schema: Arc<GraphqlSchema>,
}
