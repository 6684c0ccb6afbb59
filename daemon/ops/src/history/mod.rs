//! Looking through a workspace's history, and clearing it.
//!
//! `commands` has the entry points of commands, and `tools` those of tools. Both read through a `WorkspaceHistory`.

mod commands;
mod exchanges;
mod tools;

pub use commands::{clear_history, diff_exchanges, list_history, show_exchange};
pub use tools::{compare_exchanges, delete_history, open_exchange, open_response, search_history};
