//! The workspace that tools work in.

use std::sync::{Arc, Mutex};

use echolot_graphql::GraphqlSchema;
use echolot_proto::policy::Toolset;
use echolot_workspace::Root;

use crate::engine::memory::ActorMemory;
use crate::engine::workspaces::OpenWorkspace;

/// Where the tool calls of one agent work, or those of one flow that a person runs.
pub struct Session {
    pub root: Root,
    /// The slug of the environment that a call is in, unless it names another.
    pub environment: Option<String>,
    pub toolsets: Vec<Toolset>,
    pub open: Arc<OpenWorkspace>,
    pub memory: Arc<ActorMemory>,
    /// The GraphQL schemas that were fetched, each with its endpoint. The latest comes last.
    pub schemas: Mutex<Vec<(String, Arc<GraphqlSchema>)>>,
}
