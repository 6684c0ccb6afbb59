//! Numbers the progress notifications of one request.

use crate::calls::ProgressPosition;

/// Keeps a request's progress rising, as MCP demands, also when a plugin's own count follows a wait for approval.
#[derive(Default)]
pub(super) struct ProgressMeter {
    /// The progress that was last reported.
    last_done: Option<f64>,
    /// The progress at which the plugin's own count began.
    plugin_start: Option<f64>,
}

impl ProgressMeter {
    /// The position to report next, or `None` if it would not rise. Without a plugin's position, it rises by one.
    pub fn advance(&mut self, plugin_position: Option<ProgressPosition>) -> Option<ProgressPosition> {
        let done_so_far = self.last_done.unwrap_or_default();
        let next = match plugin_position {
            None => ProgressPosition { done: done_so_far + 1.0, total: None },
            Some(ProgressPosition { done, total }) => {
                let start = *self.plugin_start.get_or_insert(done_so_far);
                ProgressPosition { done: start + done, total: total.map(|total| start + total) }
            }
        };
        let has_risen = self.last_done.is_none_or(|last_done| next.done > last_done);
        if !has_risen {
            return None;
        }
        self.last_done = Some(next.done);
        Some(next)
    }
}
