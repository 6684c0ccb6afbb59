//! The former names of public items, kept until their users in other crates have moved.

#[deprecated(note = "use HistoryBatch")]
pub type Batch = crate::batch::HistoryBatch;

#[deprecated(note = "use HistoryEntry")]
pub type Entry = crate::exchanges::HistoryEntry;

#[deprecated(note = "use ExchangeMessages")]
pub type Messages = crate::exchanges::ExchangeMessages;

#[deprecated(note = "use ExchangeRecord")]
pub type Record = crate::exchanges::ExchangeRecord;
