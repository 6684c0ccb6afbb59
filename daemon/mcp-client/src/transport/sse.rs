//! The HTTP+SSE transport of revision 2024-11-05: one long event stream, which names a second URL for the client's
//! messages.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use reqwest::{Method, Response};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::events::EventStream;
use super::http::{self, CHECK_URL, EVENT_STREAM, HttpSender, JSON};
use super::streamable::{forward_events, is_event_stream};
use crate::inbox::Inbox;
use crate::{FailureCause, HttpEndpoint, McpFailure};

/// An open event stream, and the URL that messages are posted to.
pub(crate) struct SseTransport {
    messages: HttpSender,
    inbox: Arc<Inbox>,
    reader: AbortOnDropHandle<()>,
}

impl SseTransport {
    /// Opens the stream, and waits up to `endpoint_timeout` for it to name the URL for messages.
    pub async fn open(
        endpoint: &HttpEndpoint,
        inbox: &Arc<Inbox>,
        endpoint_timeout: Duration,
    ) -> Result<Self, McpFailure> {
        let http = HttpSender::new(endpoint.clone(), &inbox.log);
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(EVENT_STREAM))]);
        let response = http.exchange(Method::GET, headers, None).await?;
        if !is_event_stream(&response) {
            return Err(http.refusal("the request for an event stream", response).await);
        }
        let base = response.url().clone();
        let mut stream = EventStream::new(response, &[]);
        let Ok(Some(named)) = timeout(endpoint_timeout, named_endpoint(&mut stream)).await else {
            let came = inbox.log.quote(&String::from_utf8_lossy(&stream.parser.start));
            let message = format!("The server's event stream names no endpoint for messages. It held: \"{came}\"");
            let fix =
                format!("An HTTP+SSE server starts with an `endpoint` event, and no proxy may buffer it. {CHECK_URL}");
            return Err(McpFailure::new(FailureCause::Status, message, fix));
        };
        let url = base.join(&named).ok().filter(|url: &Url| url.origin() == base.origin()).ok_or_else(|| {
            let message = format!("The server wants messages sent to another origin: {}", inbox.log.quote(&named));
            McpFailure::new(
                FailureCause::Malformed,
                message,
                "Let the `endpoint` event name a path, such as /messages.",
            )
        })?;
        let messages = HttpSender::new(HttpEndpoint { url, ..endpoint.clone() }, &inbox.log);
        let reader = tokio::spawn(read_until_closed(stream, Arc::clone(inbox)));
        Ok(Self { messages, inbox: Arc::clone(inbox), reader: AbortOnDropHandle::new(reader) })
    }

    pub async fn send(&self, message: &Value) -> Result<(), McpFailure> {
        let method = message["method"].as_str();
        let response = self.messages.post(message, HeaderMap::new()).await?;
        if !response.status().is_success() {
            return Err(self.messages.refusal(method.unwrap_or("a reply"), response).await);
        }
        if method.is_some()
            && let Some(id) = message["id"].as_u64()
            && http::media_type(&response) == JSON
        {
            self.accept_inline_answer(id, response).await?;
        }
        Ok(())
    }

    /// Takes an answer that a server wrongly puts in the response to the POST, and not on the stream.
    async fn accept_inline_answer(&self, id: u64, mut response: Response) -> Result<(), McpFailure> {
        let body = http::read_body(&mut response).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        if answer["id"] == id && answer["jsonrpc"].is_string() && self.inbox.is_waiting(id) {
            self.inbox.log.warn("inline", || {
                "The server answers in the POST's response. Over HTTP+SSE, clients read only the event stream."
                    .to_owned()
            });
            self.inbox.receive_whole(&body, Some(id));
        }
        Ok(())
    }

    pub fn close(&self) {
        self.reader.abort();
    }
}

/// Moves the stream's messages into the inbox, and closes the inbox when the stream ends.
async fn read_until_closed(mut stream: EventStream, inbox: Arc<Inbox>) {
    let failure = forward_events(&mut stream, &inbox, None).await.err().unwrap_or_else(|| {
        let fix = "The server may have crashed, or a proxy ends idle streams. The server's log should say.";
        McpFailure::new(FailureCause::Cut, "The server closed its event stream.", fix)
    });
    inbox.log.event("the event stream ended");
    inbox.close(failure);
}

async fn named_endpoint(stream: &mut EventStream) -> Option<String> {
    loop {
        let event = stream.next().await.ok()??;
        if event.name == "endpoint" {
            return Some(String::from_utf8_lossy(event.data.trim_ascii()).into_owned());
        }
    }
}
