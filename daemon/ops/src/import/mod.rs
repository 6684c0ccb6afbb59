//! Importing collections, specs, cURL commands and clients' configurations.

mod command;
mod recognise;
pub(crate) mod tool;

pub use command::import_command;
pub use tool::import_source;
