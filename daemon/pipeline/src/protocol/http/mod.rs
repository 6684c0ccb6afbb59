//! Sends an HTTP request with its cookies and its OAuth token.

mod chain;
mod digest;
mod redirect;

use echolot_common::{blocking, blocking_if_large};
use echolot_policy::Permit;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, PreparedRequest, Scope, add_cookies};

use crate::oauth_transport::oauth_transport;
use crate::pipeline::Pipeline;
use crate::record::{RawResponse, Recorder};
use crate::tokens::TokenProvider;
use chain::follow_redirects;

pub async fn deliver_http(pipeline: &Pipeline, scope: &Scope, draft: &Draft) -> Result<RawResponse> {
    let mut first = draft.prepare(scope)?;
    add_cookies(&mut first, scope, draft)?;
    let permit = pipeline.permit_send(scope, draft, &first).await?;
    let token = get_token(pipeline, &permit, scope, draft, &mut first).await?;
    let recorder = Recorder::start(pipeline, scope, draft, &first);
    let chain = match follow_redirects(pipeline, scope, draft, &first, permit).await {
        Ok(chain) => chain,
        Err(error) => return Err(blocking(|| recorder.failed(error))),
    };
    let is_refused = chain.response.status == 401 && chain.last.outgoing.header("authorization").is_some();
    let mut response = blocking_if_large(chain.response.body.size(), || recorder.answered(chain.into_delivery()))?;
    if let Some((tokens, token)) = token.filter(|_| is_refused) {
        response.warnings.push(tokens.after_refusal(&token).await);
    }
    Ok(response)
}

/// Gives a request with `oauth2` auth its token, and returns that with where it came from.
async fn get_token(
    pipeline: &Pipeline,
    permit: &Permit,
    scope: &Scope,
    draft: &Draft,
    request: &mut PreparedRequest,
) -> Result<Option<(TokenProvider, String)>> {
    let Some(bearer) = request.bearer.clone() else { return Ok(None) };
    let transport =
        oauth_transport(permit, &pipeline.services, scope, &request.outgoing.url, &draft.request.settings, |_| {});
    let tokens = TokenProvider::new(bearer, transport);
    let token = permit.cancellation().run_until_cancelled(tokens.required()).await;
    let token = token.ok_or_else(|| Error::new(Code::Cancelled, "The call was cancelled."))??;
    request.fill_token(&token);
    Ok(Some((tokens, token)))
}
