//! Gets the response to a draft, by the protocol that it has.

mod http;
pub mod mcp;

use echolot_common::spawn_blocking_in_span;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, DraftProtocol, Scope};

use crate::pipeline::Pipeline;
use crate::record::RawResponse;
use http::deliver_http;
use mcp::deliver_mcp;

/// Prepares `draft` as it stands, gets its permit and sends it. The caller records the response.
pub async fn deliver(pipeline: &Pipeline, scope: &Scope, draft: &Draft) -> Result<RawResponse> {
    wait_for_secret_commands(pipeline, scope, draft).await?;
    match draft.protocol {
        DraftProtocol::Http => deliver_http(pipeline, scope, draft).await,
        DraftProtocol::Mcp(_) => deliver_mcp(pipeline, scope, draft).await,
    }
}

/// Has the commands of the request's secrets run. Preparing would do that too, but could not be cancelled, and would
/// hold up the other sends of the same run or flow.
async fn wait_for_secret_commands(pipeline: &Pipeline, scope: &Scope, draft: &Draft) -> Result<()> {
    for fetch in draft.deferred_secrets(scope) {
        let fetching = spawn_blocking_in_span(move || fetch());
        let Some(fetched) = pipeline.actor.cancellation().run_until_cancelled(fetching).await else {
            return Err(Error::new(Code::Cancelled, "The call was cancelled."));
        };
        fetched.map_err(Error::internal)??;
    }
    Ok(())
}
