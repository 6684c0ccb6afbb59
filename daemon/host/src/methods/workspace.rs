use std::time::Duration;

use echolot_proto::setup::{SetUp, Snippet};
use echolot_proto::workspace::{
    Describe, Description, Init, ListScripts, TrustScript, UnreviewedScript, Validate, Validation, WatchFiles,
};
use echolot_proto::{Error, Result};
use notify::{RecursiveMode, Watcher};
use tokio::sync::watch;

use crate::dispatch::{Events, Handle, Session};

/// An editor saves in several steps.
const SETTLE: Duration = Duration::from_millis(100);

impl Handle for Init {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Description> {
        session.person.init(self)
    }
}

impl Handle for Describe {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Description> {
        session.person.describe(&self)
    }
}

impl Handle for Validate {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Validation> {
        session.person.validate(&self)
    }
}

impl Handle for ListScripts {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<UnreviewedScript>> {
        session.person.unreviewed_scripts(&self)
    }
}

impl Handle for TrustScript {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<()> {
        session.person.trust_script(&self)
    }
}

impl Handle for SetUp {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Snippet> {
        session.person.set_up(Self { program: self.program.or(session.program.clone()), ..self })
    }
}

impl Handle for WatchFiles {
    async fn handle(self, session: &Session, events: Events<()>) -> Result<()> {
        let root = session.person.find_open(&self.workspace)?.path().to_owned();
        let (changed, mut changes) = watch::channel(());
        // Reading a file is an event too, and whoever hears this reads them.
        let hear = move |event: notify::Result<notify::Event>| {
            changed.send_if_modified(|()| !event.is_ok_and(|event| event.kind.is_access()));
        };
        let failed = |cause| Error::io(format_args!("watch {}", root.display()), cause);
        let mut watcher = notify::recommended_watcher(hear).map_err(failed)?;
        watcher.watch(&root, RecursiveMode::NonRecursive).map_err(failed)?;
        let watching = async {
            loop {
                // Each time, since they may not have been there before.
                for folder in ["environments", "flows", "mcp-servers"] {
                    let _ = watcher.watch(&root.join(folder), RecursiveMode::NonRecursive);
                }
                changes.mark_unchanged();
                events.send(()).await?;
                changes.changed().await.map_err(Error::internal)?;
                tokio::time::sleep(SETTLE).await;
            }
        };
        session.while_heard(watching).await
    }
}
