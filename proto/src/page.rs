//! The web page that the daemon serves.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::wire::method;
use crate::workspace::Location;

/// Asks for a link to the page. The browser that follows it acts as this caller, with its environment.
#[derive(Serialize, Deserialize)]
pub struct OpenPage {
    /// The workspace to show first.
    pub workspace: Location,
    /// The binary that set-up snippets name.
    pub program: PathBuf,
}
method!(OpenPage, "page.open" -> PageLink);

/// The page's address, and a link that lets one browser in.
#[derive(Serialize, Deserialize)]
pub struct PageLink {
    pub url: String,
    /// The same address with a token that works once.
    pub link: String,
}
