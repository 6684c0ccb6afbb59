//! Reads, checks and runs flows, and keeps their journals.
//!
//! A flow is written as TOML or as fluent JavaScript. Both forms become one [`Flow`], a checked graph of blocks and
//! wires. A [`FlowLibrary`] holds a flow together with all the flows that it calls, and each [`FlowDependency`] names
//! something that a flow will need from outside.
//!
//! [`run`] runs a library's main flow. It only computes, and leaves all else to the caller's [`Effects`]. Each effect
//! gets the [`BlockState`] of its block, whose [`Lane`] carries captures, cookies and variables along the wires. No
//! secret is among a run's values: a mask stands in its place, which only the effects can open.
//!
//! Every run writes a journal into a [`JournalStore`]. From such a journal and a [`RerunRequest`], a [`ReplayPlan`]
//! works out which blocks a new run takes as they were.
//!
//! This crate is internal to Echolot. Its items are no public interface, and change with any release.

mod block_state;
mod code;
mod effects;
mod export;
mod fluent;
mod graph;
pub mod inputs;
mod journal;
mod lane;
mod library;
mod limits;
mod path;
mod replay;
mod run;
mod template;

pub use block_state::{BlockState, SendTraces};
pub use effects::{BlockCallee, Effects, SendOutcome, VariableLifetime};
pub use graph::{Flow, FlowDependency};
pub use journal::JournalStore;
pub use lane::{Lane, LaneValue};
pub use library::FlowLibrary;
pub use limits::MAX_VALUE;
pub use replay::{ReplayPlan, RerunRequest};
pub use run::{FlowRunSetup, run};
pub use template::text_of;
