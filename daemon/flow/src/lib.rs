//! Reads, checks and runs flows, and keeps their journals.
//!
//! Both forms of a flow become one [`Flow`]. A run computes by itself, and has [`Effects`] do all else. No secret is in
//! its values: what stands for one is a mask that only the effects can open.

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
mod path;
mod replay;
mod run;
mod template;

pub use block_state::{BlockState, Traces};
pub use effects::{Callee, Effects, Keep, Outcome};
pub use graph::{Flow, Use};
pub use journal::Runs;
pub use lane::{Lane, Written};
pub use library::Library;
pub use replay::{Replay, Rerun};
pub use run::{Order, run};
pub use template::text_of;

/// In one run, nested flows included.
const MAX_BLOCK_RUNS: usize = 10_000;
const MAX_NESTED_FLOWS: usize = 8;
/// Of one value, as JSON.
pub const MAX_VALUE: usize = 16_000_000;
