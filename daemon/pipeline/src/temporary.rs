//! Former names, which stay until their users have moved to the new ones.

use std::sync::Arc;

use echolot_mcp_client::ServerListing;

use crate::plugin::Plugin;
use crate::tool_cache::ToolCache;

impl Plugin {
    #[deprecated(note = "use tool_cache")]
    pub fn shelf(&self) -> Arc<ToolCache> {
        self.tool_cache()
    }

    #[deprecated(note = "use settings_digest")]
    pub fn settings(&self) -> String {
        self.settings_digest()
    }

    #[deprecated(note = "use update_tools")]
    pub fn take(&self, listing: &Arc<ServerListing>) {
        self.update_tools(listing);
    }
}
