//! What the caller of a rerun asks for.

use crate::{BlockCallee, FlowLibrary};

/// What a rerun is asked to do.
pub struct RerunRequest<'a> {
    /// The flows as they are now, which may differ from those of the earlier run.
    pub library: &'a FlowLibrary,
    /// The blocks to run again, with all that follows them. With none, the rerun goes on where the earlier run stopped.
    pub from: &'a [String],
    /// Whether a request or a tool, as it is now, can do more than read.
    pub can_change_data: &'a dyn Fn(BlockCallee) -> bool,
    /// Words how the caller would add these blocks to `from`, for a hint.
    pub how_to_name: &'a dyn Fn(&[String]) -> String,
}
