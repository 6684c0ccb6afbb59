//! Questions about a response's body, answered in bounded memory whatever its size.

pub mod jq;
mod json;
mod long_numbers;
mod outline;
mod path;
pub mod schema;
mod select;
#[cfg(test)]
mod tests;
pub mod text;
pub mod transform;
mod worker;

use std::io::Read;

use serde_json::Value;

pub use json::{MAX_MEMORY, whole_json};
pub use outline::outline;
pub use path::JsonPath;

/// A body that can be read from its start any number of times.
pub trait Source: Sync {
    fn open(&self) -> Box<dyn Read + Send + '_>;

    /// In bytes, roughly. It only chooses how a query is run.
    fn size(&self) -> u64;
}

impl Source for &[u8] {
    fn open(&self) -> Box<dyn Read + Send + '_> {
        Box::new(*self)
    }

    fn size(&self) -> u64 {
        self.len() as u64
    }
}

/// Which of a query's matches to keep.
#[derive(Clone, Copy)]
pub struct Window {
    pub skip: usize,
    /// About how many bytes of memory the kept matches may take.
    pub memory: usize,
}

impl Window {
    pub const ALL: Self = Self { skip: 0, memory: MAX_MEMORY };
}

#[derive(Debug, Default, PartialEq)]
pub struct Matches {
    pub kept: Vec<Value>,
    /// All matches, skipped or not. `None` if the query was stopped before its end.
    pub count: Option<usize>,
    /// The last of `kept` did not fit, and holds only its beginning.
    pub last_is_partial: bool,
}
