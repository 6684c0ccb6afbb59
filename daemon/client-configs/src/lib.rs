//! Finds and reads the MCP servers that other clients are set up with, and words Echolot's own entry for each client.
//! It runs nothing and writes nothing.
//!
//! For `mcp import`, [`config_files`] says where each of the [`CLIENTS`] keeps its servers, and [`read`] turns the text
//! of such a file into a [`ConfiguredServer`] for each. The client's `${…}` placeholders become Echolot's templates on
//! the way, and no other text of the file can become one.
//!
//! For `mcp setup`, a [`ServeCommand`] describes one `echolot mcp serve`, and words it as each client wants it.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod config_file;
#[cfg(test)]
mod fuzz;
mod locations;
mod placeholders;
mod server;
mod setup;

pub use config_file::read;
pub use locations::{CLIENTS, config_files};
pub use server::ConfiguredServer;
pub use setup::ServeCommand;
