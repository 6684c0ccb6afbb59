//! Mock HTTP servers, from routes and OpenAPI documents.
//!
//! A [`MockDefinition`] is a mock's file with the spec that it names. It turns a [`MockRequest`] into a [`MockReply`],
//! and knows no network. A [`MockServer`] puts that on a loopback port, and asks its [`MockSource`] for the definition
//! at each request, so that an edit counts at once. [`fake_data`] fills in a template as a mock would, without any
//! request.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod definition;
mod json;
mod problems;
mod repeat;
mod reply;
mod request;
mod routes;
mod server;
mod spec;
mod template;
#[cfg(test)]
mod tests;

pub use definition::MockDefinition;
pub use reply::MockReply;
pub use request::MockRequest;
pub use server::{MockServer, MockSource};
pub use template::fake_data;
