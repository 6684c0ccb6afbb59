//! Looking through a workspace's history, and clearing it.
//!
//! `commands` has a person's entry points and `tools` an agent's. Both read through a `WorkspaceHistory`.

mod commands;
mod exchanges;
mod tools;

pub use commands::{clear_history, diff_exchanges, list_history, show_exchange};
pub use tools::{compare_exchanges, delete_history, open_exchange, open_response, search_history};
