//! Sends one HTTP request and receives its response. It follows no redirect and repeats nothing: whether another
//! request goes out is the engine's decision.

mod body;
mod clients;
mod failure;
mod send;

pub use body::Body;
pub use clients::{ClientOptions, Clients, Network, Protocol};
pub use send::{Outgoing, Response, send};
