//! Watching a server, across lost connections.

use std::time::{Duration, Instant};

use echolot_mcp_client::{LogSink, WatchedLists};
use echolot_pipeline::{ConnectParams, ConnectionLease};
use echolot_proto::inspect::Connect;
use echolot_proto::inspect::watch::Heard;
use echolot_proto::{Code, Error, Result};
use tokio::sync::mpsc;

use crate::connecting::draft_listing;
use crate::context::Context;

const FIRST_PAUSE: Duration = Duration::from_secs(1);

const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// After a connection has lasted this long, the pauses start anew.
const STEADY: Duration = Duration::from_secs(30);

/// Runs until it is cancelled, or until it may not connect again by itself. If the server cannot be watched at
/// all, that ends it too, unless it `is_resumed`.
pub async fn follow<Told: Future<Output = ()>>(
    context: &Context,
    mut connect: Connect,
    is_resumed: bool,
    log: impl Fn() -> Option<LogSink>,
    tell: impl Fn(Heard) -> Told,
) -> Result<()> {
    let (mut lists, mut pause, mut has_worked) = (WatchedLists::default(), FIRST_PAUSE, is_resumed);
    loop {
        let (started, (sender, mut queue)) = (Instant::now(), mpsc::channel(16));
        let passing_on = async {
            while let Some(heard) = queue.recv().await {
                has_worked |= matches!(heard, Heard::Watching { .. });
                tell(heard).await;
            }
        };
        let (ended, ()) = tokio::join!(watch_once(context, &connect, log(), &mut lists, sender), passing_on);
        // What a person confirmed was that one connection.
        (connect.confirmed, connect.fresh) = (false, false);
        match ended {
            _ if context.cancellation().is_cancelled() => return Ok(()),
            Ok(()) => continue,
            Err(error) if !has_worked || error.code == Code::Cancelled => return Err(error),
            Err(error) if error.code == Code::Unconfirmed => return Err(not_by_itself(&connect, error)),
            Err(error) => {
                pause = if started.elapsed() > STEADY { FIRST_PAUSE } else { pause };
                tell(Heard::Disconnected { cause: error.to_string(), retry_seconds: pause.as_secs() }).await;
            }
        }
        if context.cancellation().run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
            return Ok(());
        }
        pause = (2 * pause).min(LONGEST_PAUSE);
    }
}

/// Succeeds when a newer connection has taken the place of this one. The files are read anew each time.
async fn watch_once(
    context: &Context,
    connect: &Connect,
    log: Option<LogSink>,
    lists: &mut WatchedLists,
    heard: mpsc::Sender<Heard>,
) -> Result<()> {
    let (scope, draft) = &draft_listing(context, connect)?;
    let watched = async {
        let (request, permit) = (&draft.prepare(scope)?, &context.actor.permit_person()?);
        let lease =
            ConnectParams { pipeline: &context.pipeline(scope), permit, scope, draft, request }.connect(log).await?;
        let ended = context.cancellation().run_until_cancelled(hear(&lease, lists, &heard)).await;
        lease.release().await;
        if !context.engine.is_open(&scope.workspace.root) {
            return Err(Error::new(Code::Cancelled, "The workspace was closed, and this watch with it."));
        }
        ended.unwrap_or(Ok(()))
    };
    watched.await.map_err(|error| scope.redact_error(error))
}

async fn hear(lease: &ConnectionLease, lists: &mut WatchedLists, heard: &mpsc::Sender<Heard>) -> Result<()> {
    tokio::select! {
        biased;
        failure = lease.connection()?.watch(lists, heard) => Err(failure.into()),
        () = lease.retired() => Ok(()),
    }
}

fn not_by_itself(connect: &Connect, error: Error) -> Error {
    let environment = connect.environment.as_deref().unwrap_or_default();
    Error::new(
        error.code,
        format!("The environment `{environment}` is protected, so Echolot does not reconnect by itself."),
    )
    .hint("Start the watch again.")
}
