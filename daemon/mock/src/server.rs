//! Serves a mock on a loopback port.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use echolot_proto::send::Pair;
use echolot_proto::text::bytes;
use echolot_proto::{Code, Error, Result};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{MockDefinition, MockReply, MockRequest};

const MAX_BODY: usize = 16_000_000;
/// How long stopping waits for the open connections.
const STOP_TIMEOUT: Duration = Duration::from_secs(1);

/// A mock that listens. It stops when it is dropped.
pub struct MockServer {
    pub address: SocketAddr,
    stop_on_drop: DropGuard,
    task: JoinHandle<()>,
}

impl MockServer {
    /// Listens on a port of 127.0.0.1. Port 0 picks a free one.
    pub async fn start(port: u16, source: Arc<dyn MockSource>) -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| cannot_listen(port, cause))?;
        let address = listener.local_addr().map_err(|cause| cannot_listen(port, cause))?;
        let stop = CancellationToken::new();
        let handler = {
            let stop = stop.clone();
            move |request| handle(source.clone(), stop.clone(), request)
        };
        let router = axum::Router::new().fallback(handler);
        let serving = axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        let task = tokio::spawn(async move {
            // Serving never fails, since axum retries after an error of the listener.
            let _ = serving.await;
        });
        Ok(Self { address, stop_on_drop: stop.drop_guard(), task })
    }

    /// Stops the server, and returns once its port is free again.
    pub async fn stop(self) {
        drop(self.stop_on_drop);
        // The listener closes first. After that, the task only waits for clients that keep a connection half used.
        let _ = tokio::time::timeout(STOP_TIMEOUT, self.task).await;
    }
}

/// What a server needs from whoever started it. It is asked on threads that may block.
pub trait MockSource: Send + Sync + 'static {
    /// The mock as its files are now.
    fn definition(&self) -> Result<MockDefinition>;

    /// Masks, in a part of a request, what the mock must not get to see.
    fn conceal(&self, bytes: Vec<u8>) -> Vec<u8>;

    /// Is told of each request and its reply, before the mock's delay.
    fn answered(&self, request: &MockRequest, reply: &MockReply);
}

/// A reply, and how long it waits before it is sent.
struct DelayedReply {
    reply: MockReply,
    delay: Duration,
}

impl DelayedReply {
    fn at_once(reply: MockReply) -> Self {
        Self { reply, delay: Duration::ZERO }
    }
}

/// Whether a request's body could be read to its end.
#[derive(Clone, Copy, PartialEq)]
enum BodyReceipt {
    Whole,
    /// The body broke off or is too large, and the request has none of it.
    Failed,
}

async fn handle(source: Arc<dyn MockSource>, stop: CancellationToken, request: Request) -> Response {
    let reply = stop.run_until_cancelled(answer(source, request)).await;
    into_response(reply.unwrap_or_else(|| MockReply::problem(503, "The mock was stopped.".into())))
}

async fn answer(source: Arc<dyn MockSource>, request: Request) -> MockReply {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, MAX_BODY).await.ok();
    match tokio::task::spawn_blocking(move || answer_blocking(&*source, &head, body)).await {
        Ok(DelayedReply { reply, delay }) => {
            tokio::time::sleep(delay).await;
            reply
        }
        Err(cause) => MockReply::problem(500, Error::internal(cause).message),
    }
}

/// Does the part of answering that reads files. `body` is `None` if it could not be read.
fn answer_blocking(source: &dyn MockSource, head: &Parts, body: Option<Bytes>) -> DelayedReply {
    let receipt = if body.is_some() { BodyReceipt::Whole } else { BodyReceipt::Failed };
    let request = concealed_request(source, head, body.unwrap_or_default());
    let DelayedReply { reply, delay } = decide(source, &request, receipt);
    source.answered(&request, &reply);
    DelayedReply { reply: allow_origin(reply, &request), delay }
}

/// A request as the mock may see it.
fn concealed_request(source: &dyn MockSource, head: &Parts, body: Bytes) -> MockRequest {
    let conceal_text = |text: &[u8]| String::from_utf8_lossy(&source.conceal(text.to_vec())).into_owned();
    let target = conceal_text(head.uri.path_and_query().map_or("/", |target| target.as_str()).as_bytes());
    let body = source.conceal(body.into());
    let headers = head.headers.iter().map(|(name, value)| Pair::new(name.as_str(), conceal_text(value.as_bytes())));
    MockRequest::new(head.method.as_str(), &target, headers.collect(), body)
}

fn decide(source: &dyn MockSource, request: &MockRequest, receipt: BodyReceipt) -> DelayedReply {
    if let Some(reply) = answer_preflight(request) {
        return DelayedReply::at_once(reply);
    }
    let definition = match source.definition() {
        Ok(definition) => definition,
        Err(error) => return DelayedReply::at_once(MockReply::problem(500, error.to_string())),
    };
    let reply = if receipt == BodyReceipt::Failed {
        let limit = bytes(MAX_BODY as u64);
        MockReply::problem(413, format!("The body broke off, or is larger than the limit of {limit}."))
    } else if rand::random_range(0.0..100.0) < definition.mock.failure_rate {
        MockReply::problem(500, "This request fails on purpose, as the mock's `failure-rate` says.".into())
    } else {
        definition.answer(request)
    };
    DelayedReply { reply, delay: Duration::from_millis(definition.mock.delay_ms) }
}

/// Allows all that a browser asks for, if the request is a CORS preflight.
fn answer_preflight(request: &MockRequest) -> Option<MockReply> {
    if request.method != "OPTIONS" {
        return None;
    }
    let method = request.header("access-control-request-method")?;
    let headers = request.header("access-control-request-headers").unwrap_or_default();
    let reply = MockReply::no_content("CORS preflight".into());
    Some(reply.with_header("Access-Control-Allow-Methods", method).with_header("Access-Control-Allow-Headers", headers))
}

/// Adds the CORS headers by which a page of any origin may call a mock, with credentials too.
fn allow_origin(reply: MockReply, request: &MockRequest) -> MockReply {
    let Some(origin) = request.header("origin") else { return reply };
    let names: Vec<_> = reply.headers.iter().map(|header| header.name.clone()).collect();
    reply
        .with_header("Access-Control-Allow-Origin", origin)
        .with_header("Access-Control-Allow-Credentials", "true")
        .with_header("Access-Control-Expose-Headers", names.join(", "))
        .with_header("Vary", "Origin")
}

fn into_response(reply: MockReply) -> Response {
    let mut response = Response::new(Body::from(reply.body));
    *response.status_mut() = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    for Pair { name, value } in reply.headers {
        let is_framing =
            ["content-length", "transfer-encoding"].iter().any(|framing| name.eq_ignore_ascii_case(framing));
        // A part of the request that a template has put into the value must not start another header.
        let value = value.replace(char::is_control, " ");
        if !is_framing
            && let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::try_from(value)
        {
            response.headers_mut().append(name, value);
        }
    }
    response
}

fn cannot_listen(port: u16, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::AddrInUse => Error::new(Code::Conflict, format!("Port {port} is in use."))
            .hint("Stop what listens there, or choose another port. Port 0 picks a free one."),
        _ => Error::cannot_listen(format_args!("port {port}"), &cause),
    }
}
