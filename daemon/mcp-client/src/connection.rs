use std::sync::Arc;
use std::time::{Duration, Instant};

use echolot_proto::inspect::check::{Era, Protocol};
use serde_json::{Value, json};

use crate::handshake::{self, Greeting};
use crate::inbox::Answer;
use crate::link::Link;
use crate::listing::Remembered;
use crate::transport::Transport;
use crate::transport::streamable::{OwnStream, Streamable};
use crate::{Cause, Failure, Log, Options, Target};

/// An open conversation with one server, in either era. Several requests can run on it at once.
///
/// [`Connection::close`] ends it in order; dropping it with all its views kills a local server at once.
pub struct Connection {
    pub(crate) link: Link,
    pub greeting: Greeting,
    pub(crate) time_to_open: Duration,
    pub(crate) lists: Arc<Remembered>,
}

impl Connection {
    pub async fn open(target: &Target, options: &Options) -> Result<Self, Failure> {
        let started = Instant::now();
        let (link, greeting) = handshake::open(target, options).await?;
        Ok(Self { link, greeting, time_to_open: started.elapsed(), lists: Arc::default() })
    }

    /// The same conversation, for a caller with its own timeout, log and cancellation.
    pub fn view(&self, options: Options) -> Self {
        let mut link = self.link.clone();
        link.options = options;
        Self { link, greeting: self.greeting.clone(), time_to_open: self.time_to_open, lists: self.lists.clone() }
    }

    /// Returns once no request can be answered any more.
    pub async fn closed(&self) -> Failure {
        self.link.inbox.closed().await
    }

    pub async fn close(&self) {
        self.link.close().await;
    }

    /// Whether a request could still be answered.
    pub fn is_open(&self) -> bool {
        !self.link.inbox.is_closed()
    }

    pub fn protocol(&self) -> Protocol {
        let Greeting { era, version, supported, .. } = self.greeting.clone();
        Protocol { version, kind: era, transport: self.link.transport.kind(), supported }
    }

    pub fn log(&self) -> &Log {
        &self.link.options.log
    }

    /// A server that declares nothing at all is asked for everything.
    pub fn offers(&self, capability: &str) -> bool {
        let capabilities = &self.greeting.capabilities;
        !capabilities.is_object() || !matches!(capabilities[capability], Value::Null | Value::Bool(false))
    }

    /// Asks whether the server is alive.
    pub(crate) async fn ping(&self) -> Answer {
        self.request(if self.is_stateless() { "server/discover" } else { "ping" }, json!({})).await
    }

    /// Sends a request during which the server has nothing to ask.
    pub(crate) async fn request(&self, method: &str, params: Value) -> Answer {
        let params = self.stamped(params);
        let mut answer = self.link.request(method, params.clone()).await;
        if self.recover(&answer).await? {
            answer = self.link.request(method, params).await;
        }
        answer.inspect(|result| self.check_result(method, result))
    }

    /// Opens a new session when the server forgot the old one. The request was not handled, so it can be repeated.
    pub(crate) async fn recover(&self, answer: &Answer) -> Result<bool, Failure> {
        if !matches!(answer, Err(Failure { cause: Cause::SessionGone, .. })) {
            return Ok(false);
        }
        self.log().warn("session", || "The server forgot its session, so a new one was opened.".to_owned());
        handshake::initialize(&self.link).await?;
        self.link.inbox.outdate_lists();
        if let Some(streamable) = self.http_session().filter(|it| it.own_stream() != OwnStream::NotAsked) {
            // Whoever watches has to subscribe again.
            let _ = self.link.inbox.announcements.send(Arc::new(json!({"method": crate::watch::NEW_SESSION})));
            streamable.listen().await;
        }
        Ok(true)
    }

    /// Makes sure that what the server sends on its own can arrive.
    pub(crate) async fn listen(&self) {
        let is_deaf = |it: &&Streamable| matches!(it.own_stream(), OwnStream::NotAsked | OwnStream::Ended);
        if let Some(streamable) = self.http_session().filter(is_deaf) {
            streamable.listen().await;
        }
    }

    /// The one kind of connection on which announcements need a stream of their own.
    pub(crate) fn http_session(&self) -> Option<&Streamable> {
        match &*self.link.transport {
            Transport::Streamable(streamable) if !self.is_stateless() => Some(streamable),
            _ => None,
        }
    }

    pub(crate) fn stamped(&self, params: Value) -> Value {
        if self.is_stateless() { handshake::stateless(params) } else { params }
    }

    pub(crate) fn check_result(&self, method: &str, result: &Value) {
        if self.is_stateless() {
            handshake::check_stateless_fields(method, result, self.log());
        }
    }

    pub(crate) fn is_stateless(&self) -> bool {
        self.greeting.era == Era::Stateless
    }
}
