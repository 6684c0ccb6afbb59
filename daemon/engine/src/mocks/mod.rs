//! The mock servers that run. A person's ends with their command, and an agent's stays until someone stops it.

mod person;
mod source;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use echolot_mock::Server;
use echolot_proto::mocks::{MockSummary, RunningMock};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::{Mock, Route};
use echolot_workspace::{Parsed, Root};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::gate::Permit;
use crate::scope::Scope;
use crate::{Engine, lock};
pub(crate) use source::{Files, Served};

/// In one workspace.
const MAX_RUNNING: usize = 20;

#[derive(Default)]
pub(crate) struct Mocks(Mutex<Vec<Running>>);

struct Running {
    status: RunningMock,
    served: Arc<Served>,
    server: Server,
    /// Tells the person who waits for it.
    _ended: DropGuard,
}

impl Mocks {
    pub fn is_any_running(&self) -> bool {
        !lock(&self.0).is_empty()
    }

    pub fn answers_at(&self, origin: &str) -> bool {
        lock(&self.0).iter().any(|it| it.status.url == origin)
    }

    pub fn list(&self) -> Vec<RunningMock> {
        let status =
            |it: &Running| RunningMock { requests: it.served.requests.load(Ordering::Relaxed), ..it.status.clone() };
        lock(&self.0).iter().map(status).collect()
    }

    pub fn summary(&self, mock: &Parsed<Mock>) -> MockSummary {
        let Mock { slug, name, port, spec, routes, .. } = mock.value.clone();
        let url = self.list().into_iter().find(|it| it.name == slug).map(|it| it.url);
        let (routes, problem) = (routes.iter().map(Route::key).collect(), mock.usable().err().map(|it| it.to_string()));
        MockSummary { slug, name, port, spec, routes, url, problem }
    }
}

impl Engine {
    pub fn mocks(&self) -> Vec<RunningMock> {
        let mut all: Vec<_> = self.opened().iter().flat_map(|open| open.mocks.list()).collect();
        all.sort_by(|a, b| a.url.cmp(&b.url));
        all
    }

    /// The token is cancelled once it has been stopped.
    pub(crate) async fn start_mock(
        &self,
        permit: Permit,
        scope: &Scope,
        served: Served,
        port: u16,
        started_by: String,
    ) -> Result<(RunningMock, CancellationToken)> {
        let (served, ended) = (Arc::new(served), CancellationToken::new());
        let server = permit.listen(port, served.clone()).await.map_err(|error| {
            match self.mocks().iter().find(|it| it.url.ends_with(&format!(":{port}"))) {
                Some(holder) => {
                    Error { message: format!("Port {port} is in use by the mock {}.", holder.name), ..error }
                }
                None => error,
            }
        })?;
        let (root, url) = (&scope.workspace.root, format!("http://{}", server.address));
        let workspace = (*root != Root::nowhere()).then(|| root.path().to_owned());
        let status = RunningMock { name: served.files.name(), url, workspace, started_by, requests: 0 };
        let mut running = lock(&scope.open.mocks.0);
        if running.len() >= MAX_RUNNING {
            return Err(
                Error::new(Code::Limit, format!("{MAX_RUNNING} mocks are running already.")).hint("Stop one first.")
            );
        }
        running.push(Running { status: status.clone(), served, server, _ended: ended.clone().drop_guard() });
        tracing::info!("The mock {} answers at {}", status.name, status.url);
        self.note_change();
        Ok((status, ended))
    }

    /// Says how many were stopped, once their ports are free.
    pub(crate) async fn stop_mocks(&self, is_meant: impl Fn(&RunningMock) -> bool) -> usize {
        let mut stopping = Vec::new();
        for open in self.opened() {
            stopping.extend(lock(&open.mocks.0).extract_if(.., |it| is_meant(&it.status)));
        }
        let count = stopping.len();
        for running in stopping {
            running.server.stop().await;
        }
        self.note_change();
        count
    }
}
