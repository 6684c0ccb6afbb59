//! Watching a server, across lost connections.

use std::time::{Duration, Instant};

use echolot_mcp_client::{Lists, Sink};
use echolot_proto::inspect::Connect;
use echolot_proto::inspect::watch::{Heard, WatchEvent, WatchServer};
use echolot_proto::{Code, Error, Result};
use tokio::sync::mpsc;

use crate::Person;
use crate::send::mcp::{Approach, Lease};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// After a connection has lasted this long, the pauses start anew.
const STEADY: Duration = Duration::from_secs(30);

impl Person {
    pub async fn watch_server(&self, order: WatchServer, events: mpsc::Sender<WatchEvent>) -> Result<()> {
        if order.keep {
            return self.keep_watch(order.connect, &events).await;
        }
        let log = || {
            // A terminal that is behind loses lines of the log, and costs no memory.
            let events = events.clone();
            order.connect.verbose.then(|| Box::new(move |entry| drop(events.try_send(WatchEvent::Log(entry)))) as Sink)
        };
        let tell = |heard| async { drop(events.send(WatchEvent::Heard(crate::now(), heard)).await) };
        self.follow(order.connect.clone(), false, log, tell).await
    }

    /// Runs until it is cancelled, or until it may not connect again by itself. If the server cannot be watched at
    /// all, that ends it too, unless it `is_resumed`.
    pub(super) async fn follow<Told: Future<Output = ()>>(
        &self,
        mut connect: Connect,
        is_resumed: bool,
        log: impl Fn() -> Option<Sink>,
        tell: impl Fn(Heard) -> Told,
    ) -> Result<()> {
        let (mut lists, mut pause, mut has_worked) = (Lists::default(), FIRST_PAUSE, is_resumed);
        loop {
            let (started, (sender, mut queue)) = (Instant::now(), mpsc::channel(16));
            let passing_on = async {
                while let Some(heard) = queue.recv().await {
                    has_worked |= matches!(heard, Heard::Watching { .. });
                    tell(heard).await;
                }
            };
            let (ended, ()) = tokio::join!(self.watch_once(&connect, log(), &mut lists, sender), passing_on);
            // What a person confirmed was that one connection.
            (connect.confirmed, connect.fresh) = (false, false);
            match ended {
                _ if self.cancel.is_cancelled() => return Ok(()),
                Ok(()) => continue,
                Err(error) if !has_worked || error.code == Code::Cancelled => return Err(error),
                Err(error) if error.code == Code::Unconfirmed => return Err(not_by_itself(&connect, error)),
                Err(error) => {
                    pause = if started.elapsed() > STEADY { FIRST_PAUSE } else { pause };
                    tell(Heard::Disconnected { cause: error.to_string(), retry_seconds: pause.as_secs() }).await;
                }
            }
            if self.cancel.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
                return Ok(());
            }
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }

    /// Succeeds when a newer connection has taken the place of this one. The files are read anew each time.
    async fn watch_once(
        &self,
        connect: &Connect,
        log: Option<Sink>,
        lists: &mut Lists,
        heard: mpsc::Sender<Heard>,
    ) -> Result<()> {
        let (scope, draft) = &self.draft_listing(connect)?;
        let watched = async {
            let (request, permit) = (&draft.prepare(scope)?, &self.permit());
            let lease = Approach { engine: &self.engine, permit, scope, draft, request }.connect(log).await?;
            let ended = self.cancel.run_until_cancelled(hear(&lease, lists, &heard)).await;
            lease.release().await;
            if !self.engine.is_open(&scope.workspace.root) {
                return Err(Error::new(Code::Cancelled, "The workspace was closed, and this watch with it."));
            }
            ended.unwrap_or(Ok(()))
        };
        watched.await.map_err(|error| scope.redact_error(error))
    }
}

async fn hear(lease: &Lease, lists: &mut Lists, heard: &mpsc::Sender<Heard>) -> Result<()> {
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
