//! Shows what has passed on the daemon's connections to a server.

use echolot_proto::Result;
use echolot_proto::inspect::watch::{LoggedMessage, ReadServerLog};

use crate::context::Context;

/// With `follow`, it ends only when `show` fails.
pub async fn read_server_log<Shown: Future<Output = Result<()>>>(
    context: &Context,
    order: ReadServerLog,
    show: impl Fn(LoggedMessage) -> Shown,
) -> Result<()> {
    let workspace = context.load(&order.workspace)?;
    let open = context.engine.open(&workspace.root);
    let mut ring = open.servers.logs.of(&workspace.server(&order.server)?.value.slug).subscribe();
    let mut seen = ring.borrow().total.saturating_sub(order.limit);
    loop {
        let entries = {
            let ring = ring.borrow_and_update();
            ring.last(ring.total - std::mem::replace(&mut seen, ring.total))
        };
        // Again, since a value may have become a secret after it passed.
        let redactor = open.facts.secrets.redactor();
        for entry in entries {
            show(LoggedMessage { text: redactor.text(&entry.text), ..entry }).await?;
        }
        if !order.follow || ring.changed().await.is_err() {
            return Ok(());
        }
    }
}
