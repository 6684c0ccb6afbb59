//! Other people's MCP servers: keeping them in a workspace, and inspecting, calling and watching them.

mod baseline;
mod call;
mod check;
mod commands;
mod files;
mod follow;
pub(crate) mod import;
mod log;
mod save_call;
mod tools;
mod try_prompt;
pub(crate) mod watch;

pub use call::{answer_server, call_server};
pub use check::{check_saved_server, check_server};
pub use commands::{add_server, edit_server, list_servers, remove_server, trust_server};
pub use import::import_servers;
pub use log::read_server_log;
pub use save_call::save_call;
pub use tools::{delete_server, masked_servers, save_server};
pub use try_prompt::try_prompt;
pub use watch::{unwatch_server, watch_server};
