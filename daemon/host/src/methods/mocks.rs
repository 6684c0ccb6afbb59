//! The handlers for mock servers.

use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::mocks::{ListMocks, MockEvent, MockSummary, ServeMock, StopMock};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListMocks {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<MockSummary>> {
        ops::mocks::list_mocks(&session.context, &self)
    }
}

impl Handle for ServeMock {
    async fn handle(self, session: &ControlSession, events: EventSender<MockEvent>) -> Result<()> {
        session.until_daemon_stops(ops::mocks::serve_mock(&session.context, self, |event| events.send(event))).await
    }
}

impl Handle for StopMock {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<usize> {
        ops::mocks::stop_held_mock(&session.context, self).await
    }
}
