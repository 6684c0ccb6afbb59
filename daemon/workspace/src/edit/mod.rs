//! Changes to a workspace. Each is worked out in memory first, so that it can be shown before it is made.

mod apply;
mod body_files;
mod change;
mod copy;
mod data_file;
mod document;
mod folder;
mod init;
mod item;
mod layout;
mod mock;
mod pending;
#[cfg(test)]
mod recovery_tests;
mod references;
mod request;
mod server;
mod staging;
mod step;
#[cfg(test)]
mod tests;
mod variable;

pub use body_files::BodyFiles;
pub use change::Change;
pub use document::{Document, Entry, append};
pub use init::{FIRST_VARIABLE, init};
pub use item::{Deletion, Destination, Relocation};
pub use mock::{MockEdit, MockSettings};
pub(crate) use pending::PENDING;
pub use request::{RequestChange, RequestEdit, auth_entry, body_file};
pub use server::{NewSecrets, NewServer, ServerChange};
pub use variable::{Assignment, save_variable};

pub use crate::locate::is_vacant;
