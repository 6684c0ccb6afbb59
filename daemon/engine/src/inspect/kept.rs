//! Watches that the daemon keeps after their command has ended, and across restarts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use echolot_proto::inspect::watch::{Heard, KeptWatch, UnwatchServer, WatchEvent, WatchState};
use echolot_proto::inspect::{Connect, Server};
use echolot_proto::{Caller, Code, Error, Result};
use echolot_workspace::{Root, Workspace, names};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use crate::lasting::{is_proxy_with_password, lasting_variables};
use crate::send::mcp::Place;
use crate::{Engine, Person, lock};

#[derive(Default)]
pub(crate) struct KeptWatches(Mutex<Vec<Kept>>);

/// A watch as it is written down.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WatchOrder {
    pub workspace: PathBuf,
    pub server: String,
    environment: Option<String>,
    timeout_ms: u64,
    /// The person's `PATH` and the like. Their secrets stay in memory, and end with the daemon.
    variables: BTreeMap<String, String>,
    /// The names of those that it uses besides. Without them it would go on with a default, or around a proxy.
    withheld: Vec<String>,
}

struct Kept {
    order: WatchOrder,
    state: watch::Receiver<State>,
    cancel: CancellationToken,
}

#[derive(Clone)]
enum State {
    Connecting,
    Watching(Heard),
    Retrying(String),
    Ended(Error),
}

impl KeptWatches {
    pub fn orders(&self) -> Vec<WatchOrder> {
        lock(&self.0).iter().map(|kept| kept.order.clone()).collect()
    }

    pub fn end(&self, is_meant: impl Fn(&WatchOrder) -> bool) -> Vec<KeptWatch> {
        let mut all = lock(&self.0);
        all.extract_if(.., |kept| is_meant(&kept.order))
            .inspect(|kept| kept.cancel.cancel())
            .map(|it| it.describe())
            .collect()
    }

    pub fn suspend(&self) {
        lock(&self.0).iter().for_each(|kept| kept.cancel.cancel());
    }
}

impl Kept {
    fn start(engine: &Arc<Engine>, caller: Arc<Caller>, order: WatchOrder, connect: Connect, is_resumed: bool) -> Self {
        let (cancel, (states, state)) = (CancellationToken::new(), watch::channel(State::Connecting));
        let person = Person { engine: engine.clone(), caller, cancel: cancel.clone() };
        let root = Root::remembered(order.workspace.clone());
        let open = engine.open(&root);
        let place = Place { root, environment: order.environment.clone(), server: order.server.clone() };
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
                open.server_logs.add_event(place.clone(), heard.to_string());
                match heard {
                    Heard::Watching { .. } => drop(states.send_replace(State::Watching(heard))),
                    Heard::Disconnected { cause, .. } => drop(states.send_replace(State::Retrying(cause))),
                    _ => return std::future::ready(()),
                }
                person.engine.note_change();
                std::future::ready(())
            };
            let followed = async {
                withheld.map_or(Ok(()), Err)?;
                person.follow(connect, is_resumed, || None, tell).await
            };
            if let Err(error) = followed.await {
                let has_paused = is_resumed || !matches!(*states.borrow(), State::Connecting);
                let error = if has_paused { error.hint(again) } else { error };
                open.server_logs.add_event(place, error.to_string());
                states.send_replace(State::Ended(error));
            }
        });
        Self { order, state, cancel }
    }

    fn describe(&self) -> KeptWatch {
        let WatchOrder { workspace, server, environment, .. } = self.order.clone();
        let (state, cause) = match &*self.state.borrow() {
            State::Connecting => (WatchState::Connecting, None),
            State::Watching(_) => (WatchState::Watching, None),
            State::Retrying(cause) => (WatchState::Retrying, Some(cause.clone())),
            State::Ended(error) => (WatchState::Paused, Some(error.to_string())),
        };
        KeptWatch { workspace, server, environment, state, cause }
    }
}

impl WatchOrder {
    fn connect(&self) -> Connect {
        let (workspace, environment) = (Some(self.workspace.clone()), self.environment.clone());
        Connect {
            workspace,
            environment,
            timeout_ms: self.timeout_ms,
            ..Connect::to(Server::Saved(self.server.clone()))
        }
    }

    fn is_for(&self, other: &Self) -> bool {
        (&self.workspace, &self.server, &self.environment) == (&other.workspace, &other.server, &other.environment)
    }
}

impl Engine {
    pub fn watches(&self) -> Vec<KeptWatch> {
        lock(&self.watches.0).iter().map(Kept::describe).collect()
    }

    pub(crate) fn resume_watches(self: &Arc<Self>, orders: Vec<WatchOrder>) {
        let resume = |order: WatchOrder| {
            let (directory, environment) = (order.workspace.clone(), order.variables.clone());
            let (caller, connect) = (Caller { directory, environment, ..Caller::default() }, order.connect());
            Kept::start(self, Arc::new(caller), order, connect, true)
        };
        let resumed: Vec<_> = orders.into_iter().map(resume).collect();
        lock(&self.watches.0).extend(resumed);
    }
}

impl Person {
    /// Returns once it watches. A watch that fails at once is not kept, and replaces none.
    pub(super) async fn keep_watch(&self, connect: Connect, events: &mpsc::Sender<WatchEvent>) -> Result<()> {
        let (scope, draft) = self.draft_listing(&connect)?;
        let Some(mcp) = draft.mcp.filter(|mcp| mcp.is_saved && self.engine.approvals.is_some()) else {
            return Err(Error::usage("Only the daemon keeps a watch, and only of a workspace's server.")
                .hint("Add the server with `echolot mcp add`, and watch it by its name."));
        };
        let (variables, texts) = (lasting_variables(&self.caller), mcp.server.launch.texts().join(" "));
        let is_read = |name: &str| ['\'', '"'].iter().any(|quote| texts.contains(&format!("{quote}{name}{quote}")));
        let is_withheld = |(name, value): &(&String, &String)| {
            !variables.contains_key(*name) && (is_read(name) || is_proxy_with_password(name, value))
        };
        let withheld = self.caller.environment.iter().filter(is_withheld).map(|(name, _)| name.clone()).collect();
        let order = WatchOrder {
            workspace: scope.workspace.root.path().to_owned(),
            server: mcp.server.slug,
            environment: scope.slug().map(str::to_owned),
            timeout_ms: connect.timeout_ms,
            variables,
            withheld,
        };
        let connect = Connect { confirmed: connect.confirmed, fresh: connect.fresh, ..order.connect() };
        let mut kept = Kept::start(&self.engine, self.caller.clone(), order, connect, false);

        let unless_kept = kept.cancel.clone().drop_guard();
        let started =
            async { kept.state.wait_for(|state| !matches!(state, State::Connecting)).await.ok().as_deref().cloned() };
        match self.cancel.run_until_cancelled(started).await.flatten() {
            None => return Err(Error::new(Code::Cancelled, "Cancelled. No watch was kept.")),
            Some(State::Ended(error)) => return Err(error),
            Some(State::Watching(heard)) => drop(events.send(WatchEvent::Heard(crate::now(), heard)).await),
            Some(State::Connecting | State::Retrying(_)) => {}
        }
        unless_kept.disarm();
        self.engine.watches.end(|order| order.is_for(&kept.order));
        lock(&self.engine.watches.0).push(kept);
        if let Err(error) = self.engine.record_open() {
            let _ = events.send(WatchEvent::Heard(crate::now(), Heard::Warning { text: error.to_string() })).await;
        }
        Ok(())
    }

    /// The server's file and the workspace's folder may be gone.
    pub async fn unwatch_server(&self, wanted: UnwatchServer) -> Result<Vec<KeptWatch>> {
        let (engine, workspace) = (&self.engine, Workspace::load(self.find_open(&wanted.workspace)?));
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
        engine.connections.close(|place| place.root == *root && is_meant(&place.server, &place.environment)).await;
        engine.record_open().map(|()| ended)
    }
}
