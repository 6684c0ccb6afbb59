//! A workspace's files: reading them leniently, filling in their templates, and changing them safely.
//!
//! Nothing is cached. Each call reads the few files that it needs, so an edit on disk shows at once.

mod credentials;
mod data;
pub mod edit;
mod flows;
mod locate;
mod mocks;
pub mod model;
pub mod names;
mod recall;
mod requests;
mod root;
mod servers;
mod specs;
mod table;
pub mod template;
mod workspace;

pub use credentials::replace_credentials;
pub use data::Data;
pub use flows::{FlowFile, FlowForm, parse_flow};
pub use locate::locate;
pub use requests::{Saved, Tree};
pub use root::{MAX_FILE, Root, read_named};
pub use specs::has_spec_ending;
pub use table::Parsed;
pub use workspace::Workspace;

/// The value of `echolot = …` that this version writes, and the highest that it reads.
pub const FORMAT_VERSION: i64 = 1;

pub const MANIFEST: &str = "workspace.toml";
