use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::history::{ListHistory, OpenExchange, OpenedExchange, PastExchange};

use crate::dispatch::{Events, Handle, Session};

impl Handle for ListHistory {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<PastExchange>> {
        blocking(|| session.person.list_history(&self))
    }
}

impl Handle for OpenExchange {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<OpenedExchange> {
        blocking(|| session.person.open_exchange(&self))
    }
}
