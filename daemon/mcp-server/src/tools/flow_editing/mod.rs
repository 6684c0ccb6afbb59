//! The `flow-editing` toolset, which reads, saves, tries and deletes flows.

pub(crate) mod delete_flow;
pub(crate) mod read_flow;
pub(crate) mod save_flow;
pub(crate) mod try_flow;
