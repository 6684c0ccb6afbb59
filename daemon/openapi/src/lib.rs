//! OpenAPI documents: loading them within bounds, one model over Swagger 2.0 and OpenAPI 3.0 and 3.1, examples,
//! lint, and checks of requests and responses.
//!
//! A [`Spec`] is the document as JSON, with its other files embedded. The model borrows from it and is read leniently,
//! so that what is wrong in one operation costs no other. What was wrong is for [`Spec::lint`] to say.

mod check;
mod json;
mod lint;
mod load;
pub mod media;
mod model;
mod outline;
mod path;
mod schema;
mod spec;
#[cfg(test)]
mod tests;

pub use check::{Message, Target};
use echolot_proto::specs::Finding;
pub use json::afford;
pub use load::{Cache, Loader, is_spec};
pub use model::{Example, Flow, Media, Operation, Parameter, Place, Response, Scheme, Server, Style, Visited};
pub use path::PathPattern;
pub use schema::{Direction, Shape};
pub use spec::{Spec, Version};
