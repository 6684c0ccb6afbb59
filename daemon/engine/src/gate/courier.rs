//! The gate's exit for OAuth. A permit to send covers the token that the send needs, and nothing fetches one without.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use echolot_auth::Courier;
use echolot_http::{Clients, Limits, Outgoing, Response};
use echolot_proto::send::Pair;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Settings;
use futures_util::future::BoxFuture;
use url::{Origin, Url};

use super::Permit;
use super::permit::client_options;
use crate::Engine;
use crate::known_secrets::Kind;
use crate::scope::Scope;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ANSWER: u64 = 1_000_000;

struct Permitted {
    clients: Arc<Clients>,
    /// For the proxy and the certificates of each address.
    scope: Scope,
    /// `verify-tls = false` speaks of the request's own origin, and of no other.
    unverified: Option<Origin>,
    spool: PathBuf,
    note: Box<dyn Fn(&str) + Send + Sync>,
}

impl Permit {
    /// `url` and `settings` are those of the permitted request. `note` is told each step, masked.
    pub fn courier(
        &self,
        engine: &Engine,
        scope: &Scope,
        url: &Url,
        settings: &Settings,
        note: impl Fn(&str) + Send + Sync + 'static,
    ) -> Arc<dyn Courier> {
        // A connection in a run's pool holds its courier, which must not hold the pool in turn.
        let mut scope = scope.without_call();
        scope.held = None;
        Arc::new(Permitted {
            clients: engine.clients.clone(),
            unverified: (!settings.verify_tls).then(|| url.origin()),
            spool: engine.home.path().to_owned(),
            scope,
            note: Box::new(note),
        })
    }
}

impl Courier for Permitted {
    #[expect(clippy::disallowed_methods, reason = "only a permit makes a courier")]
    fn send(&self, request: http::Request<Vec<u8>>) -> BoxFuture<'_, Result<http::Response<Vec<u8>>>> {
        Box::pin(async move {
            let request = outgoing(&request)?;
            let verify_tls = self.unverified != Some(request.url.origin());
            let settings = Settings { verify_tls, ..Settings::default() };
            let client = self.clients.for_url(&request.url, &client_options(&self.scope, &request.url, &settings)?)?;
            let limits = Limits { timeout: TIMEOUT, stream: None, size: MAX_ANSWER };
            let response = echolot_http::send(&client, &request, limits, &self.spool).await;
            // Its hint would be about the settings of a request.
            incoming(response.map_err(|error| match error.code {
                Code::OutcomeUnknown => Error::new(Code::Network, error.message).hint("Try again."),
                _ => error,
            })?)
        })
    }

    fn learn(&self, secrets: &[&str]) -> Result<()> {
        self.scope
            .open
            .secrets
            .learn(&secrets.iter().map(|secret| (Kind::Declared, *secret)).collect::<Vec<_>>())
            .map(drop)
    }

    fn mask(&self, text: &str) -> String {
        self.scope.open.secrets.redactor().text(text)
    }

    fn note(&self, step: &str) {
        (self.note)(&self.mask(step));
    }
}

fn outgoing(request: &http::Request<Vec<u8>>) -> Result<Outgoing> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(Outgoing {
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

fn incoming(response: Response) -> Result<http::Response<Vec<u8>>> {
    let mut body = Vec::new();
    response.body.reader().read_to_end(&mut body).map_err(|cause| Error::io("read the answer", cause))?;
    let head = http::Response::builder().status(response.status);
    let head = response.headers.iter().fold(head, |head, Pair { name, value }| head.header(name, value));
    head.body(body).map_err(Error::internal)
}
