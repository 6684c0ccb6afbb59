//! The `environments` toolset, which saves and deletes environments. `list_environments` is always offered.

pub(crate) mod delete_environment;
pub(crate) mod save_environment;
