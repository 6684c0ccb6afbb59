//! Echolot's web page, and the listener on loopback that serves it.
//!
//! The page itself is the plain ES modules in `page/`. They are embedded as they are, so building needs no Node.
//!
//! A daemon holds one [`Page`]. It starts to listen with the first [`Page::invite`], which makes the link that
//! `echolot ui` opens. A browser that follows the link becomes a [`Visitor`], and acts as the caller that asked for it.
//!
//! This crate knows none of the daemon's methods. Each call of the page comes over a WebSocket of its own, which is
//! handed to the [`PageHost`] as a [`PageConnection`] and served like any other control connection.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod access;
mod files;
mod guards;
mod host;
mod listener;
mod routes;
mod site;
mod socket;

pub use host::{PageConnection, PageHost, Visitor};
pub use listener::Page;
