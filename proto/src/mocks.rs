//! Mock HTTP servers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::wire::method;
use crate::workspace::Location;

/// Lists a workspace's mocks.
#[derive(Serialize, Deserialize)]
pub struct ListMocks {
    pub workspace: Location,
}
method!(ListMocks, "mock.list" -> Vec<MockSummary>);

/// A mock as its file describes it.
#[derive(Debug, Serialize, Deserialize)]
pub struct MockSummary {
    pub slug: String,
    pub name: String,
    pub port: u16,
    pub spec: Option<String>,
    /// The routes, each as in `GET /users/{id}`.
    pub routes: Vec<String>,
    /// Where the mock answers, if it runs.
    pub url: Option<String>,
    /// Why the mock's file cannot be used.
    pub problem: Option<String>,
}

/// Runs a mock until the caller leaves, or someone stops it.
#[derive(Serialize, Deserialize)]
pub struct ServeMock {
    pub workspace: Location,
    /// One of the workspace's mocks, or a spec's file.
    pub name: String,
    pub port: Option<u16>,
}
method!(ServeMock, "mock.serve" -> (), MockEvent);

/// What a running mock reports to the caller that started it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum MockEvent {
    Listening { name: String, url: String, warnings: Vec<String> },
    Answered(Answered),
}

/// A request that a mock has answered.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answered {
    pub time: String,
    pub method: String,
    pub path: String,
    pub status: u16,
    /// What answered, or why nothing did.
    pub note: String,
}

/// Stops running mocks, and returns how many it stopped.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StopMock {
    /// The mock's name or its URL.
    pub name: String,
}
method!(StopMock, "mock.stop" -> usize);

/// A mock that the host is serving.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RunningMock {
    /// A mock's slug, or a spec's file.
    pub name: String,
    pub url: String,
    pub workspace: Option<PathBuf>,
    /// Who started the mock: `person`, or `agent:` and the client's name.
    pub started_by: String,
    pub requests: u64,
}
