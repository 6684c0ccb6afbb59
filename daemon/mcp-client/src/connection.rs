use echolot_proto::inspect::check::{Era, Protocol};
use serde_json::{Value, json};

use crate::handshake::{self, Greeting};
use crate::inbox::Answer;
use crate::link::Link;
use crate::transport::Transport;
use crate::{Cause, Failure, Log, Options, Target};

/// An open conversation with one server, in either era. Several requests can run on it at once.
///
/// [`Connection::close`] ends it in order; dropping it kills a local server at once.
pub struct Connection {
    pub(crate) link: Link,
    pub greeting: Greeting,
}

impl Connection {
    pub async fn open(target: &Target, options: &Options) -> Result<Self, Failure> {
        let (link, greeting) = handshake::open(target, options).await?;
        Ok(Self { link, greeting })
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
        self.log().warn("session", || "The server forgot its session (HTTP 404), so a new one was opened.".to_owned());
        handshake::initialize(&self.link).await?;
        if let Transport::Streamable(streamable) = &*self.link.transport
            && streamable.is_listening()
        {
            streamable.listen().await;
        }
        Ok(true)
    }

    /// Makes sure that what the server sends on its own can arrive.
    pub(crate) async fn listen(&self) {
        if let Transport::Streamable(streamable) = &*self.link.transport
            && !self.is_stateless()
            && !streamable.is_listening()
        {
            streamable.listen().await;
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
