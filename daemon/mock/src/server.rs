//! A mock on a loopback port.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use echolot_proto::send::Pair;
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Definition, Incoming, Reply};

const MAX_BODY: usize = 16_000_000;
const GRACE: Duration = Duration::from_secs(1);

/// What a server needs from whoever started it. It is asked on threads that may block.
pub trait Source: Send + Sync + 'static {
    /// As the files are now.
    fn definition(&self) -> Result<Definition>;

    /// Masks what the mock must not get to see.
    fn conceal(&self, bytes: Vec<u8>) -> Vec<u8>;

    fn answered(&self, request: &Incoming, reply: &Reply);
}

/// It stops when it is dropped.
pub struct Server {
    pub address: SocketAddr,
    stop: DropGuard,
    task: JoinHandle<()>,
}

impl Server {
    /// Port 0 picks a free one.
    pub async fn start(port: u16, source: Arc<dyn Source>) -> Result<Self> {
        let failed = |cause: std::io::Error| match cause.kind() {
            ErrorKind::AddrInUse => Error::new(Code::Conflict, format!("Port {port} is in use."))
                .hint("Stop what listens there, or choose another port. Port 0 picks a free one."),
            _ => Error::io(format_args!("listen on port {port}"), cause),
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let (address, stop) = (listener.local_addr().map_err(failed)?, CancellationToken::new());
        let stopped = stop.clone();
        let handler = move |request| {
            let (source, stopped) = (source.clone(), stopped.clone());
            async move {
                let reply = stopped.run_until_cancelled(answer(source, request)).await;
                respond(reply.unwrap_or_else(|| Reply::problem(503, "The mock was stopped.".into())))
            }
        };
        let serving = axum::serve(listener, axum::Router::new().fallback(handler));
        let serving = serving.with_graceful_shutdown(stop.clone().cancelled_owned());
        Ok(Self { address, stop: stop.drop_guard(), task: tokio::spawn(async move { drop(serving.await) }) })
    }

    /// Returns once the port is free again.
    pub async fn stop(self) {
        drop(self.stop);
        // The listener closes first. After that, it only waits for clients that keep a connection half used.
        let _ = tokio::time::timeout(GRACE, self.task).await;
    }
}

async fn answer(source: Arc<dyn Source>, request: Request) -> Reply {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, MAX_BODY).await.ok();
    let work = move || {
        let conceal = |text: &[u8]| String::from_utf8_lossy(&source.conceal(text.to_vec())).into_owned();
        let header = |(name, value): (&HeaderName, &HeaderValue)| Pair::new(name.as_str(), conceal(value.as_bytes()));
        let target = conceal(head.uri.path_and_query().map_or("/", |it| it.as_str()).as_bytes());
        let (is_whole, body) = (body.is_some(), source.conceal(body.unwrap_or_default().into()));
        let request = Incoming::new(head.method.as_str(), &target, head.headers.iter().map(header).collect(), body);
        let (reply, delay) = decide(&*source, &request, is_whole);
        source.answered(&request, &reply);
        (allow_origin(reply, &request), delay)
    };
    let failed = |cause| (Reply::problem(500, Error::internal(cause).message), Duration::ZERO);
    let (reply, delay) = tokio::task::spawn_blocking(work).await.unwrap_or_else(failed);
    tokio::time::sleep(delay).await;
    reply
}

/// The reply, and how long it waits.
fn decide(source: &dyn Source, request: &Incoming, is_whole: bool) -> (Reply, Duration) {
    if let Some(method) = request.header("access-control-request-method").filter(|_| request.method == "OPTIONS") {
        let reply = Reply { status: 204, note: "CORS preflight".into(), ..Reply::default() };
        let headers = request.header("access-control-request-headers").unwrap_or_default();
        return (
            reply.with("Access-Control-Allow-Methods", method).with("Access-Control-Allow-Headers", headers),
            Duration::ZERO,
        );
    }
    let definition = match source.definition() {
        Ok(definition) => definition,
        Err(error) => return (Reply::problem(500, error.to_string()), Duration::ZERO),
    };
    let reply = if !is_whole {
        Reply::problem(413, format!("The body broke off, or is larger than the limit of {}.", bytes(MAX_BODY as u64)))
    } else if rand::random_range(0.0..100.0) < definition.mock.failure_rate {
        Reply::problem(500, "This request fails on purpose, as the mock's `failure-rate` says.".into())
    } else {
        definition.answer(request)
    };
    (reply, Duration::from_millis(definition.mock.delay_ms))
}

/// A page of any origin may call a mock, with credentials too.
fn allow_origin(reply: Reply, request: &Incoming) -> Reply {
    let Some(origin) = request.header("origin") else { return reply };
    let names: Vec<_> = reply.headers.iter().map(|header| header.name.clone()).collect();
    reply
        .with("Access-Control-Allow-Origin", origin)
        .with("Access-Control-Allow-Credentials", "true")
        .with("Access-Control-Expose-Headers", names.join(", "))
        .with("Vary", "Origin")
}

pub(crate) fn is_header_name(name: &str) -> bool {
    HeaderName::try_from(name).is_ok()
}

fn respond(reply: Reply) -> Response {
    let mut response = Response::new(Body::from(reply.body));
    *response.status_mut() = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    for Pair { name, value } in reply.headers {
        // A part of the request must not start another header.
        let value = HeaderValue::try_from(value.replace(char::is_control, " "));
        let is_framing = ["content-length", "transfer-encoding"].iter().any(|own| name.eq_ignore_ascii_case(own));
        if let (Ok(name), Ok(value), false) = (HeaderName::try_from(name), value, is_framing) {
            response.headers_mut().append(name, value);
        }
    }
    response
}
