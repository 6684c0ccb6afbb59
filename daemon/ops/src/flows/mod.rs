//! Lists, checks, runs and edits flows.
//!
//! The `flow` crate computes a run, and a `FlowDriver` gives it the same sends that any caller has. `commands` has a
//! person's entry points and `tools` an agent's. Both find their workspace and their flow, and then share `files` to
//! list, `check` to validate and `start` to run.

mod captures;
pub(crate) mod check;
mod commands;
mod cookies;
mod dependencies;
mod driver;
mod editing;
mod effects;
mod files;
mod inputs;
mod lanes;
mod placeholders;
mod plan;
mod questions;
mod response;
mod send;
mod start;
mod tools;
mod variables;

pub(crate) use commands::workspace_of_flow;
pub use commands::{answer_command, list_flows, list_runs, run_command, show_run, validate_command};
pub use editing::{delete_flow, read_flow, save_flow};
pub use files::FlowReference;
pub use tools::{FlowOrder, answer_flow, flow_summaries, journal, run_flow, validate_flow};
