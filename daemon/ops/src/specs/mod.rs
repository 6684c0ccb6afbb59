//! OpenAPI specs, and the folders that follow one.

mod commands;
pub(crate) mod load;
mod read;
mod write;

pub use commands::{lint_source, sync_spec};
pub use read::{lint_spec, list_specs, read_spec, spec_text};
pub use write::{apply_spec_changes, link_spec, write_spec};
