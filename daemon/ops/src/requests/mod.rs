//! Saved requests: sending one, and reading and changing them and their folders.

pub(crate) mod graphql;
mod items;
mod read;
pub(crate) mod send;
pub(crate) mod static_errors;
mod write;

pub use graphql::{GraphqlCheck, check_graphql, fetch_graphql_schema};
pub use items::{create_folder, delete_item, duplicate_item, move_item, save_file, save_folder_auth};
pub use read::{RequestView, list_requests, show_request};
pub use send::{SendOrder, send_command, send_request};
pub use write::{create_request, update_request};
