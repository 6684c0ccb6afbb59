use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::history::{
    ClearHistory, Cleared, CompareExchanges, Difference, ListHistory, OpenExchange, OpenedExchange, PastExchange,
};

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

impl Handle for CompareExchanges {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Difference> {
        blocking(|| session.person.compare_exchanges(&self))
    }
}

impl Handle for ClearHistory {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Cleared> {
        blocking(|| session.person.clear_history(&self))
    }
}
