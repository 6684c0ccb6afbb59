//! Mock HTTP servers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::wire::method;
use crate::workspace::Location;

#[derive(Serialize, Deserialize)]
pub struct ListMocks {
    pub workspace: Location,
}
method!(ListMocks, "mock.list" -> Vec<MockSummary>);

#[derive(Debug, Serialize, Deserialize)]
pub struct MockSummary {
    pub slug: String,
    pub name: String,
    pub port: u16,
    pub spec: Option<String>,
    /// Each as `GET /users/{id}`.
    pub routes: Vec<String>,
    /// Where it answers now.
    pub url: Option<String>,
    /// Why its file cannot be used.
    pub problem: Option<String>,
}

/// Goes on until the caller leaves, or someone stops the mock.
#[derive(Serialize, Deserialize)]
pub struct ServeMock {
    pub workspace: Location,
    /// One of the workspace's mocks, or a spec's file.
    pub name: String,
    pub port: Option<u16>,
}
method!(ServeMock, "mock.serve" -> (), MockEvent);

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum MockEvent {
    Listening { name: String, url: String, warnings: Vec<String> },
    Answered(Answered),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Answered {
    pub time: String,
    pub method: String,
    pub path: String,
    pub status: u16,
    /// What answered, or why nothing did.
    pub note: String,
}

/// Answers with how many were stopped.
#[derive(Serialize, Deserialize)]
pub struct StopMock {
    /// Its name or its URL.
    pub name: String,
}
method!(StopMock, "mock.stop" -> usize);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunningMock {
    /// A mock's slug, or a spec's file.
    pub name: String,
    pub url: String,
    pub workspace: Option<PathBuf>,
    /// `person`, or `agent:` and the client's name.
    pub started_by: String,
    pub requests: u64,
}
