//! Reads TOML as people type it, and turns each mistake into a diagnostic with its line.
//!
//! [`Parsed`] opens a file, and hands a [`TableReader`] for its top table to a function of the model. That function
//! asks for the keys that it knows, and the reader reports what is missing, wrong or unknown.

mod json;
mod parsed;
mod reader;
mod source;

pub use parsed::Parsed;
pub(crate) use parsed::unreadable;
pub(crate) use reader::TableReader;
