//! What a query returns, and how much of it.

use serde_json::Value;

use crate::MAX_MEMORY;

/// Which of a query's matches to keep.
#[derive(Clone, Copy)]
pub struct MatchWindow {
    /// How many matches to pass over before the first that is kept.
    pub skip: usize,
    /// About how many bytes of memory the kept matches may take.
    pub memory: usize,
}

impl MatchWindow {
    /// Keeps every match, as far as the limit on memory goes.
    pub const ALL: Self = Self { skip: 0, memory: MAX_MEMORY };
}

/// The matches of a query that fall into its [`MatchWindow`].
#[derive(Debug, Default, PartialEq)]
pub struct QueryMatches {
    pub kept: Vec<Value>,
    /// The number of all matches, skipped or not. It is `None` if the query was stopped before its end.
    pub count: Option<usize>,
    /// Whether the last of `kept` did not fit, and holds only its beginning.
    pub last_is_partial: bool,
}
