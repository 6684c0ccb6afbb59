//! The parts of a request beyond a URL, headers and a text body.

mod bodies;
mod network;
mod responses;
mod sessions;
