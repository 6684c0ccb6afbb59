//! The `environments` toolset.

pub(crate) mod delete_environment;
pub(crate) mod save_environment;
