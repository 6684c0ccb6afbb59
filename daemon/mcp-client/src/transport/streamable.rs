//! Streamable HTTP: every message is a POST, and an answer is JSON or an event stream.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::events::EventStream;
use super::http::{self, CHECK_URL, EVENT_STREAM, Http, JSON};
use crate::inbox::Inbox;
use crate::link::FAREWELL;
use crate::{Cause, Endpoint, Failure, MAX_MESSAGE, lock, param_headers};

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
/// Some servers send the headers of a stream only with its first event.
const LISTEN_PATIENCE: Duration = Duration::from_millis(250);

pub(crate) struct Streamable {
    http: Arc<Http>,
    inbox: Arc<Inbox>,
    /// The session's id and revision, which every later request repeats.
    session: Mutex<HeaderMap>,
    listener: Mutex<Option<AbortOnDropHandle<()>>>,
    pub own_stream: watch::Sender<OwnStream>,
}

/// The stream that a GET opens.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum OwnStream {
    #[default]
    NotAsked,
    Asked,
    Open,
    Ended,
    /// The server has none.
    Refused,
}

impl Streamable {
    pub fn new(endpoint: &Endpoint, inbox: &Arc<Inbox>) -> Self {
        let http = Arc::new(Http::new(endpoint.clone(), &inbox.log));
        let (session, listener, own_stream) = Default::default();
        Self { http, inbox: Arc::clone(inbox), session, listener, own_stream }
    }

    pub fn agree_on(&self, version: &str) {
        if let Ok(version) = HeaderValue::from_str(version) {
            lock(&self.session).insert(VERSION, version);
        }
    }

    pub async fn send(&self, message: &Value, mut headers: HeaderMap) -> Result<(), Failure> {
        let method = message["method"].as_str().unwrap_or("a reply");
        if let Some(standard) = param_headers::standard(message) {
            headers.extend(standard);
        } else if method != "initialize" {
            headers.extend(lock(&self.session).clone());
        }
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let in_session = headers.contains_key(SESSION);
        let response = self.http.post(message, headers).await?;
        if !response.status().is_success() {
            let failure = self.http.refusal(method, response).await;
            if in_session && is_about_the_session(&failure) {
                let message = format!("The server no longer knows the session that it opened. {}", failure.message);
                let fix = "Behind a load balancer, share sessions between instances or run the server without them.";
                return Err(Failure { cause: Cause::SessionGone, message, fix: fix.to_owned(), ..failure });
            }
            return Err(failure);
        }
        if method == "initialize" {
            let id = response.headers().get(SESSION).cloned();
            *lock(&self.session) = id.map(|id| (HeaderName::from_static(SESSION), id)).into_iter().collect();
        }
        match message["id"].as_u64().filter(|_| message["method"].is_string()) {
            Some(id) => self.read_answer(id, method, response).await,
            None => Ok(()),
        }
    }

    /// Goes by what the body is, not by what it is called.
    async fn read_answer(&self, id: u64, method: &str, mut response: Response) -> Result<(), Failure> {
        let mut start = Vec::new();
        while start.len() < 6 {
            let Some(bytes) = response.chunk().await.map_err(http::broken)? else { break };
            start.extend(bytes);
        }
        let (status, label) = (response.status(), http::media_type(&response));
        let begins = |prefix: &&str| start.trim_ascii_start().starts_with(prefix.as_bytes());
        let is_stream = !begins(&"{") && (label == EVENT_STREAM || ["event:", "data:", "id:", ":"].iter().any(begins));
        let expected = if is_stream { EVENT_STREAM } else { JSON };
        let mislabelled = || {
            if label != expected {
                let label = self.inbox.log.quote(&label);
                self.inbox.log.warn("content-type", || {
                    format!("The server sends {expected} under the Content-Type \"{label}\". Most clients reject that.")
                });
            }
        };
        if is_stream {
            mislabelled();
            return self.read_stream(id, method, EventStream::new(response, &start)).await;
        }
        let body = self.read_json(&mut response, start).await?;
        let text = String::from_utf8_lossy(&body);
        if ["\"jsonrpc\"", "\"result\""].iter().any(|key| text.contains(key)) {
            self.inbox.receive_whole(&body, Some(id));
        }
        if !self.inbox.is_waiting(id) {
            mislabelled();
            return Ok(());
        }
        let what = self.http.describe(&response, &text);
        let fix = match status {
            StatusCode::ACCEPTED => "Answer a request in its own response. For an HTTP+SSE server, give its /sse URL.",
            _ if what.contains("HTML") => "Check the URL. If this is a login page, pass a token with --header.",
            _ => CHECK_URL,
        };
        let message = format!("Instead of an MCP answer to {method}, the server sent HTTP {status}{what}");
        Err(Failure::new(Cause::Malformed, message, fix).with_status(status))
    }

    /// A whole message is enough, also if the response does not end after it.
    async fn read_json(&self, response: &mut Response, mut body: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let mut is_judged = false;
        loop {
            let next =
                if is_judged { Ok(response.chunk().await) } else { timeout(LISTEN_PATIENCE, response.chunk()).await };
            is_judged = next.is_err();
            match next.ok().transpose().map_err(http::broken)? {
                Some(Some(bytes)) if body.len() + bytes.len() > MAX_MESSAGE => return Err(Failure::too_long()),
                Some(Some(bytes)) => body.extend(bytes),
                Some(None) => return Ok(body),
                None if serde_json::from_slice::<Value>(&body).is_ok() => {
                    self.inbox.log.warn("unended", || {
                        "The server leaves its response open after a JSON answer. Most clients wait for the end."
                            .to_owned()
                    });
                    return Ok(body);
                }
                None => {}
            }
        }
    }

    async fn read_stream(&self, id: u64, method: &str, mut stream: EventStream) -> Result<(), Failure> {
        let (mut resumed_from, mut retry) = (None, None);
        loop {
            let ended = pump(&mut stream, &self.inbox, Some(id)).await;
            if !self.inbox.is_waiting(id) {
                // Reading to the end lets the next request use the same connection.
                tokio::spawn(timeout(FAREWELL, async move { while let Ok(Some(_)) = stream.next().await {} }));
                return Ok(());
            }
            let broke = matches!(ended, Err(Failure { cause: Cause::Cut, .. }));
            let failure = ended.err().unwrap_or_else(|| {
                let came = self.inbox.log.quote(&String::from_utf8_lossy(&stream.parser.start));
                let came = if came.is_empty() { "It was empty.".to_owned() } else { format!("It held: {came}") };
                let message = format!("The event stream ended without an answer to {method}. {came}");
                Failure::new(Cause::Cut, message, "Send the answer as a `message` event before closing the stream.")
            });
            // Only a session can be resumed, and a server that closes a stream on purpose says when to come back.
            retry = stream.parser.retry.or(retry);
            let may_resume =
                failure.cause == Cause::Cut && (broke || retry.is_some()) && !lock(&self.session).is_empty();
            let last_id = stream.parser.last_id.take().and_then(|id| HeaderValue::from_str(&id).ok());
            let Some(last_id) = last_id.filter(|id| may_resume && resumed_from.as_ref() != Some(id)) else {
                return Err(failure);
            };
            sleep(retry.unwrap_or_default()).await;
            let mut headers = self.stream_headers();
            headers.insert("last-event-id", last_id.clone());
            match self.http.exchange(Method::GET, headers, None).await {
                Ok(response) if is_event_stream(&response) => stream = EventStream::new(response, &[]),
                _ => return Err(failure),
            }
            resumed_from = Some(last_id);
        }
    }

    /// Opens the session's own stream, on which the server may send requests and notifications at any time.
    pub async fn listen(&self) {
        let (http, inbox, headers) = (Arc::clone(&self.http), Arc::clone(&self.inbox), self.stream_headers());
        let state = self.own_stream.clone();
        state.send_replace(OwnStream::Asked);
        let listener = tokio::spawn(async move {
            let Ok(response) = http.exchange(Method::GET, headers, None).await else {
                state.send_replace(OwnStream::Ended);
                return;
            };
            let status = response.status();
            if is_event_stream(&response) {
                inbox.outdate_lists();
                state.send_replace(OwnStream::Open);
                let _ = pump(&mut EventStream::new(response, &[]), &inbox, None).await;
                state.send_replace(OwnStream::Ended);
                return;
            }
            if status != StatusCode::METHOD_NOT_ALLOWED {
                inbox.log.note("get", || {
                    format!(
                        "A GET for the server's event stream got HTTP {status}. \
                         A server without one should answer 405; some clients report anything else as an error."
                    )
                });
            }
            state.send_replace(OwnStream::Refused);
        });
        *lock(&self.listener) = Some(AbortOnDropHandle::new(listener));
        let _ =
            timeout(LISTEN_PATIENCE, self.own_stream.subscribe().wait_for(|state| *state != OwnStream::Asked)).await;
    }

    pub fn own_stream(&self) -> OwnStream {
        *self.own_stream.borrow()
    }

    fn stream_headers(&self) -> HeaderMap {
        let mut headers = lock(&self.session).clone();
        headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        headers
    }

    pub async fn close(&self) {
        lock(&self.listener).take();
        let session = std::mem::take(&mut *lock(&self.session));
        if session.contains_key(SESSION) {
            let _ = timeout(FAREWELL, self.http.exchange(Method::DELETE, session, None)).await;
        }
    }
}

/// The specification asks for a 404. Servers built from the TypeScript SDK's examples answer 400, and say why.
fn is_about_the_session(refusal: &Failure) -> bool {
    let says = |words| refusal.message.to_lowercase().contains(words);
    match refusal.status {
        Some(404) => refusal.rpc_code() != Some(crate::failure::METHOD_NOT_FOUND),
        Some(400) => says("valid session") || says("not initialized"),
        _ => false,
    }
}

/// Moves a stream's messages into the inbox until it ends, or until `request` has its answer.
pub(super) async fn pump(stream: &mut EventStream, inbox: &Inbox, request: Option<u64>) -> Result<(), Failure> {
    while request.is_none_or(|id| inbox.is_waiting(id)) {
        let Some(event) = stream.next().await? else { break };
        if event.name == "endpoint" && request.is_some() {
            let message = "The server answers a POST with the `endpoint` event of HTTP+SSE.";
            let failure = Failure::new(Cause::Status, message, "An HTTP+SSE server opens its stream on a GET.");
            // What such a server should have said, and what leads to trying HTTP+SSE.
            return Err(failure.with_status(StatusCode::METHOD_NOT_ALLOWED));
        }
        if !event.is_message() {
            if !String::from_utf8_lossy(&event.data).contains("\"jsonrpc\"") {
                continue;
            }
            let name = inbox.log.quote(&event.name);
            inbox.log.warn("event-name", || {
                format!("The server sends messages as \"{name}\" events. Most clients read only \"message\" events.")
            });
        }
        if stream.parser.unfinished {
            inbox.log.warn("unfinished-event", || {
                "The server's last event has no blank line after it. Most clients drop such an event.".to_owned()
            });
        }
        inbox.receive_whole(&event.data, request);
    }
    Ok(())
}

pub(super) fn is_event_stream(response: &Response) -> bool {
    response.status().is_success() && http::media_type(response) == EVENT_STREAM
}
