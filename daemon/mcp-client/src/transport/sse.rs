//! HTTP+SSE, from 2024-11-05: one long event stream, which names a second URL for the client's messages.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Method;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::events::EventStream;
use super::http::{self, CHECK_URL, EVENT_STREAM, Http, JSON};
use super::streamable::{is_event_stream, pump};
use crate::inbox::Inbox;
use crate::{Cause, Endpoint, Failure};

pub(crate) struct Sse {
    messages: Http,
    inbox: Arc<Inbox>,
    reader: AbortOnDropHandle<()>,
}

impl Sse {
    pub async fn open(endpoint: &Endpoint, inbox: &Arc<Inbox>, patience: Duration) -> Result<Self, Failure> {
        let http = Http::new(endpoint.clone(), &inbox.log);
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(EVENT_STREAM))]);
        let response = http.exchange(Method::GET, headers, None).await?;
        if !is_event_stream(&response) {
            return Err(http.refusal("the request for an event stream", response).await);
        }
        let base = response.url().clone();
        let mut stream = EventStream::new(response, &[]);
        let Ok(Some(named)) = timeout(patience, named_endpoint(&mut stream)).await else {
            let came = inbox.log.quote(&String::from_utf8_lossy(&stream.parser.start));
            let message = format!("The server's event stream names no endpoint for messages. It held: \"{came}\"");
            let fix =
                format!("An HTTP+SSE server starts with an `endpoint` event, and no proxy may buffer it. {CHECK_URL}");
            return Err(Failure::new(Cause::Status, message, fix));
        };
        let url = base.join(&named).ok().filter(|url: &Url| url.origin() == base.origin()).ok_or_else(|| {
            let message = format!("The server wants messages sent to another origin: {}", inbox.log.quote(&named));
            Failure::new(Cause::Malformed, message, "Let the `endpoint` event name a path, such as /messages.")
        })?;
        let (inbox, own) = (Arc::clone(inbox), Arc::clone(inbox));
        let messages = Http::new(Endpoint { url, ..endpoint.clone() }, &inbox.log);
        let reader = tokio::spawn(async move {
            let failure = pump(&mut stream, &inbox, None).await.err().unwrap_or_else(|| {
                let fix = "The server may have crashed, or a proxy ends idle streams. The server's log should say.";
                Failure::new(Cause::Cut, "The server closed its event stream.", fix)
            });
            inbox.log.event("the event stream ended");
            inbox.close(failure);
        });
        Ok(Self { messages, inbox: own, reader: AbortOnDropHandle::new(reader) })
    }

    pub async fn send(&self, message: &Value) -> Result<(), Failure> {
        let mut response = self.messages.post(message, HeaderMap::new()).await?;
        if response.status().is_success() {
            let id =
                message["id"].as_u64().filter(|_| message["method"].is_string() && http::media_type(&response) == JSON);
            let body = if id.is_some() { http::read_body(&mut response, Vec::new()).await? } else { Vec::new() };
            let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
            if id.is_some_and(|id| answer["id"] == id && answer["jsonrpc"].is_string() && self.inbox.is_waiting(id)) {
                self.inbox.log.warn("inline", || {
                    "The server answers in the POST's response. Over HTTP+SSE, clients read only the event stream."
                        .to_owned()
                });
                self.inbox.receive_whole(&body, id);
            }
            return Ok(());
        }
        Err(self.messages.refusal(message["method"].as_str().unwrap_or("a reply"), response).await)
    }

    pub fn close(&self) {
        self.reader.abort();
    }
}

async fn named_endpoint(stream: &mut EventStream) -> Option<String> {
    loop {
        let event = stream.next().await.ok()??;
        if event.name == "endpoint" {
            return Some(String::from_utf8_lossy(event.data.trim_ascii()).into_owned());
        }
    }
}
