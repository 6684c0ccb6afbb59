//! Carries a control connection over a WebSocket, with one frame in each message.

use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket};
use tokio::sync::mpsc;

use crate::host::{PageConnection, PageHost, Visitor};

/// How many frames may wait for a slow browser before its call has to wait too.
const MAX_QUEUED_FRAMES: usize = 16;

/// Has the host serve a WebSocket, until either side ends it.
pub(crate) async fn serve(host: Arc<dyn PageHost>, visitor: Visitor, websocket: WebSocket) {
    // The page makes one call on each WebSocket, so there is room for one.
    let (to_host, incoming) = mpsc::channel(1);
    let (outgoing, from_host) = mpsc::channel(MAX_QUEUED_FRAMES);
    let serving = host.serve_control(PageConnection { visitor, incoming, outgoing });
    tokio::join!(serving, carry_frames(websocket, to_host, from_host));
}

async fn carry_frames(mut websocket: WebSocket, to_host: mpsc::Sender<Vec<u8>>, mut from_host: mpsc::Receiver<String>) {
    loop {
        let is_open = tokio::select! {
            message = websocket.recv() => match message {
                Some(Ok(Message::Text(frame))) => to_host.try_send(frame.as_bytes().to_vec()).is_ok(),
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => true,
                _ => false,
            },
            frame = from_host.recv() => match frame {
                Some(frame) => websocket.send(frame.into()).await.is_ok(),
                None => false,
            },
        };
        if !is_open {
            return;
        }
    }
}
