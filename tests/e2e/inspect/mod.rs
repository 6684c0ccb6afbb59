//! `echolot mcp check`, `call` and the rest, against `tests/fixtures/mcp`.

mod agents;
mod call;
mod check;
pub mod fixture;
mod held;
mod http;
mod import;
mod processes;
mod quality;
mod questions;
mod requests;
mod servers;
mod stdio;
mod try_prompt;
mod watch;
