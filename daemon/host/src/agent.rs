//! An agent's connection: letting it in, serving it, and handing it back to its shim in order.

use std::sync::Arc;
use std::time::Duration;

use echolot_engine::Agent;
use echolot_mcp_server::{Line, Server};
use echolot_proto::serve::{ServeOptions, Serving};
use echolot_proto::{Caller, Code, Error, Result};
use futures_util::Stream;
use tokio::sync::mpsc;

use crate::Host;
use crate::config::ConfigFile;

/// How soon a connected agent notices that agents were turned off.
const CONFIG_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) fn admit(host: &Host, caller: Arc<Caller>, options: ServeOptions) -> Result<(Server, Serving)> {
    let obstacle = host.config.as_ref().and_then(|config| config.mistake().or_else(|| turned_off(config)));
    if let Some(obstacle) = obstacle {
        return Err(Error { code: Code::Declined, ..obstacle });
    }
    let (agent, serving) = Agent::connect(&host.engine, caller, options)?;
    Ok((Server::new(agent), serving))
}

pub(crate) async fn serve(
    host: &Host,
    server: Server,
    incoming: impl Stream<Item = Line>,
    outgoing: mpsc::Sender<String>,
) {
    // The shim closes the connection once its open calls have their answers.
    let leaving = async {
        let Some(config) = &host.config else { return std::future::pending().await };
        let reason = host.stopping.run_until_cancelled(until_turned_off(config)).await;
        let reason = reason.map_or("The daemon is stopping.".to_owned(), |error| error.message);
        server.hand_over(reason, &outgoing).await;
        tokio::time::sleep(config.current().drain()).await;
    };
    tokio::select! {
        () = server.serve(incoming, outgoing.clone()) => {}
        () = leaving => {}
        () = host.stop.cancelled() => {}
    }
    server.close().await;
}

fn turned_off(config: &ConfigFile) -> Option<Error> {
    let message = || format!("{} turns agents off in the daemon.", config.path.display());
    (!config.current().agents.enabled).then(|| Error::new(Code::Declined, message()))
}

async fn until_turned_off(config: &ConfigFile) -> Error {
    loop {
        tokio::time::sleep(CONFIG_INTERVAL).await;
        if let Some(reason) = turned_off(config) {
            return reason;
        }
    }
}
