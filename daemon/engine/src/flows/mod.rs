//! Runs flows. The `flow` crate computes, and a [`driver::Driver`] gives it the same sends that any caller has.

mod agent;
mod captures;
mod check;
mod cookies;
mod driver;
mod editing;
mod files;
mod lanes;
mod memory;
mod person;
mod plan;
mod questions;
mod response;
mod seals;
mod send;
mod start;
mod variables;

use echolot_flow::Runs;
use echolot_workspace::Root;

pub use agent::FlowOrder;
pub(crate) use check::diagnostics;
pub use files::Wanted;
pub(crate) use files::{Definitions, offered};
pub(crate) use lanes::LaneLoan;
pub(crate) use memory::RunMemories;
pub(crate) use questions::Questions;

impl crate::Engine {
    pub(crate) fn runs(&self, root: &Root) -> Runs {
        Runs::at(self.state_of(root).join("runs"))
    }
}
