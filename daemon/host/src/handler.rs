//! What a control method's handler is, and what it works with.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use echolot_ops::Context;
use echolot_proto::{Code, Error, Method, Result, wire};
use serde::Serialize;
use tokio::sync::mpsc;

use crate::host::Host;

/// The handler of a control method. The method's parameters implement it, in `methods/<noun>.rs`.
pub(crate) trait Handle: Method {
    fn handle(
        self,
        session: &ControlSession,
        events: EventSender<Self::Event>,
    ) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// What all calls of one control connection share.
pub(crate) struct ControlSession {
    pub host: Arc<Host>,
    pub context: Context,
    /// The binary that opened the page, if the connection comes from there.
    pub program: Option<PathBuf>,
    /// The words of the caller's command, if that runs in an agent's shell.
    pub command_line: Vec<String>,
}

impl ControlSession {
    /// Runs work that would go on for ever, and so must not hold up a daemon that stops. The work itself has to notice
    /// when its caller goes.
    pub async fn until_daemon_stops(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        match self.host.stopping.run_until_cancelled(work).await {
            Some(outcome) => outcome,
            None => Err(Error::new(Code::NoDaemon, "The daemon stopped.").hint("Run this again once it is back.")),
        }
    }

    /// Runs endless work that has nothing to tidy up, and drops it when its caller goes or the daemon stops.
    pub async fn while_connected(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let until_caller_goes = async { self.context.cancellation().run_until_cancelled(work).await.unwrap_or(Ok(())) };
        self.until_daemon_stops(until_caller_goes).await
    }
}

/// Sends a call's events to the caller.
pub(crate) struct EventSender<E> {
    call_id: u64,
    outgoing: mpsc::Sender<String>,
    event_type: PhantomData<fn(E)>,
}

impl<E: Serialize> EventSender<E> {
    pub fn new(call_id: u64, outgoing: mpsc::Sender<String>) -> Self {
        Self { call_id, outgoing, event_type: PhantomData }
    }

    /// The channel of the caller's lines, for events that are encoded already.
    pub fn lines(&self) -> &mpsc::Sender<String> {
        &self.outgoing
    }

    /// Sends one event. It waits while the caller is behind, and fails once the caller is gone.
    pub async fn send(&self, event: E) -> Result<()> {
        let line = wire::event_line(self.call_id, &event)?;
        self.outgoing.send(line).await.map_err(|_| Error::new(Code::Cancelled, "The caller is gone."))
    }
}

impl<E> Clone for EventSender<E> {
    fn clone(&self) -> Self {
        Self { outgoing: self.outgoing.clone(), ..*self }
    }
}
