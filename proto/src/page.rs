//! The web page that the daemon serves.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::wire::method;
use crate::workspace::Location;

/// The browser that follows the link acts as this caller, with its environment.
#[derive(Serialize, Deserialize)]
pub struct OpenPage {
    /// The one to show first.
    pub workspace: Location,
    /// The binary that set-up snippets name.
    pub program: PathBuf,
}
method!(OpenPage, "page.open" -> PageLink);

#[derive(Serialize, Deserialize)]
pub struct PageLink {
    pub url: String,
    /// `url` with a token that works once.
    pub link: String,
}
