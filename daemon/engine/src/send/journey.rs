//! The hops of one send: redirects and answers to digest challenges, each through the gate.

use std::time::Duration;

use echolot_http::Response;
use echolot_proto::{Code, Error, Result};

use super::changes::counting;
use super::{Draft, Prepared, digest, redirect};
use crate::gate::{Permit, Sender, is_read};
use crate::scope::Scope;
use crate::{Engine, lock};

/// How a request ended up.
pub(super) struct Journey {
    pub last: Prepared,
    pub response: Response,
    /// The `Set-Cookie` values of every hop.
    pub cookies: Vec<String>,
    /// Why the last response's redirect or challenge was not taken up.
    pub stopped: Option<Error>,
}

pub(super) async fn travel(
    engine: &Engine,
    sender: Sender<'_>,
    scope: &Scope,
    draft: &Draft,
    first: &Prepared,
    mut permit: Permit,
) -> Result<Journey> {
    let settings = draft.request.settings;
    let (mut hop, mut cookies, mut time, mut redirects) = (first.clone(), Vec::new(), Duration::ZERO, 0);
    loop {
        let approved = permit.approved();
        let sending = Box::pin(permit.send(engine, scope, &hop.outgoing, &settings));
        let sent = counting(scope, || is_read(scope, draft, &hop.outgoing), sending).await;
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
            return Ok(Journey { last: hop, response, cookies, stopped: None });
        };
        redirects += usize::from(is_redirect);
        let permitted = async {
            if redirects > settings.max_redirects {
                return Err(redirect::too_many(settings.max_redirects));
            }
            let mut next = next?;
            next.add_cookies(scope, draft)?;
            scope.redactor(&next.secrets)?;
            let permit = match is_redirect {
                true => sender.permit_send(engine, scope, draft, &next, Some(&approved)).await?,
                false => sender.permit_answer(scope, draft, &next, approved).await?,
            };
            Ok((next, permit))
        };
        match permitted.await {
            Ok(next) => (hop, permit) = next,
            Err(error) => return Ok(Journey { last: hop, response, cookies, stopped: Some(error) }),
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
