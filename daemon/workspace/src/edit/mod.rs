//! Changes to a workspace. Each is worked out in memory first, so that it can be shown before it is made.
//!
//! A function such as [`create_request`] or [`move_item`] reads a workspace, and returns a [`Change`] with what the
//! caller needs to know of its effect. Nothing is written until [`Change::apply`]. A change that has no such function
//! is put together from whole files, or from edits to a [`TomlDocument`], which keeps comments and unknown keys.

mod apply;
mod body_files;
mod change;
mod data_file;
mod document;
mod entries;
mod file_names;
mod folder;
mod formatting;
mod init;
mod item;
mod mcp_call;
mod mock;
mod order;
#[cfg(test)]
mod recovery_tests;
mod references;
mod relocate;
mod request;
mod server;
mod staging;
#[cfg(test)]
mod tests;
mod variable;

pub use body_files::{BodyFiles, body_file};
pub use change::Change;
pub use data_file::{DataFileChange, output_file, save_data, save_output};
pub use document::{TomlDocument, TomlEntry, append};
pub use entries::auth_entry;
pub use folder::{FolderAuthChange, NewFolderChange, create_folder, folder_path, save_folder_auth, slugs_in};
pub use init::{FIRST_VARIABLE, init};
pub use mcp_call::{NewMcpCall, save_call};
pub use mock::{MockChange, MockEdit, MockSettings, edit_mock};
pub use relocate::{Deletion, ItemDestination, Relocation, delete_item, duplicate_item, move_item};
pub use request::{RequestChange, RequestEdit, create_request, update_request};
pub use server::{NewSecrets, NewServer, ServerChange, ServersChange, add_server, save_server, save_servers};
pub use variable::{VariableAssignment, environment_slugs_in_use, save_variable, secret_keys_in_use};
