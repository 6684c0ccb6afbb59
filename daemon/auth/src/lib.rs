//! Secrets and OAuth tokens: where they are kept, how they are obtained, and how they are renewed.
//!
//! [`store`] keeps things, in the system keyring. [`oauth`] speaks to authorization servers. A [`Slot`] joins the two:
//! it finds the [`SignIn`] for one server or one `oauth2` auth, and keeps its token fresh.
//!
//! The crate knows nothing of workspace files or policy, and sends nothing itself: that is the [`Courier`]'s job.

mod courier;
pub mod oauth;
mod renew;
mod sign_in;
mod slot;
pub mod store;

use echolot_proto::lock;

pub use courier::Courier;
pub use sign_in::SignIn;
pub use slot::{Found, Kept, Slot};

/// A name for `parts` that does not give them away.
pub fn digest(parts: &[&str]) -> String {
    hex::encode(&sha256(parts)[..16])
}

fn sha256(parts: &[&str]) -> Vec<u8> {
    let unambiguous = serde_json::Value::from(parts).to_string();
    ring::digest::digest(&ring::digest::SHA256, unambiguous.as_bytes()).as_ref().to_vec()
}
