//! How models see a list of MCP tools: in which form it reaches them, what it costs, what they would stumble
//! over, and which tool one picks.
//!
//! Tools come in as JSON. The crate never talks to an MCP server.

mod providers;
mod quality;
mod tokens;
mod trial;

pub use providers::tool_list;
pub use quality::judge;
pub use trial::Consultation;
