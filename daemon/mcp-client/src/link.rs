//! JSON-RPC over one transport. It knows no era.

use std::sync::Arc;
use std::time::Duration;

use echolot_proto::inspect::check;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::inbox::{Answer, Inbox, is_opening};
use crate::transport::Transport;
use crate::transport::sse::Sse;
use crate::transport::stdio::Stdio;
use crate::transport::streamable::Streamable;
use crate::{Cause, Command, Endpoint, Failure, Options, questions};

/// How long a cancellation or the end of a session may take to send.
pub(crate) const FAREWELL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Link {
    pub transport: Arc<Transport>,
    pub inbox: Arc<Inbox>,
    pub options: Options,
    cancellations: TaskTracker,
    _responder: Arc<AbortOnDropHandle<()>>,
}

/// A request on its way. Dropping it before the answer cancels it.
pub(crate) struct Pending<'a> {
    link: &'a Link,
    id: u64,
    method: String,
    answer: oneshot::Receiver<Answer>,
    sending: JoinHandle<()>,
    announce_cancel: bool,
}

/// What a request carries besides its parameters.
#[derive(Default)]
pub(crate) struct Extras {
    pub headers: HeaderMap,
    /// Asks for progress, and takes it along with the server's other messages.
    pub asides: Option<mpsc::Sender<Value>>,
}

impl Link {
    pub fn stdio(command: &Command, options: &Options) -> Result<Self, Failure> {
        let (inbox, unclaimed) = inbox(options);
        Ok(Self::new(Transport::Stdio(Stdio::start(command, &inbox)?), inbox, unclaimed, options))
    }

    pub fn streamable(endpoint: &Endpoint, options: &Options) -> Self {
        let (inbox, unclaimed) = inbox(options);
        Self::new(Transport::Streamable(Streamable::new(endpoint, &inbox)), inbox, unclaimed, options)
    }

    /// `patience` is how long an open stream may take to name its endpoint.
    pub async fn sse(endpoint: &Endpoint, options: &Options, patience: Duration) -> Result<Self, Failure> {
        let (inbox, unclaimed) = inbox(options);
        let sse = bounded(options, &inbox, "the request for an event stream", Sse::open(endpoint, &inbox, patience));
        Ok(Self::new(Transport::Sse(sse.await?), inbox, unclaimed, options))
    }

    fn new(transport: Transport, inbox: Arc<Inbox>, mut unclaimed: mpsc::Receiver<Value>, options: &Options) -> Self {
        let transport = Arc::new(transport);
        let responder = tokio::spawn({
            let transport = Arc::clone(&transport);
            async move {
                while let Some(request) = unclaimed.recv().await {
                    let response = response(&request, questions::unattended(&request));
                    let _ = transport.send(&response, HeaderMap::new()).await;
                }
            }
        });
        let (options, _responder) = (options.clone(), Arc::new(AbortOnDropHandle::new(responder)));
        Self { transport, inbox, options, cancellations: TaskTracker::new(), _responder }
    }

    pub fn start(&self, method: &str, mut params: Value, extras: Extras) -> Pending<'_> {
        let wants_progress = extras.asides.is_some();
        let (id, answer) = self.inbox.expect(method, extras.asides);
        if wants_progress {
            params["_meta"]["progressToken"] = id.into();
        }
        // Over stateless HTTP, closing the response is the cancellation.
        let closes_instead = self.transport.kind() == check::Transport::Http && crate::handshake::is_stateless(&params);
        let mut request = json!({"jsonrpc": "2.0", "id": id, "method": method});
        request["params"] = params;
        let (transport, inbox) = (Arc::clone(&self.transport), Arc::clone(&self.inbox));
        let sending = tokio::spawn(async move {
            if let Err(failure) = transport.send(&request, extras.headers).await {
                inbox.fail(id, failure);
            }
        });
        let announce_cancel = !is_opening(method) && !closes_instead;
        Pending { link: self, id, method: method.to_owned(), answer, sending, announce_cancel }
    }

    pub async fn request(&self, method: &str, params: Value) -> Answer {
        self.bounded(method, self.start(method, params, Extras::default()).answer()).await
    }

    pub async fn notify(&self, method: &str) -> Result<(), Failure> {
        let notification = json!({"jsonrpc": "2.0", "method": method});
        self.bounded(method, self.transport.send(&notification, HeaderMap::new())).await
    }

    /// Answers a request of the server with a result or an error.
    pub async fn respond(&self, request: &Value, outcome: Result<Value, Value>) -> Result<(), Failure> {
        self.bounded("a reply", self.transport.send(&response(request, outcome), HeaderMap::new())).await
    }

    pub async fn bounded<T>(&self, what: &str, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let mut outcome = bounded(&self.options, &self.inbox, what, work).await;
        if let Err(failure @ Failure { cause: Cause::Silent, .. }) = &mut outcome {
            self.transport.explain_silence(failure);
        }
        outcome
    }

    pub async fn close(&self) {
        self.cancellations.close();
        let _ = timeout(FAREWELL, self.cancellations.wait()).await;
        self.transport.close().await;
    }
}

impl Pending<'_> {
    /// Can be dropped and called again until it has returned.
    pub async fn answer(&mut self) -> Answer {
        (&mut self.answer).await.unwrap_or_else(|_| Err(Failure::cancelled()))
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if !self.link.inbox.forget(self.id) {
            return;
        }
        self.sending.abort();
        self.link.options.log.event(&format!("gave up on {} (id {})", self.method, self.id));
        if let (true, Ok(runtime)) = (self.announce_cancel, tokio::runtime::Handle::try_current()) {
            let transport = Arc::clone(&self.link.transport);
            let cancelled =
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": self.id}});
            let sending = async move { timeout(FAREWELL, transport.send(&cancelled, HeaderMap::new())).await };
            self.link.cancellations.spawn_on(sending, &runtime);
        }
    }
}

fn inbox(options: &Options) -> (Arc<Inbox>, mpsc::Receiver<Value>) {
    let (sender, unclaimed) = mpsc::channel(16);
    (Arc::new(Inbox::new(options.log.clone(), sender)), unclaimed)
}

fn response(request: &Value, outcome: Result<Value, Value>) -> Value {
    match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": request["id"], "result": result}),
        Err(error) => json!({"jsonrpc": "2.0", "id": request["id"], "error": error}),
    }
}

/// Runs `work` until the timeout or a cancellation.
async fn bounded<T>(
    options: &Options,
    inbox: &Inbox,
    what: &str,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    match options.cancel.run_until_cancelled(timeout(options.timeout, work)).await {
        None => Err(Failure::cancelled()),
        Some(Ok(outcome)) => outcome,
        Some(Err(_)) => {
            let mut message = format!("The server did not answer {what} within {} s.", options.timeout.as_secs_f64());
            if let Some(oddity) = inbox.oddity() {
                message += &format!("\nThe last thing it sent: {oddity}");
            }
            Err(Failure::new(Cause::Silent, message, "If it is only slow, raise the timeout."))
        }
    }
}
