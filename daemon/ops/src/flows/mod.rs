//! Runs flows. The `flow` crate computes, and a `Driver` gives it the same sends that any caller has.

mod captures;
pub(crate) mod check;
mod commands;
mod cookies;
mod driver;
mod editing;
mod effects;
mod files;
mod lanes;
mod placeholders;
mod plan;
mod questions;
mod response;
mod send;
mod start;
mod tools;
mod variables;

pub use commands::{answer_command, list_flows, list_runs, run_command, show_run, validate_command};
pub use editing::{delete_flow, read_flow, save_flow};
pub use files::FlowReference;
pub use tools::{FlowOrder, answer_flow, flow_summaries, journal, run_flow, validate_flow};
