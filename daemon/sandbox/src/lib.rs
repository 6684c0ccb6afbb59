//! Runs JavaScript in QuickJS, within limits of time and memory.
//!
//! A [`Sandbox`] is one JavaScript world, made with [`SandboxLimits`]. Its code has no files, network or timers but
//! those that the host gives it. Each piece of work goes through [`Sandbox::run`], and ends with a value or a
//! [`SandboxFault`]. A host function that waits stops the sandbox's [`SandboxClock`] meanwhile. Values cross as JSON,
//! through [`to_js`] and [`from_js`].
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod clock;
mod fault;
mod json;
mod limits;
mod sandbox;
#[cfg(test)]
mod tests;

pub use clock::SandboxClock;
pub use fault::{CodePosition, SandboxFault, ThrownValue};
pub use json::{from_js, to_js};
pub use limits::SandboxLimits;
pub use sandbox::{Sandbox, eval, run_jobs, settle};
