//! Where the browser comes back to, and what it must bring along.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use echolot_proto::{Code, Error, Result};
use oauth2::CsrfToken;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::{Host, Url};

use super::{failure, is_loopback};

const USUAL: &str = "http://127.0.0.1/callback";
/// How long the browser gets to take its page.
const LINGER: Duration = Duration::from_secs(1);
const RECEIVED: &str = "Echolot has your sign-in. You can close this page.\n";
const FAILED: &str =
    "The sign-in did not succeed, and Echolot says why where you started it. You can close this page.\n";

pub(super) struct Redirect {
    /// As it is sent, which is how it was written: servers compare it letter by letter.
    pub uri: String,
    /// None for an address that is not on this machine. The person then pastes the answer.
    listeners: Vec<TcpListener>,
}

/// What an answer is held to.
pub(super) struct Expected {
    pub state: CsrfToken,
    /// `None` without metadata, where it is not known.
    pub issuer: Option<String>,
    pub promises_issuer: bool,
}

/// The authorization code, or the server's words of refusal.
pub(super) type Answer = Result<String, String>;

impl Redirect {
    /// A loopback address without a port gets a free one.
    pub async fn open(configured: Option<&str>) -> Result<Self> {
        let written = configured.unwrap_or(USUAL);
        let mut url = Url::parse(written).map_err(|cause| {
            Error::new(Code::InvalidFile, format!("`redirect-uri` is not a URL: {cause}."))
                .hint("Write it as the client was registered, such as http://localhost:8765/callback.")
        })?;
        if url.scheme() != "http" || !is_loopback(&url) {
            return Ok(Self { uri: written.to_owned(), listeners: Vec::new() });
        }
        let port = url.port().unwrap_or(0);
        let listeners = bind(&url, port).await.map_err(|cause| {
            Error::io(format_args!("listen for the redirect on port {port}"), cause)
                .hint("End whatever uses that port, such as another sign-in, or change `redirect-uri`.")
        })?;
        let mut redirect = Self { uri: written.to_owned(), listeners };
        if port == 0 {
            let _ = url.set_port(redirect.address().map(|address| address.port()));
            redirect.uri = url.into();
        }
        Ok(redirect)
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.listeners.first()?.local_addr().ok()
    }

    /// Waits for the first answer, from the browser or pasted.
    pub async fn answer(self, expected: Expected, pasted: &mut mpsc::UnboundedReceiver<String>) -> Result<Answer> {
        let (expected, (arrive, mut arrived)) = (Arc::new(expected), mpsc::unbounded_channel());
        let (path, held_to) = (Url::parse(&self.uri).map(|url| url.path().to_owned()), expected.clone());
        let page = async move |uri: Uri| {
            let query = uri.query().filter(|_| path.is_ok_and(|path| path == uri.path()));
            let answer = query.and_then(|query| held_to.read(query));
            let (status, text) = match &answer {
                None => (StatusCode::NOT_FOUND, "Echolot waits for a sign-in here, and this is none.\n"),
                Some(Ok(Ok(_))) => (StatusCode::OK, RECEIVED),
                Some(_) => (StatusCode::BAD_REQUEST, FAILED),
            };
            let _ = answer.map(|answer| arrive.send(answer));
            (status, [(header::CACHE_CONTROL, "no-store"), (header::CONNECTION, "close")], text)
        };
        let (router, stop, servers) = (Router::new().fallback(page), CancellationToken::new(), TaskTracker::new());
        let stops = stop.clone().drop_guard();
        for listener in self.listeners {
            let server = axum::serve(listener, router.clone()).with_graceful_shutdown(stop.clone().cancelled_owned());
            servers.spawn(server.into_future());
        }
        let answer = loop {
            tokio::select! {
                Some(answer) = arrived.recv() => break answer,
                Some(text) = pasted.recv() => if let Some(answer) = expected.read(query_of(&text)) { break answer },
            }
        };
        drop(stops);
        servers.close();
        let _ = tokio::time::timeout(LINGER, servers.wait()).await;
        answer
    }
}

async fn bind(url: &Url, port: u16) -> io::Result<Vec<TcpListener>> {
    let first: IpAddr = match url.host() {
        Some(Host::Ipv4(ip)) if ip.is_loopback() => ip.into(),
        Some(Host::Ipv6(_)) => Ipv6Addr::LOCALHOST.into(),
        _ => Ipv4Addr::LOCALHOST.into(),
    };
    let mut listeners = vec![TcpListener::bind((first, port)).await?];
    // A browser may take `localhost` for either family, and another program there would get the code.
    if url.domain().is_some() {
        match TcpListener::bind((Ipv6Addr::LOCALHOST, listeners[0].local_addr()?.port())).await {
            Err(cause) if cause.kind() == io::ErrorKind::AddrInUse && port != 0 => return Err(cause),
            second => listeners.extend(second),
        }
    }
    Ok(listeners)
}

fn query_of(pasted: &str) -> &str {
    let address = pasted.trim().trim_matches(['"', '\'']).split('#').next().unwrap_or_default();
    address.split_once('?').map_or("", |(_, query)| query)
}

impl Expected {
    /// `None` if the query is no answer at all. Nothing in it is used or shown before it has passed both checks.
    fn read(&self, query: &str) -> Option<Result<Answer>> {
        let pairs: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
        let all = |name: &'static str| pairs.iter().filter(move |(key, _)| key == name).map(|(_, value)| &**value);
        let (code, error) = (all("code").next(), all("error").next());
        code.or(error)?;
        let discarded = |why: &str, hint: &str| Some(Err(failure(format!("The answer was discarded: {why}."), hint)));
        if !all("state").map(|state| CsrfToken::new(state.to_owned())).eq([self.state.clone()]) {
            return discarded(
                "its `state` is not the one that this sign-in sent",
                "It may come from an older tab. Nothing was changed; sign in again.",
            );
        }
        let mix_up = "It may come from another authorization server. Nothing was changed.";
        match &self.issuer {
            Some(issuer) if all("iss").any(|named| named != issuer) => {
                return discarded("its `iss` is not the issuer that this sign-in went to", mix_up);
            }
            _ if self.promises_issuer && all("iss").next().is_none() => {
                return discarded("it lacks the `iss` that the authorization server's metadata promises", mix_up);
            }
            _ => {}
        }
        let described = |error| [error].into_iter().chain(all("error_description")).collect::<Vec<_>>().join(": ");
        Some(Ok(error.map_or_else(|| Ok(code.unwrap_or_default().to_owned()), |error| Err(described(error)))))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn expected() -> Expected {
        Expected { state: CsrfToken::new("s".into()), issuer: Some("i".into()), promises_issuer: true }
    }

    #[test]
    fn a_refusal_is_shown_only_when_it_is_from_the_issuer() {
        let read = |query| expected().read(query).unwrap().map_err(|error| error.to_string());
        assert_eq!(read("error=denied&error_description=no+way&state=s&iss=i"), Ok(Err("denied: no way".into())));
        assert!(!read("error=denied&state=s&iss=other").unwrap_err().contains("denied"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_code_is_taken_only_with_the_one_right_state_and_issuer(
            parts in prop::collection::vec("code=c|state=s|iss=i|state=x|state=|iss=i%2F|x=%", 0..6),
        ) {
            let count = |part: &str| parts.iter().filter(|each| *each == part).count();
            let is_right = count("code=c") > 0 && count("state=s") == 1 && count("iss=i") > 0
                && count("state=x") + count("state=") + count("iss=i%2F") == 0;
            let pasted = format!(" 'http://localhost/callback?{}#_=_'\n", parts.join("&"));
            prop_assert_eq!(expected().read(query_of(&pasted)) == Some(Ok(Ok("c".into()))), is_right);
        }
    }
}
