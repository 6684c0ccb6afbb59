//! Changes to a workspace. Each is worked out in memory first, so that it can be shown before it is made.

mod apply;
mod change;
mod document;
mod init;
mod layout;
mod request;
mod server;
mod variable;

pub use change::Change;
pub use document::{Document, Entry, append};
pub use init::init;
pub use request::{RequestChange, RequestEdit, auth_entry};
pub use server::ServerChange;
pub use variable::save_variable;
