//! Mock servers: running them, and changing their files.

mod commands;
mod edit;
mod start;
mod tools;

pub(crate) use commands::{find_mock, is_named};
pub use commands::{list_mocks, serve_mock, stop_held_mock};
pub use edit::{create_requests_from_mock, delete_mock, edit_mock, save_example, save_mock};
pub use tools::{fake_data, mock_overview, read_mock, start_mock, stop_mock};
