//! What all layers above the subject crates share: the one way onto a thread that may block, ids and times, and the
//! content of a file to upload.
//!
//! Work on the disk, the keyring or a large body goes through [`blocking`], so that it holds up no other call.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod blocking;
mod file_content;
mod ids;

pub use blocking::{block_on, blocking, blocking_if_large, spawn_blocking_in_span};
pub use file_content::FileContent;
pub use ids::{now, short_digest, short_digest_of_bytes, short_id};
