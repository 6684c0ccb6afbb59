//! What Echolot needs from the operating system. All code that is only for Unix, or that differs between Linux and
//! macOS, stands here, with a module for each subject.
//!
//! The daemon and its clients meet at a [`socket`], whose path comes from [`system`], which knows where each system
//! keeps things. [`files`] keeps folders private, and has the [`files::FileStamp`] by which a change shows.
//! [`processes`] limits this process, and has the [`processes::ProcessGroup`] that a local server runs in. [`signals`]
//! tells a process when to stop, and [`heap`] keeps the daemon small. A person is reached through the [`terminal`] and
//! the [`desktop`], and an agent through [`standard_input`]. [`ancestry`] finds the client behind an agent's shell.
//!
//! [`sandbox`] tells when a coding agent's sandbox is in the way.
//!
//! This crate is below all others. It fails with plain [`std::io::Error`]s, which its callers put into words, and it
//! reads no environment: a function that needs a variable asks its caller. The keyring's two backends are the one
//! exception to the rule above, and stand side by side in `echolot-auth`.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

pub mod ancestry;
pub mod desktop;
pub mod files;
pub mod heap;
pub mod processes;
pub mod sandbox;
pub mod signals;
pub mod socket;
pub mod standard_input;
pub mod system;
pub mod terminal;
mod user;
