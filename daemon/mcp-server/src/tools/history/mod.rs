//! The `history` toolset, which opens, compares and deletes past exchanges. `list_history` is always offered.

pub(crate) mod compare_exchanges;
pub(crate) mod delete_history;
pub(crate) mod open_exchange;
