//! Sorts what a server sends: answers to their requests, and the rest to whoever attends to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use echolot_proto::inspect::LogKind;
use serde_json::Value;
use tokio::sync::{broadcast, mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::transport::framing::{self, Piece};
use crate::{Cause, Failure, Log, lock};

const MAX_ABANDONED: usize = 1_000;

pub(crate) type Answer = Result<Value, Failure>;

pub(crate) struct Inbox {
    pub log: Log,
    state: Mutex<State>,
    /// The server's requests that no call attends to.
    unclaimed: mpsc::Sender<Value>,
    /// Every notification but progress, for whoever watches.
    pub announcements: broadcast::Sender<Arc<Value>>,
    /// Counts the moments after which a list may differ.
    edition: AtomicU64,
    has_closed: CancellationToken,
}

#[derive(Default)]
struct State {
    last_id: u64,
    waiters: BTreeMap<u64, Waiter>,
    /// The latest requests that were given up on, and may still be answered.
    abandoned: BTreeSet<u64>,
    closed: Option<Failure>,
    echoes: bool,
    /// The latest thing that came and was no answer, which may explain a silence.
    oddity: Option<String>,
}

struct Waiter {
    method: String,
    answer: oneshot::Sender<Answer>,
    /// Gets the server's notifications and requests meanwhile.
    asides: Option<mpsc::Sender<Value>>,
}

impl State {
    fn abandon(&mut self, id: u64) -> Option<Waiter> {
        let waiter = self.waiters.remove(&id)?;
        self.abandoned.insert(id);
        if self.abandoned.len() > MAX_ABANDONED {
            self.abandoned.pop_first();
        }
        Some(waiter)
    }
}

impl Inbox {
    pub fn new(log: Log, unclaimed: mpsc::Sender<Value>) -> Self {
        let (state, edition, has_closed) = Default::default();
        Self { log, state, unclaimed, announcements: broadcast::Sender::new(256), edition, has_closed }
    }

    pub fn edition(&self) -> u64 {
        self.edition.load(Ordering::SeqCst)
    }

    pub fn outdate_lists(&self) {
        self.edition.fetch_add(1, Ordering::SeqCst);
    }

    /// Gives a new request its id.
    pub fn expect(&self, method: &str, asides: Option<mpsc::Sender<Value>>) -> (u64, oneshot::Receiver<Answer>) {
        let (answer, receiver) = oneshot::channel();
        let mut state = lock(&self.state);
        state.last_id += 1;
        let id = state.last_id;
        match &state.closed {
            Some(failure) => drop(answer.send(Err(failure.clone()))),
            None => drop(state.waiters.insert(id, Waiter { method: method.to_owned(), answer, asides })),
        }
        (id, receiver)
    }

    pub fn is_waiting(&self, id: u64) -> bool {
        lock(&self.state).waiters.contains_key(&id)
    }

    /// Says whether the request was still unanswered.
    pub fn forget(&self, id: u64) -> bool {
        lock(&self.state).abandon(id).is_some()
    }

    pub fn fail(&self, id: u64, failure: Failure) {
        if let Some(waiter) = lock(&self.state).abandon(id) {
            let _ = waiter.answer.send(Err(failure));
        }
    }

    /// Fails every request, now and from now on.
    pub fn close(&self, failure: Failure) {
        let mut state = lock(&self.state);
        let failure = state.closed.get_or_insert(failure).clone();
        for waiter in std::mem::take(&mut state.waiters).into_values() {
            let _ = waiter.answer.send(Err(failure.clone()));
        }
        self.has_closed.cancel();
    }

    pub async fn closed(&self) -> Failure {
        self.has_closed.cancelled().await;
        lock(&self.state).closed.clone().unwrap_or_else(Failure::cancelled)
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.state).closed.is_some()
    }

    pub fn oddity(&self) -> Option<String> {
        lock(&self.state).oddity.as_deref().map(|text| self.log.quote(text))
    }

    /// Takes a whole HTTP body or the data of an event. `stream` is the request whose response carried it.
    pub fn receive_whole(&self, bytes: &[u8], stream: Option<u64>) {
        for piece in framing::split_whole(bytes) {
            self.receive(piece, stream, "in an HTTP response");
        }
    }

    /// `place` completes "The server wrote … that is no MCP message".
    pub fn receive(&self, piece: Piece, stream: Option<u64>, place: &str) {
        match piece {
            Piece::Message { text, value } if !self.is_echo(&value) => {
                self.log.record(LogKind::Received, &text);
                self.sort(&text, value, stream);
            }
            Piece::Message { text, .. } | Piece::Stray(text) => self.stray(&text, place),
            Piece::Broken { text, id, problem } => match id.or(stream).filter(|id| self.is_waiting(*id)) {
                Some(id) => {
                    self.log.record(LogKind::Received, &text);
                    let message =
                        format!("The server's answer is not valid JSON ({problem}): {}", self.log.quote(&text));
                    let fix = "Write messages with a JSON library. JSON has no NaN, Infinity or raw control \
                               characters, and Echolot reads up to 127 levels of nesting.";
                    self.fail(id, Failure::new(Cause::Malformed, message, fix));
                }
                None => self.stray(&text, place),
            },
            Piece::Flaw(flaw) => self.log.warn(flaw, || flaw.to_owned()),
        }
    }

    /// Whether the server is printing what it receives: a request that only a client sends, or a ping after such a one.
    fn is_echo(&self, message: &Value) -> bool {
        let Some(method) = message["method"].as_str() else { return false };
        let is_clients =
            is_opening(method) || ["tools/", "resources/", "prompts/"].iter().any(|it| method.starts_with(it));
        let mut state = lock(&self.state);
        state.echoes |= is_clients;
        is_clients || (state.echoes && method == "ping")
    }

    fn stray(&self, text: &str, place: &str) {
        self.log.record(LogKind::Stray, text);
        self.log.warn("stray", || {
            format!(
                "The server wrote text {place} that is no MCP message, which breaks many clients. \
                 Logs belong on stderr. It began: {}",
                self.log.quote(text)
            )
        });
        self.remember(text);
    }

    fn remember(&self, text: &str) {
        lock(&self.state).oddity = Some(text[..text.floor_char_boundary(16_384)].to_owned());
    }

    fn sort(&self, text: &str, message: Value, stream: Option<u64>) {
        if message["jsonrpc"] != "2.0" {
            self.log.warn("jsonrpc", || {
                r#"The server's messages lack "jsonrpc": "2.0". Clients on the official SDKs reject them."#.to_owned()
            });
        }
        if message["method"].is_string() {
            self.pass_aside(message, stream);
        } else {
            self.settle(text, message, stream);
        }
    }

    fn settle(&self, text: &str, mut message: Value, stream: Option<u64>) {
        let error = message.get_mut("error").map(Value::take);
        let Some(waiter) = self.waiter_for(text, &message["id"], error.is_some(), stream) else { return };
        let answer = match (error, message.get_mut("result").map(Value::take)) {
            (Some(error), _) if !error.is_null() => Err(Failure::rpc(&waiter.method, error, &self.log)),
            (error, Some(result)) => {
                if error.is_some() {
                    self.log.warn("null-error", || {
                        r#"The server sends "error": null beside its results. Strict clients reject that."#.to_owned()
                    });
                }
                Ok(result)
            }
            (_, None) => Err(Failure::new(
                Cause::Malformed,
                format!("The answer to {} has no result and no error: {}", waiter.method, self.log.quote(text)),
                "Every answer needs one of the two; an empty result is {}.",
            )),
        };
        let _ = waiter.answer.send(answer);
    }

    fn waiter_for(&self, text: &str, id: &Value, is_error: bool, stream: Option<u64>) -> Option<Waiter> {
        let number = numeric_id(id);
        let mut state = lock(&self.state);
        if let Some(number) = number.filter(|number| (1..=state.last_id).contains(number)) {
            if id.is_string() {
                self.log.warn("id-type", || {
                    format!("The server answered the id {number} as {id}. Clients that compare ids exactly hang.")
                });
            }
            let waiter = state.waiters.remove(&number);
            if waiter.is_none() && !state.abandoned.remove(&number) {
                drop(state);
                self.remember(text);
                self.log.warn("answered-twice", || {
                    format!("The server answered the id {number}, which has had its answer. Each request gets one, with its own id.")
                });
            }
            return waiter;
        }
        // A server that could not read a request cannot name it. Later on, such an error is more likely the reply
        // of a sloppy server to a notification.
        let opening = state.waiters.iter().find(|(_, waiter)| is_opening(&waiter.method)).map(|(id, _)| *id);
        if let Some(meant) = stream.or(opening.filter(|_| is_error && id.is_null())) {
            if !is_error {
                self.log.warn("wrong-id", || format!("The server answered the id {meant} as {id}. Most clients hang."));
            }
            return state.waiters.remove(&meant);
        }
        drop(state);
        self.remember(text);
        self.log.warn("unasked", || {
            format!(
                "The server sent an answer that fits no request. An answer must repeat its request's id, \
                 and a notification gets none: {}",
                self.log.quote(text)
            )
        });
        None
    }

    fn pass_aside(&self, message: Value, stream: Option<u64>) {
        let is_request = !message["id"].is_null();
        let method = message["method"].as_str().unwrap_or_default();
        if method.ends_with("/list_changed") {
            self.outdate_lists();
        }
        if !is_request && method != "notifications/progress" && self.announcements.receiver_count() > 0 {
            let _ = self.announcements.send(Arc::new(message.clone()));
        }
        if !is_request && stream.is_none() {
            self.remember(&format!("the notification {method}"));
        }
        let attendant = {
            let state = lock(&self.state);
            let asides = |waiter: &Waiter| waiter.asides.clone();
            match numeric_id(&message["params"]["progressToken"]).or(stream) {
                Some(id) => state.waiters.get(&id).and_then(asides),
                // On a shared stream nothing says which call it belongs to.
                None => state.waiters.values().rev().find_map(asides),
            }
        };
        // Both queues are bounded, so a flood is dropped here.
        let unclaimed = match attendant.filter(|_| message["method"] != "ping") {
            Some(attendant) => attendant.try_send(message).err().map(mpsc::error::TrySendError::into_inner),
            None => Some(message),
        };
        if let Some(request) = unclaimed.filter(|_| is_request) {
            let _ = self.unclaimed.try_send(request);
        }
    }
}

fn numeric_id(id: &Value) -> Option<u64> {
    // Some JSON libraries hand every number back as a float.
    let whole_float = || id.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as u64);
    id.as_u64().or_else(|| id.as_str()?.parse().ok()).or_else(whole_float)
}

pub(crate) fn is_opening(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}
