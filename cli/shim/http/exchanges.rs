//! The HTTP requests that wait for their host's answer.

use std::collections::BTreeMap;

use axum::http::response::Builder;
use axum::http::{Method, header, request};
use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_proto::Result;
use echolot_proto::serve::{HttpRequest, HttpResponse};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::shim::envelope::{McpEnvelope, ReplayRule, SUBSCRIPTION_ACKNOWLEDGED};
use crate::shim::front::ShimFront;

/// All clients on the port. Each of their requests is a line for the host, and each part of a response a line from it.
pub struct HttpFront {
    queue: UnboundedReceiver<HttpMessage>,
    /// The requests that have been sent to the host and whose response has not ended, by their id.
    open: BTreeMap<u64, OpenRequest>,
}

struct OpenRequest {
    /// The line that began the request, which the next host may get too.
    line: Vec<u8>,
    responder: HttpResponder,
}

impl HttpFront {
    pub fn new(queue: UnboundedReceiver<HttpMessage>) -> Self {
        Self { queue, open: BTreeMap::new() }
    }
}

impl ShimFront for HttpFront {
    type Message = HttpMessage;

    async fn next_message(&mut self) -> Option<HttpMessage> {
        loop {
            let message = self.queue.recv().await?;
            // Every response ends with a hang-up, but the host needs to hear only of one that comes early.
            if message.responder.is_some() || self.open.contains_key(&message.id) {
                return Some(message);
            }
        }
    }

    fn record_sent(&mut self, message: HttpMessage) {
        if let Some(responder) = message.responder {
            self.open.insert(message.id, OpenRequest { line: message.line, responder });
        } else {
            self.open.remove(&message.id);
        }
    }

    fn deliver(&mut self, line: &[u8]) -> Result<()> {
        let Ok(part) = serde_json::from_slice(line) else { return Ok(()) };
        let (HttpResponse::Head { id, .. } | HttpResponse::Chunk { id, .. } | HttpResponse::End { id }) = part;
        let Some(request) = self.open.get_mut(&id) else { return Ok(()) };
        let stays_open = request.responder.forward(part);
        if !stays_open {
            self.open.remove(&id);
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.open.values().any(|request| request.responder.replay_rule != ReplayRule::Subscription)
    }

    fn fail_open_calls(&mut self) -> Result<usize> {
        // A request that has had its answer lacks only the end of its response, which dropping it brings.
        self.open.retain(|_, request| !request.responder.is_complete());
        let mut failed = 0;
        for (_, call) in self.open.extract_if(.., |_, request| request.responder.replay_rule == ReplayRule::Once) {
            call.responder.answer_outcome_unknown();
            failed += 1;
        }
        Ok(failed)
    }

    fn lines_to_replay(&mut self) -> Vec<u8> {
        let mut lines = Vec::new();
        for request in self.open.values() {
            lines.extend_from_slice(&request.line);
        }
        lines
    }
}

/// The news for the host that a request has begun, or that its client has hung up.
pub struct HttpMessage {
    id: u64,
    line: Vec<u8>,
    /// The way back to the client. A hang-up has none.
    responder: Option<HttpResponder>,
}

impl HttpMessage {
    pub fn begin(id: u64, head: &request::Parts, body: &[u8], parts: UnboundedSender<ResponsePart>) -> Self {
        let request = McpEnvelope::parse(body);
        let replay_rule = replay_rule_over_http(&head.method, &request);
        let mut headers = Vec::new();
        for (name, value) in &head.headers {
            headers.push((name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()));
        }
        let line = encode_line(&HttpRequest::Begin {
            id,
            method: head.method.to_string(),
            uri: head.uri.to_string(),
            headers,
            body: BASE64_STANDARD.encode(body),
        });
        let responder = HttpResponder { request, replay_rule, parts, body_format: None, is_answered: false };
        Self { id, line, responder: Some(responder) }
    }

    pub fn hang_up(id: u64) -> Self {
        Self { id, line: encode_line(&HttpRequest::HangUp { id }), responder: None }
    }
}

impl AsRef<[u8]> for HttpMessage {
    fn as_ref(&self) -> &[u8] {
        &self.line
    }
}

fn replay_rule_over_http(method: &Method, request: &McpEnvelope) -> ReplayRule {
    if method == Method::GET {
        return ReplayRule::Subscription;
    }
    match request.replay_rule() {
        // The host keeps sessions in the snapshot, so the next one needs no setup message that has had its answer.
        ReplayRule::Setup => ReplayRule::Repeatable,
        // A notification that comes twice does no harm.
        ReplayRule::Once if request.id.is_none() => ReplayRule::Repeatable,
        rule => rule,
    }
}

fn encode_line(request: &HttpRequest) -> Vec<u8> {
    let mut line = serde_json::to_vec(request).unwrap_or_default();
    line.push(b'\n');
    line
}

/// A part of a response on its way to the client. The response ends when the sender of its parts is dropped.
pub enum ResponsePart {
    Head(Builder),
    Chunk(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq)]
enum ResponseFormat {
    EventStream,
    SingleMessage,
}

/// Writes the response to one request, to which several hosts may contribute in turn.
struct HttpResponder {
    request: McpEnvelope,
    replay_rule: ReplayRule,
    parts: UnboundedSender<ResponsePart>,
    /// The format that the response's head has announced, once that has gone out.
    body_format: Option<ResponseFormat>,
    /// Whether the client has its answer. For a subscription, that is the acknowledgment.
    is_answered: bool,
}

impl HttpResponder {
    /// Whether the client has all that it asked for. A subscription never has.
    fn is_complete(&self) -> bool {
        self.is_answered && self.replay_rule != ReplayRule::Subscription
    }

    /// Passes a part from the host on to the client, and returns whether the response stays open.
    fn forward(&mut self, part: HttpResponse) -> bool {
        match part {
            HttpResponse::Head { status, headers, .. } => self.forward_head(status, headers),
            HttpResponse::Chunk { body, .. } => self.forward_chunk(BASE64_STANDARD.decode(body).unwrap_or_default()),
            HttpResponse::End { .. } => false,
        }
    }

    fn forward_head(&mut self, status: u16, headers: Vec<(String, String)>) -> bool {
        let is_event_stream = headers.iter().any(|(_, value)| value.starts_with("text/event-stream"));
        if let Some(announced) = self.body_format {
            // After a replay, the new host's stream goes on in the response that the client is reading. A new
            // session has a new id, though, which only a head can tell.
            let continues_stream = is_event_stream && announced == ResponseFormat::EventStream;
            return continues_stream && !self.request.has_method("initialize");
        }
        self.body_format =
            Some(if is_event_stream { ResponseFormat::EventStream } else { ResponseFormat::SingleMessage });

        let mut head = Builder::new().status(status);
        for (name, value) in headers {
            head = head.header(name, value);
        }
        self.parts.send(ResponsePart::Head(head)).is_ok()
    }

    fn forward_chunk(&mut self, chunk: Vec<u8>) -> bool {
        let event_data = chunk.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"data:"));
        let message = McpEnvelope::parse(event_data.unwrap_or(&chunk));
        let is_acknowledgment = message.has_method(SUBSCRIPTION_ACKNOWLEDGED);
        if is_acknowledgment && self.is_answered {
            // The client has had the acknowledgment from an earlier host.
            return true;
        }
        if is_acknowledgment || message.answered_id().is_some() {
            self.is_answered = true;
        }
        self.parts.send(ResponsePart::Chunk(chunk)).is_ok()
    }

    /// Ends the response of a call whose host has gone.
    fn answer_outcome_unknown(self) {
        if self.body_format.is_none() {
            let head = Builder::new().header(header::CONTENT_TYPE, "application/json");
            let _ = self.parts.send(ResponsePart::Head(head));
        }
        let answer = self.request.outcome_unknown_answer();
        let chunk = match self.body_format {
            Some(ResponseFormat::EventStream) => format!("data: {answer}\n\n"),
            Some(ResponseFormat::SingleMessage) | None => answer.to_string(),
        };
        let _ = self.parts.send(ResponsePart::Chunk(chunk.into_bytes()));
    }
}
