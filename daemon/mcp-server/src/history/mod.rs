//! The `history` toolset. `list_history` is always offered.

pub(crate) mod compare_exchanges;
pub(crate) mod delete_history;
pub(crate) mod open_exchange;
