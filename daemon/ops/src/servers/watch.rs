//! Starts and ends watches, also those that the daemon keeps after their command.

use std::sync::Arc;

use echolot_common::now;
use echolot_mcp_client::LogSink;
use echolot_pipeline::ServerKey;
use echolot_proto::inspect::Connect;
use echolot_proto::inspect::watch::{Heard, KeptWatch, UnwatchServer, WatchEvent, WatchServer};
use echolot_proto::{Caller, Code, Error, Result};
use echolot_workspace::{Root, Workspace, names};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::follow::follow;
use crate::connecting::draft_listing;
use crate::context::{Context, Toolbox};
use crate::engine::Engine;
use crate::engine::watches::{RunningWatch, WatchOrder, WatchProgress};
use crate::persistable_env::{is_proxy_with_password, persistable_env};
use crate::workspaces::find_open;

pub async fn watch_server(context: &Context, order: WatchServer, events: mpsc::Sender<WatchEvent>) -> Result<()> {
    if order.keep {
        return keep_watch(context, order.connect, &events).await;
    }
    let log = || {
        // A terminal that is behind loses lines of the log, and costs no memory.
        let events = events.clone();
        order.connect.verbose.then(|| Box::new(move |entry| drop(events.try_send(WatchEvent::Log(entry)))) as LogSink)
    };
    let tell = |heard| async { drop(events.send(WatchEvent::Heard(now(), heard)).await) };
    follow(context, order.connect.clone(), false, log, tell).await
}

/// Returns once it watches. A watch that fails at once is not kept, and replaces none.
async fn keep_watch(context: &Context, connect: Connect, events: &mpsc::Sender<WatchEvent>) -> Result<()> {
    let (scope, draft) = draft_listing(context, &connect)?;
    let Some(mcp) = draft.mcp().cloned().filter(|mcp| mcp.is_saved && context.engine.is_daemon()) else {
        return Err(Error::usage("Only the daemon keeps a watch, and only of a workspace's server.")
            .hint("Add the server with `echolot mcp add`, and watch it by its name."));
    };
    let (variables, texts) = (persistable_env(&context.caller), mcp.server.launch.texts().join(" "));
    let is_read = |name: &str| ['\'', '"'].iter().any(|quote| texts.contains(&format!("{quote}{name}{quote}")));
    let is_withheld = |(name, value): &(&String, &String)| {
        !variables.contains_key(*name) && (is_read(name) || is_proxy_with_password(name, value))
    };
    let withheld = context.caller.environment.iter().filter(is_withheld).map(|(name, _)| name.clone()).collect();
    let order = WatchOrder {
        workspace: scope.workspace.root.path().to_owned(),
        server: mcp.server.slug,
        environment: scope.slug().map(str::to_owned),
        timeout_ms: connect.timeout_ms,
        variables,
        withheld,
    };
    let connect = Connect { confirmed: connect.confirmed, fresh: connect.fresh, ..order.connect() };
    let mut kept = start_watch(&context.engine, context.toolbox, context.caller.clone(), order, connect, false);

    let unless_kept = kept.cancel.clone().drop_guard();
    let started = async {
        kept.state.wait_for(|state| !matches!(state, WatchProgress::Connecting)).await.ok().as_deref().cloned()
    };
    match context.cancellation().run_until_cancelled(started).await.flatten() {
        None => return Err(Error::new(Code::Cancelled, "Cancelled. No watch was kept.")),
        Some(WatchProgress::Ended(error)) => return Err(error),
        Some(WatchProgress::Watching(heard)) => drop(events.send(WatchEvent::Heard(now(), heard)).await),
        Some(WatchProgress::Connecting | WatchProgress::Retrying(_)) => {}
    }
    unless_kept.disarm();
    context.engine.watches.end(|order| order.is_for(&kept.order));
    context.engine.watches.add(kept);
    if let Err(error) = context.engine.record_open() {
        let _ = events.send(WatchEvent::Heard(now(), Heard::Warning { text: error.to_string() })).await;
    }
    Ok(())
}

/// The server's file and the workspace's folder may be gone.
pub async fn unwatch_server(context: &Context, wanted: UnwatchServer) -> Result<Vec<KeptWatch>> {
    let (engine, workspace) = (&context.engine, Workspace::load(find_open(context, &wanted.workspace)?));
    let server = workspace.server(&wanted.server).map_or(wanted.server, |found| found.value.slug);
    let slug = |name: String| workspace.environment(&name).map_or(name, |found| found.slug.clone());
    let (root, environment) = (&workspace.root, wanted.environment.map(slug));
    let is_meant =
        |name: &str, slug: &Option<String>| name == server && (environment.is_none() || *slug == environment);
    let ended = engine.watches.end(|it| it.workspace == root.path() && is_meant(&it.server, &it.environment));
    if ended.is_empty() {
        let others = engine.watches().into_iter().filter(|it| it.workspace == root.path() && it.server != server);
        let suggestion = names::did_you_mean(&server, others.map(|it| it.server));
        return Err(Error::new(Code::NotFound, format!("The daemon keeps no such watch of `{server}`."))
            .hint(suggestion.unwrap_or_else(|| "`echolot daemon status` lists its watches.".into())));
    }
    engine.services.connections.close(|place| place.root == *root && is_meant(&place.server, &place.environment)).await;
    engine.record_open().map(|()| ended)
}

/// Takes up a watch that an earlier daemon has written down, or whose workspace has moved.
pub fn resume_watch(engine: &Arc<Engine>, toolbox: &'static dyn Toolbox, order: WatchOrder) -> RunningWatch {
    let caller =
        Caller { directory: order.workspace.clone(), environment: order.variables.clone(), ..Caller::default() };
    let connect = order.connect();
    start_watch(engine, toolbox, Arc::new(caller), order, connect, true)
}

fn start_watch(
    engine: &Arc<Engine>,
    toolbox: &'static dyn Toolbox,
    caller: Arc<Caller>,
    order: WatchOrder,
    connect: Connect,
    is_resumed: bool,
) -> RunningWatch {
    let (cancel, (states, state)) = (CancellationToken::new(), watch::channel(WatchProgress::Connecting));
    let context = Context::for_person(engine.clone(), caller, cancel.clone(), toolbox);
    let root = Root::remembered(order.workspace.clone());
    let open = engine.open(&root);
    let place = ServerKey { root, environment: order.environment.clone(), server: order.server.clone() };
    let withheld = (is_resumed && !order.withheld.is_empty()).then(|| {
        Error::new(
            Code::Unresolved,
            format!("It needs {}, which Echolot does not write down.", order.withheld.join(", ")),
        )
    });
    let environment = order.environment.as_ref().map(|slug| format!(" --environment {slug}")).unwrap_or_default();
    let again = format!("Start it again with `echolot mcp watch {}{environment} --keep`.", order.server);
    tokio::spawn(async move {
        let tell = |heard: Heard| {
            open.servers.logs.add_event(place.clone(), heard.to_string());
            match heard {
                Heard::Watching { .. } => drop(states.send_replace(WatchProgress::Watching(heard))),
                Heard::Disconnected { cause, .. } => drop(states.send_replace(WatchProgress::Retrying(cause))),
                _ => return std::future::ready(()),
            }
            context.engine.note_change();
            std::future::ready(())
        };
        let followed = async {
            withheld.map_or(Ok(()), Err)?;
            follow(&context, connect, is_resumed, || None, tell).await
        };
        if let Err(error) = followed.await {
            let has_paused = is_resumed || !matches!(*states.borrow(), WatchProgress::Connecting);
            let error = if has_paused { error.hint(again) } else { error };
            open.servers.logs.add_event(place, error.to_string());
            states.send_replace(WatchProgress::Ended(error));
        }
    });
    RunningWatch { order, state, cancel }
}
