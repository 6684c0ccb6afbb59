//! The mock servers that run. A person's ends with their command, and an agent's stays until someone stops it.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use echolot_mock::MockServer;
use echolot_proto::mocks::{MockSummary, RunningMock};
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{MockAnnouncement, WorkspaceFacts};
use echolot_workspace::model::{Mock, Route};
use echolot_workspace::{Parsed, Workspace};
use tokio_util::sync::DropGuard;

use super::served_mock::ServedMock;

/// The most mocks that may run in one workspace.
const MAX_RUNNING: usize = 20;

/// The mocks that run in one workspace.
pub struct RunningMocks {
    listening: Mutex<Vec<ListeningMock>>,
    /// Sends and the gate learn from these where the mocks answer.
    facts: Arc<WorkspaceFacts>,
}

/// A mock on its port.
pub struct ListeningMock {
    pub status: RunningMock,
    pub served: Arc<ServedMock>,
    pub server: MockServer,
    /// Tells other processes of the mock, for as long as it is in the list.
    pub announcement: Option<MockAnnouncement>,
    /// Tells the person who waits for the mock that it has ended.
    pub _ended: DropGuard,
}

impl RunningMocks {
    pub fn new(facts: Arc<WorkspaceFacts>) -> Self {
        Self { listening: Mutex::default(), facts }
    }

    /// Adds a mock that has started to listen, unless too many run.
    pub fn add(&self, mut mock: ListeningMock) -> Result<()> {
        let mut listening = lock(&self.listening);
        if listening.len() >= MAX_RUNNING {
            let message = format!("{MAX_RUNNING} mocks are running already.");
            return Err(Error::new(Code::Limit, message).hint("Stop one first."));
        }
        match self.facts.mocks.announce(&mock.status.url) {
            Ok(announcement) => mock.announcement = announcement,
            Err(cause) => tracing::warn!("Other processes will send no stand-ins to {}: {cause}", mock.status.url),
        }
        listening.push(mock);
        self.publish_origins(&listening);
        Ok(())
    }

    /// Takes mocks out of the list, for the caller to stop.
    pub fn take(&self, is_meant: impl Fn(&RunningMock) -> bool) -> Vec<ListeningMock> {
        let mut listening = lock(&self.listening);
        let mut taken: Vec<_> = listening.extract_if(.., |mock| is_meant(&mock.status)).collect();
        for mock in &mut taken {
            mock.announcement = None;
        }
        self.publish_origins(&listening);
        taken
    }

    fn publish_origins(&self, listening: &[ListeningMock]) {
        self.facts.mocks.set(listening.iter().map(|mock| mock.status.url.clone()).collect());
    }

    pub fn list(&self) -> Vec<RunningMock> {
        let status = |mock: &ListeningMock| RunningMock {
            requests: mock.served.requests.load(Ordering::Relaxed),
            ..mock.status.clone()
        };
        lock(&self.listening).iter().map(status).collect()
    }

    /// Describes a mock's file, with its URL if it runs.
    pub fn summary(&self, mock: &Parsed<Mock>) -> MockSummary {
        let Mock { slug, name, port, spec, routes, .. } = mock.value.clone();
        let url = self.list().into_iter().find(|running| running.name == slug).map(|running| running.url);
        let routes = routes.iter().map(Route::key).collect();
        let problem = mock.usable().err().map(|error| error.to_string());
        MockSummary { slug, name, port, spec, routes, url, problem }
    }

    /// Describes each mock in a workspace's files.
    pub fn summaries(&self, workspace: &Workspace) -> Vec<MockSummary> {
        workspace.mocks().iter().map(|mock| self.summary(mock)).collect()
    }
}
