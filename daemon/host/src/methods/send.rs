//! The handler for sending one request.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use echolot_ops as ops;
use echolot_proto::send::{SendEvent, SendRequest};
use echolot_proto::{Error, Result};

use crate::handler::{ControlSession, EventSender, Handle};

/// How much of a response's body one event carries.
const CHUNK_BYTES: u64 = 192 << 10;

impl Handle for SendRequest {
    async fn handle(self, session: &ControlSession, events: EventSender<SendEvent>) -> Result<()> {
        let (exchange, mut body) = ops::requests::send_command(&session.context, self).await?;
        events.send(SendEvent::Response(Box::new(exchange))).await?;
        loop {
            let mut chunk = Vec::new();
            body.by_ref()
                .take(CHUNK_BYTES)
                .read_to_end(&mut chunk)
                .map_err(|cause| Error::io("read the body", cause))?;
            if chunk.is_empty() {
                return Ok(());
            }
            events.send(SendEvent::Body(STANDARD.encode(chunk))).await?;
        }
    }
}
