//! The `flows` toolset, which lists flows and answers their questions.

pub(crate) mod answer_flow;
pub(crate) mod list_flows;
