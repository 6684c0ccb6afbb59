//! The hops of one send: redirects and answers to digest challenges, each through the gate.

use std::time::Duration;

use echolot_http::{Charset, ReceivedResponse};
use echolot_policy::{Permit, SendStage};
use echolot_proto::{Code, Error, Result, lock};
use echolot_request::{Draft, PreparedRequest, Scope, add_cookies, is_read};

use super::{digest, redirect};
use crate::permitted;
use crate::pipeline::Pipeline;
use crate::record::Delivery;
use crate::response::{BodyView, HttpHead, ResponseHead, ResponseView};

/// How a request ended up.
pub struct RedirectChain {
    pub last: PreparedRequest,
    pub response: ReceivedResponse,
    /// The `Set-Cookie` values of every hop.
    pub cookies: Vec<String>,
    /// Why the last response's redirect or challenge was not taken up.
    pub stopped: Option<Error>,
}

impl RedirectChain {
    pub fn into_delivery(self) -> Delivery {
        let Self { last, response, cookies, stopped } = self;
        let mut warnings = Vec::new();
        if let Some(limit) = response.closed_after {
            let seconds = limit.as_secs_f64();
            warnings.push(format!(
                "The stream was closed after {seconds} s. `stream-limit` under [settings] sets that time."
            ));
        }
        let content_type = response.headers.iter().find(|header| header.name == "content-type");
        let charset = content_type.and_then(|header| Charset::of(&header.value, &response.body));
        let head = HttpHead { status: response.status, reason: response.reason, headers: response.headers, cookies };
        let raw = ResponseView {
            head: ResponseHead::Http(head),
            time_ms: response.time.as_millis() as u64,
            size: response.body.size(),
            body: BodyView { body: response.body, charset, redactor: None },
        };
        Delivery { last, raw, warnings, stopped }
    }
}

pub async fn follow_redirects(
    pipeline: &Pipeline,
    scope: &Scope,
    draft: &Draft,
    first: &PreparedRequest,
    mut permit: Permit,
) -> Result<RedirectChain> {
    let settings = draft.request.settings;
    let (mut hop, mut cookies, mut time, mut redirects) = (first.clone(), Vec::new(), Duration::ZERO, 0);
    loop {
        let approved = permit.approved();
        let sending = Box::pin(permitted::send(permit, &pipeline.services, scope, &hop.outgoing, &settings));
        let sent = pipeline.count_change(|| is_read(scope, draft, &hop.outgoing), sending).await;
        let mut response = sent.map_err(|error| if redirects > 0 { after_redirect(error) } else { error })?;
        time += response.time;
        response.time = time;
        for header in response.headers.iter().filter(|header| header.name == "set-cookie") {
            cookies.push(header.value.clone());
            if settings.cookies {
                lock(&scope.cookies).keep(scope.slug(), &hop.outgoing.url, &header.value);
            }
        }
        let redirected =
            redirect::next(&hop, &response, settings.redirect_method).filter(|_| settings.follow_redirects);
        let is_redirect = redirected.is_some();
        let Some(next) = redirected.or_else(|| digest::next(&hop, &response)) else {
            return Ok(RedirectChain { last: hop, response, cookies, stopped: None });
        };
        redirects += usize::from(is_redirect);
        let next_hop = async {
            if redirects > settings.max_redirects {
                return Err(redirect::too_many(settings.max_redirects));
            }
            let mut next = next?;
            add_cookies(&mut next, scope, draft)?;
            scope.redactor(&next.secrets)?;
            let stage = if is_redirect { SendStage::Redirect(approved) } else { SendStage::ChallengeAnswer(approved) };
            let permit = pipeline.actor.permit_send(scope, draft, &next, stage).await?;
            Ok((next, permit))
        };
        match next_hop.await {
            Ok(next) => (hop, permit) = next,
            Err(error) => return Ok(RedirectChain { last: hop, response, cookies, stopped: Some(error) }),
        }
    }
}

/// "Nothing was sent" would be true of the last hop only.
fn after_redirect(error: Error) -> Error {
    if !matches!(error.code, Code::Network | Code::Conflict) {
        return error;
    }
    Error::new(Code::OutcomeUnknown, format!("The request was sent and redirected. {}", error.message))
}
