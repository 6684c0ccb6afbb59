use echolot_proto::Result;
use echolot_proto::mocks::{ListMocks, MockEvent, MockSummary, ServeMock, StopMock};

use crate::dispatch::{Events, Handle, Session};

impl Handle for ListMocks {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<MockSummary>> {
        session.person.list_mocks(&self)
    }
}

impl Handle for ServeMock {
    async fn handle(self, session: &Session, events: Events<MockEvent>) -> Result<()> {
        session.while_wanted(session.person.serve_mock(self, |event| events.send(event))).await
    }
}

impl Handle for StopMock {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<usize> {
        session.person.stop_mock(self).await
    }
}
