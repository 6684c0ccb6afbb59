//! Runs a request's scripts, with Postman's `pm` API.
//!
//! The API is JavaScript, in `js/`. Whatever a script reads, keeps or sends goes through a [`Host`].

mod bytes;
mod call;
mod host;
mod lacks;
mod message;
mod prelude;
mod schema;
mod session;
mod syntax;
#[cfg(test)]
mod tests;
mod worker;

pub use echolot_sandbox::{Fault, Limits, Position};
pub use host::{Assigned, Host, Level};
pub use lacks::{Lack, lacks};
pub use message::{Body, FormPart, Graphql, Request, Response, Source};
pub use session::{Failure, Line, Next, Outcome, Scene, Session, Test};
pub use syntax::{Stop, check};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    /// What positions name.
    pub file: String,
    pub source: String,
}
