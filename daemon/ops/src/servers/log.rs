//! Shows what has passed on the daemon's connections to a server.

use echolot_proto::Result;
use echolot_proto::inspect::watch::{LoggedMessage, ReadServerLog};

use crate::context::Context;

/// Shows the latest messages of a server's connections. With `follow` it goes on, until `show` fails.
pub async fn read_server_log<Showing: Future<Output = Result<()>>>(
    context: &Context,
    params: ReadServerLog,
    show: impl Fn(LoggedMessage) -> Showing,
) -> Result<()> {
    let workspace = context.load(&params.workspace)?;
    let open = context.engine.open(&workspace.root);
    let slug = workspace.server(&params.server)?.value.slug;
    let mut ring = open.servers.logs.of(&slug).subscribe();
    let mut seen = ring.borrow().total.saturating_sub(params.limit);
    loop {
        let entries = {
            let ring = ring.borrow_and_update();
            let unseen = ring.total - seen;
            seen = ring.total;
            ring.last(unseen)
        };
        // The entries are redacted again, since a value may have become a secret after it passed.
        let redactor = open.facts.redactor();
        for entry in entries {
            show(LoggedMessage { text: redactor.text(&entry.text), ..entry }).await?;
        }
        if !params.follow || ring.changed().await.is_err() {
            return Ok(());
        }
    }
}
