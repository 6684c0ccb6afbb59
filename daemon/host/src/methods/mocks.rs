//! The handlers for mock servers.

use echolot_proto::Result;
use echolot_proto::mocks::{ListMocks, MockEvent, MockSummary, ServeMock, StopMock};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListMocks {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<MockSummary>> {
        session.person.list_mocks(&self)
    }
}

impl Handle for ServeMock {
    async fn handle(self, session: &ControlSession, events: EventSender<MockEvent>) -> Result<()> {
        session.until_daemon_stops(session.person.serve_mock(self, |event| events.send(event))).await
    }
}

impl Handle for StopMock {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<usize> {
        session.person.stop_mock(self).await
    }
}
