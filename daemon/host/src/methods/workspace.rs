//! The handlers for making, checking and watching a workspace, and setting up a client for it.

use std::time::Duration;

use echolot_proto::setup::{SetUp, Snippet};
use echolot_proto::workspace::{
    Describe, Description, Init, ListScripts, TrustScript, UnreviewedScript, Validate, Validation, WatchFiles,
};
use echolot_proto::{Error, Result};
use notify::{RecursiveMode, Watcher};
use tokio::sync::watch;

use crate::handler::{ControlSession, EventSender, Handle};

/// How long after a change its event is sent, since an editor saves in several steps.
const SETTLE_DELAY: Duration = Duration::from_millis(100);

impl Handle for Init {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Description> {
        session.person.init(self)
    }
}

impl Handle for Describe {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Description> {
        session.person.describe(&self)
    }
}

impl Handle for Validate {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Validation> {
        session.person.validate(&self)
    }
}

impl Handle for ListScripts {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<UnreviewedScript>> {
        session.person.unreviewed_scripts(&self)
    }
}

impl Handle for TrustScript {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        session.person.trust_script(&self)
    }
}

impl Handle for SetUp {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Snippet> {
        session.person.set_up(Self { program: self.program.or(session.program.clone()), ..self })
    }
}

impl Handle for WatchFiles {
    async fn handle(self, session: &ControlSession, events: EventSender<()>) -> Result<()> {
        let root = session.person.find_open(&self.workspace)?.path().to_owned();
        let (changed, mut changes) = watch::channel(());
        let on_event = move |event: notify::Result<notify::Event>| {
            // Reading a file is an event too. It does not count, since whoever hears of a change reads the files.
            let is_access = event.is_ok_and(|event| event.kind.is_access());
            if !is_access {
                changed.send_replace(());
            }
        };
        let failed = |cause| Error::io(format_args!("watch {}", root.display()), cause);
        let mut watcher = notify::recommended_watcher(on_event).map_err(failed)?;
        watcher.watch(&root, RecursiveMode::NonRecursive).map_err(failed)?;
        let watching = async {
            loop {
                // The folders are added each time, since they may not have been there before.
                for folder in ["environments", "flows", "mcp-servers"] {
                    let _ = watcher.watch(&root.join(folder), RecursiveMode::NonRecursive);
                }
                changes.mark_unchanged();
                events.send(()).await?;
                changes.changed().await.map_err(Error::internal)?;
                tokio::time::sleep(SETTLE_DELAY).await;
            }
        };
        session.while_connected(watching).await
    }
}
