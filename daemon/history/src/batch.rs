//! Exchanges that are written together, since a transaction costs far more than a row.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use echolot_proto::{Error, lock};

use crate::exchanges::ExchangeRow;
use crate::{ExchangeMessages, ExchangeRecord, History, NewBody};

/// Exchanges that wait to be written to history in one transaction.
///
/// An id from a batch must reach nobody before [`Self::write`] has run, and [`Self::take_loss`] has been asked.
pub struct HistoryBatch {
    history: Arc<History>,
    waiting: Mutex<Vec<ExchangeRow>>,
    /// Why each exchange could not be stored, by its id. The lock is held while rows are written, which keeps them in
    /// order.
    lost: Mutex<HashMap<String, Error>>,
}

impl HistoryBatch {
    pub fn new(history: Arc<History>) -> Self {
        Self { history, waiting: Mutex::default(), lost: Mutex::default() }
    }

    /// Like [`History::add`], but it does not wait for the database.
    pub fn add(&self, record: &ExchangeRecord, messages: &ExchangeMessages, body: &NewBody) {
        lock(&self.waiting).push(ExchangeRow::new(record, messages, body));
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.waiting).is_empty()
    }

    /// Writes the waiting exchanges. When this returns, all that was added before is stored or lost.
    pub fn write(&self) {
        let mut lost = lock(&self.lost);
        let rows = std::mem::take(&mut *lock(&self.waiting));
        if let Err(cause) = self.history.insert(&rows) {
            lost.extend(rows.into_iter().map(|row| (row.id, cause.clone())));
        }
    }

    /// Why this exchange could not be stored, if so.
    pub fn take_loss(&self, id: &str) -> Option<Error> {
        lock(&self.lost).remove(id)
    }
}

impl Drop for HistoryBatch {
    fn drop(&mut self) {
        self.write();
    }
}
