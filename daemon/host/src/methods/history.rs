//! The handlers for past exchanges.

use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::history::{
    ClearHistory, Cleared, CompareExchanges, Difference, ListHistory, OpenExchange, OpenedExchange, PastExchange,
};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListHistory {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<PastExchange>> {
        blocking(|| session.person.list_history(&self))
    }
}

impl Handle for OpenExchange {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<OpenedExchange> {
        blocking(|| session.person.open_exchange(&self))
    }
}

impl Handle for CompareExchanges {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Difference> {
        blocking(|| session.person.compare_exchanges(&self))
    }
}

impl Handle for ClearHistory {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Cleared> {
        blocking(|| session.person.clear_history(&self))
    }
}
