//! The `workspace` toolset: folders, requests as a whole, variables, data files and imports.

pub(crate) mod create_folder;
pub(crate) mod delete_item;
pub(crate) mod duplicate_item;
pub(crate) mod import;
pub(crate) mod move_item;
pub(crate) mod save_file;
pub(crate) mod save_folder_auth;
pub(crate) mod set_variable;
