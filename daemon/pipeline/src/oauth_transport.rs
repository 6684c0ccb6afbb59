//! The gate's exit for OAuth. A permit to send covers the token that the send needs, and nothing fetches one without.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use echolot_auth::OAuthTransport;
use echolot_http::{OutgoingRequest, ReceivedResponse, ResponseLimits};
use echolot_policy::Permit;
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_request::{Scope, SecretKind};
use echolot_workspace::model::Settings;
use futures_util::future::BoxFuture;
use url::{Origin, Url};

use crate::client::client_options;
use crate::pipeline::Services;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ANSWER: u64 = 1_000_000;

struct PermittedTransport {
    services: Arc<Services>,
    /// For the proxy and the certificates of each address.
    scope: Scope,
    /// `verify-tls = false` speaks of the request's own origin, and of no other.
    unverified: Option<Origin>,

    note: Box<dyn Fn(&str) + Send + Sync>,
}

/// The way to authorization servers for a permitted request, whose `url` and `settings` these are. `note` is told each
/// step, masked.
pub fn oauth_transport(
    _permit: &Permit,
    services: &Arc<Services>,
    scope: &Scope,
    url: &Url,
    settings: &Settings,
    note: impl Fn(&str) + Send + Sync + 'static,
) -> Arc<dyn OAuthTransport> {
    Arc::new(PermittedTransport {
        services: services.clone(),
        scope: scope.without_call(),
        unverified: (!settings.verify_tls).then(|| url.origin()),
        note: Box::new(note),
    })
}

impl OAuthTransport for PermittedTransport {
    #[expect(clippy::disallowed_methods, reason = "only a permit makes this transport")]
    fn send(&self, request: http::Request<Vec<u8>>) -> BoxFuture<'_, Result<http::Response<Vec<u8>>>> {
        Box::pin(async move {
            let request = outgoing(&request)?;
            let verify_tls = self.unverified != Some(request.url.origin());
            let settings = Settings { verify_tls, ..Settings::default() };
            let client =
                self.services.clients.for_url(&request.url, &client_options(&self.scope, &request.url, &settings)?)?;
            let limits = ResponseLimits { timeout: TIMEOUT, stream: None, size: MAX_ANSWER };
            let response = echolot_http::send(&client, &request, limits, self.services.authority.home.path()).await;
            // Its hint would be about the settings of a request.
            incoming(response.map_err(|error| match error.code {
                Code::OutcomeUnknown => Error::new(Code::Network, error.message).hint("Try again."),
                _ => error,
            })?)
        })
    }

    fn learn(&self, secrets: &[&str]) -> Result<()> {
        self.scope
            .facts
            .secrets
            .learn(&secrets.iter().map(|secret| (SecretKind::Declared, *secret)).collect::<Vec<_>>())
            .map(drop)
    }

    fn mask(&self, text: &str) -> String {
        self.scope.known_redactor().text(text)
    }

    fn note(&self, step: &str) {
        (self.note)(&self.mask(step));
    }
}

fn outgoing(request: &http::Request<Vec<u8>>) -> Result<OutgoingRequest> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(OutgoingRequest {
        method: request.method().to_string(),
        url: Url::parse(&request.uri().to_string()).map_err(Error::internal)?,
        headers: request
            .headers()
            .iter()
            .map(|(name, value)| Pair::new(name.as_str(), text(value.as_bytes())))
            .collect(),
        body: (!request.body().is_empty()).then(|| text(request.body())),
        files: Vec::new(),
    })
}

fn incoming(response: ReceivedResponse) -> Result<http::Response<Vec<u8>>> {
    let mut body = Vec::new();
    response.body.reader().read_to_end(&mut body).map_err(|cause| Error::io("read the answer", cause))?;
    let head = http::Response::builder().status(response.status);
    let head = response.headers.iter().fold(head, |head, Pair { name, value }| head.header(name, value));
    head.body(body).map_err(Error::internal)
}
