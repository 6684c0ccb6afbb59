//! Sends one HTTP request and receives its response. It follows no redirect and repeats nothing: whether another
//! request goes out is the engine's decision.

mod body;
mod charset;
mod clients;
mod failure;
mod payload;
mod receive;
mod send;
mod tls;

pub use body::Body;
pub use charset::Charset;
pub use clients::{ClientOptions, Clients, Network, Protocol};
pub use payload::Attachment;
pub use receive::Limits;
pub use send::{Outgoing, Response, send};
pub use tls::{ClientCertificate, PemFile};
