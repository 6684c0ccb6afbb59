//! The three ways in which messages travel. Each puts what it receives into the inbox.

mod events;
pub mod framing;
mod http;
mod launch;
mod process;
pub mod sse;
mod stderr;
pub mod stdio;
pub mod streamable;

use echolot_proto::inspect::check;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::Failure;

pub(crate) enum Transport {
    Stdio(stdio::Stdio),
    Streamable(streamable::Streamable),
    Sse(sse::Sse),
}

impl Transport {
    pub fn kind(&self) -> check::Transport {
        match self {
            Self::Stdio(_) => check::Transport::Stdio,
            Self::Streamable(_) => check::Transport::Http,
            Self::Sse(_) => check::Transport::Sse,
        }
    }

    /// Over Streamable HTTP, sending a request lasts until its answer is in the inbox.
    pub async fn send(&self, message: &Value, headers: HeaderMap) -> Result<(), Failure> {
        match self {
            Self::Stdio(stdio) => stdio.send(message).await,
            Self::Streamable(streamable) => streamable.send(message, headers).await,
            Self::Sse(sse) => sse.send(message).await,
        }
    }

    pub fn explain_silence(&self, failure: &mut Failure) {
        if let Self::Stdio(stdio) = self {
            stdio.explain_silence(failure);
        }
    }

    pub async fn close(&self) {
        match self {
            Self::Stdio(stdio) => stdio.close().await,
            Self::Streamable(streamable) => streamable.close().await,
            Self::Sse(sse) => sse.close(),
        }
    }
}
