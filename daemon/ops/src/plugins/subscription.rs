//! An agent's subscription to a plugin's resource.

use std::time::Duration;

use echolot_pipeline::Plugin;
use echolot_proto::{Code, Error, Result};
use tokio::sync::mpsc;

use super::listing::connect_unasked;
use super::lists::PluginItem;
use crate::agent::Agent;

/// The pause before a subscription that has ended is made again.
const RENEWAL_PAUSE: Duration = Duration::from_secs(5);

/// Sends the URI of each update to `updates`, also after the plugin has restarted. `on_start` is called once the
/// subscription first stands. This returns only if it never does, and says why.
pub async fn follow_resource(
    agent: &Agent,
    resource: &PluginItem,
    updates: &mpsc::Sender<String>,
    on_start: impl FnOnce(),
) -> Error {
    let mut on_start = Some(on_start);
    loop {
        let followed = Box::pin(follow_on_one_connection(agent, resource, updates, &mut on_start)).await;
        if let Err(error) = followed
            && on_start.is_some()
        {
            return error;
        }
        tokio::time::sleep(RENEWAL_PAUSE).await;
    }
}

async fn follow_on_one_connection(
    agent: &Agent,
    PluginItem { server, key: uri }: &PluginItem,
    updates: &mpsc::Sender<String>,
    on_start: &mut Option<impl FnOnce()>,
) -> Result<()> {
    if agent.is_hidden(&format!("{server}.{uri}")) {
        return Err(Error::new(Code::NotFound, format!("There is no resource `{uri}`.")));
    }
    let plugin = Plugin::named(&agent.session.open.servers, &agent.workspace_now(), server)?;
    let held = connect_unasked(agent, &plugin).await?;
    let mut subscription = held.connection()?.subscribe(uri).await?;
    if let Some(on_start) = on_start.take() {
        on_start();
    }
    let passing_on = async {
        while let Some(updated) = subscription.next().await {
            let _ = updates.send(updated).await;
        }
    };
    tokio::select! {
        () = passing_on => {}
        () = held.retired() => {}
    }
    Ok(())
}
