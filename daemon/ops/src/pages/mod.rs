//! Lists that an API gives a page at a time: the way to the next page, and all pages as one body.

mod joining;
mod next;

pub use joining::{JoinedPages, MAX_JOINED_SIZE};
pub use next::{NextPage, Page, PageParameter, next_page};

/// What stands between the handles of single pages in the handle of all.
pub const HANDLE_SEPARATOR: &str = "+";
/// The most pages that one call reads.
pub const MAX_PAGES: usize = 50;
