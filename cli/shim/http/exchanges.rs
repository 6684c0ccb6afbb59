//! The HTTP requests that wait for their host's answer.

use std::collections::BTreeMap;

use axum::http::response::Builder;
use axum::http::{Method, header, request};
use base64::prelude::{BASE64_STANDARD, Engine};
use echolot_proto::Result;
use echolot_proto::serve::{HttpRequest, HttpResponse};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::shim::Front;
use crate::shim::envelope::{ACKNOWLEDGED, Envelope, Nature};

pub struct Exchanges {
    queue: UnboundedReceiver<Message>,
    open: BTreeMap<u64, (Vec<u8>, Exchange)>,
}

pub struct Message {
    id: u64,
    line: Vec<u8>,
    /// `None` when the client has hung up.
    exchange: Option<Exchange>,
}

/// Of a response. It ends when its sender is dropped.
pub enum Part {
    Head(Builder),
    Chunk(Vec<u8>),
}

struct Exchange {
    request: Envelope,
    nature: Nature,
    response: UnboundedSender<Part>,
    /// Set once the head has gone out.
    is_event_stream: Option<bool>,
    /// For a subscription: it has been acknowledged.
    is_answered: bool,
}

impl Message {
    pub fn begin(id: u64, head: &request::Parts, body: &[u8], response: UnboundedSender<Part>) -> Self {
        let request = Envelope::of(body);
        let nature = match request.nature() {
            _ if head.method == Method::GET => Nature::Subscription,
            // The host keeps sessions in the snapshot, and a notification that comes twice does no harm.
            Nature::Setup => Nature::Repeatable,
            Nature::Once if request.id.is_none() => Nature::Repeatable,
            nature => nature,
        };
        let headers =
            head.headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_ref()).into()));
        let (method, uri, body) = (head.method.to_string(), head.uri.to_string(), BASE64_STANDARD.encode(body));
        let line = line(&HttpRequest::Begin { id, method, uri, headers: headers.collect(), body });
        Self {
            id,
            line,
            exchange: Some(Exchange { request, nature, response, is_event_stream: None, is_answered: false }),
        }
    }

    pub fn hang_up(id: u64) -> Self {
        Self { id, line: line(&HttpRequest::HangUp { id }), exchange: None }
    }
}

fn line(request: &HttpRequest) -> Vec<u8> {
    (serde_json::to_string(request).unwrap_or_default() + "\n").into_bytes()
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.line
    }
}

impl Exchanges {
    pub fn new(queue: UnboundedReceiver<Message>) -> Self {
        Self { queue, open: BTreeMap::new() }
    }
}

impl Front for Exchanges {
    type Message = Message;

    async fn next(&mut self) -> Option<Message> {
        loop {
            let message = self.queue.recv().await?;
            if message.exchange.is_some() || self.open.contains_key(&message.id) {
                return Some(message);
            }
        }
    }

    fn note_sent(&mut self, Message { id, line, exchange }: Message) {
        match exchange {
            Some(exchange) => self.open.insert(id, (line, exchange)),
            None => self.open.remove(&id),
        };
    }

    fn deliver(&mut self, line: &[u8]) -> Result<()> {
        let Ok(part) = serde_json::from_slice(line) else { return Ok(()) };
        let (HttpResponse::Head { id, .. } | HttpResponse::Chunk { id, .. } | HttpResponse::End { id }) = part;
        if self.open.get_mut(&id).is_some_and(|(_, exchange)| !exchange.take(part)) {
            self.open.remove(&id);
        }
        Ok(())
    }

    fn is_busy(&self) -> bool {
        self.open.values().any(|(_, exchange)| exchange.nature != Nature::Subscription)
    }

    fn fail_open_calls(&mut self) -> Result<usize> {
        self.open.retain(|_, (_, it)| it.nature == Nature::Subscription || !it.is_answered);
        let failed = self.open.extract_if(.., |_, (_, exchange)| exchange.nature == Nature::Once);
        Ok(failed.map(|(_, (_, exchange))| exchange.fail()).count())
    }

    fn replay(&mut self) -> Vec<u8> {
        self.open.values().flat_map(|(line, _)| line).copied().collect()
    }
}

impl Exchange {
    /// Says whether more is to come.
    fn take(&mut self, part: HttpResponse) -> bool {
        match part {
            HttpResponse::End { .. } => false,
            HttpResponse::Head { status, headers, .. } => {
                let is_stream = headers.iter().any(|(_, value)| value.starts_with("text/event-stream"));
                // After a replay, the new host's stream goes on in the response that the client is reading. A new
                // session has a new id, though, which only a head can tell.
                if self.is_event_stream.is_some() {
                    return is_stream && self.is_event_stream == Some(true) && !self.request.is("initialize");
                }
                self.is_event_stream = Some(is_stream);
                let head = headers.into_iter().fold(Builder::new(), |head, (name, value)| head.header(name, value));
                self.response.send(Part::Head(head.status(status))).is_ok()
            }
            HttpResponse::Chunk { body, .. } => {
                let chunk = BASE64_STANDARD.decode(body).unwrap_or_default();
                let data = chunk.split(|byte| *byte == b'\n').find_map(|line| line.strip_prefix(b"data:"));
                let message = Envelope::of(data.unwrap_or(&chunk));
                let is_second_acknowledgment = message.is(ACKNOWLEDGED) && self.is_answered;
                self.is_answered |= message.is(ACKNOWLEDGED) || message.answers().is_some();
                is_second_acknowledgment || self.response.send(Part::Chunk(chunk)).is_ok()
            }
        }
    }

    fn fail(self) {
        let answer = self.request.outcome_unknown();
        if self.is_event_stream.is_none() {
            let _ = self.response.send(Part::Head(Builder::new().header(header::CONTENT_TYPE, "application/json")));
        }
        let chunk = if self.is_event_stream == Some(true) { format!("data: {answer}\n\n") } else { answer.to_string() };
        let _ = self.response.send(Part::Chunk(chunk.into_bytes()));
    }
}
