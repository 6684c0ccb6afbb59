//! The handlers for past exchanges.

use echolot_common::blocking;
use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::history::{
    ClearHistory, Cleared, CompareExchanges, Difference, ListHistory, OpenExchange, OpenedExchange, PastExchange,
};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListHistory {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<PastExchange>> {
        blocking(|| ops::history::list_history(&session.context, &self))
    }
}

impl Handle for OpenExchange {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<OpenedExchange> {
        blocking(|| ops::history::show_exchange(&session.context, &self))
    }
}

impl Handle for CompareExchanges {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Difference> {
        blocking(|| ops::history::diff_exchanges(&session.context, &self))
    }
}

impl Handle for ClearHistory {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Cleared> {
        ops::history::clear_history(&session.context, &self).await
    }
}
