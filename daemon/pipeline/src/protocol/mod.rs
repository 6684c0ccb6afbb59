//! Gets the response to a draft, by the protocol that it has.

mod http;
pub mod mcp;

use echolot_proto::Result;
use echolot_request::{Draft, DraftProtocol, Scope};

use crate::pipeline::Pipeline;
use crate::record::RawResponse;
use http::deliver_http;
use mcp::deliver_mcp;

/// Prepares `draft` as it stands, gets its permit and sends it. The caller records the response.
pub async fn deliver(pipeline: &Pipeline, scope: &Scope, draft: &Draft) -> Result<RawResponse> {
    match draft.protocol {
        DraftProtocol::Http => deliver_http(pipeline, scope, draft).await,
        DraftProtocol::Mcp(_) => deliver_mcp(pipeline, scope, draft).await,
    }
}
