//! The toolset `flow-editing`.

pub(crate) mod delete_flow;
pub(crate) mod read_flow;
pub(crate) mod save_flow;
pub(crate) mod try_flow;
