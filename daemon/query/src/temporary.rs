//! Former names of public items, kept until their users in other crates have moved.

#[deprecated(note = "use MatchWindow")]
pub type Window = crate::MatchWindow;

#[deprecated(note = "use QueryMatches")]
pub type Matches = crate::QueryMatches;

#[deprecated(note = "use TransformJob")]
pub type Job = crate::transform::TransformJob;

#[deprecated(note = "use TransformWorker")]
pub type Worker = crate::transform::TransformWorker;

/// Use `BodySource`. The second name of a trait cannot be deprecated.
pub use crate::source::BodySource as Source;
