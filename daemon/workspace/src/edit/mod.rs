//! Changes to a workspace. Each is worked out in memory first, so that it can be shown before it is made.

mod change;
mod document;
mod init;
mod request;
mod server;
mod variable;

pub use change::Change;
pub use init::init;
pub use request::{RequestChange, RequestEdit};
pub use server::{ServerChange, discard};
pub use variable::save_variable;
