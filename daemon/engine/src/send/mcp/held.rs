//! How a call gets its connection to an MCP server: one that is held, or one of its own.

use std::sync::Arc;
use std::time::Duration;

use echolot_mcp_client::{Connection, Endpoint, Failure, Log, Options, Sink, Target};
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::pool::{Key, Place, Pool, Use};
use crate::Engine;
use crate::gate::{Permit, client};
use crate::scope::Scope;
use crate::send::{Bearer, Draft, Prepared, Tokens};

const FOLLOWERS_PATIENCE: Duration = Duration::from_secs(30);

/// What a call wants of the daemon's connections.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    Reuse,
    /// Like `Reuse`, also when headless: a plugin serves a whole agent connection.
    Keep,
    /// A new connection takes the place of the held one.
    Replace,
    /// It makes its own, and closes it.
    None,
}

/// One call's share of a connection.
pub(crate) struct Lease {
    pub opened: Result<Connection, Failure>,
    pub log: Log,
    /// An earlier call opened it.
    pub reused: bool,
    slot: Use,
    /// Set when nothing else can use the connection.
    own_pool: Option<Arc<Pool>>,
}

impl Lease {
    pub fn connection(&self) -> Result<&Connection> {
        self.opened.as_ref().map_err(|failure| failure.clone().into())
    }

    /// The next call gets a new connection.
    pub fn retire(&self) {
        self.slot.0.retired.cancel();
    }

    /// A view for whoever wants to stay with the connection for as long as it lasts. Only the first to ask gets one.
    pub fn follower(&self) -> Option<Connection> {
        let slot = &self.slot.0;
        let options = Options { timeout: FOLLOWERS_PATIENCE, log: slot.log.clone(), cancel: slot.retired.clone() };
        slot.connection.get().filter(|_| slot.is_followed.set(()).is_ok()).map(|connection| connection.view(options))
    }

    pub async fn retired(&self) {
        self.slot.0.retired.cancelled().await;
    }

    /// Unlike dropping it, this waits until a connection of the call's own has been closed in order.
    pub async fn release(self) {
        drop(self.slot);
        if let Some(pool) = self.own_pool {
            pool.close(|_| true).await;
        }
    }
}

/// A permitted request, on its way to its server.
pub(crate) struct Approach<'a> {
    pub engine: &'a Engine,
    pub permit: &'a Permit,
    pub scope: &'a Scope,
    pub draft: &'a Draft,
    pub request: &'a Prepared,
}

impl Approach<'_> {
    /// A server that cannot be reached is no error here: the lease says why.
    pub async fn connect(&self, sink: Option<Sink>) -> Result<Lease> {
        let Self { engine, permit, scope, draft, .. } = *self;
        let (key, mut target) = (self.key(), self.target()?);
        let sharing = draft.mcp.as_ref().map_or(Sharing::None, |mcp| mcp.sharing);
        let is_daemon = engine.approvals.is_some();
        let (pool, idle, is_own) = match &scope.held {
            _ if sharing == Sharing::Keep => (engine.connections.clone(), engine.tuning().idle, false),
            Some(of_run) => (of_run.clone(), Duration::MAX, false),
            None if is_daemon && sharing != Sharing::None => (engine.connections.clone(), engine.tuning().idle, false),
            None => (Arc::default(), Duration::MAX, true),
        };
        let (open, journal) = (scope.open.clone(), (is_daemon && key.file.is_some()).then(|| key.place.clone()));
        let new_log = || {
            let journal = journal.map(|place| open.server_logs.sink(place));
            Log::lasting(move |text| open.secrets.redactor().text(text), journal)
        };
        let slot = pool.take(key, sharing == Sharing::Replace, idle, new_log);

        if let (Target::Url(endpoint), Some(bearer)) = (&mut target, &self.request.bearer) {
            endpoint.tokens = Some(self.tokens(bearer, slot.0.log.clone()));
        }

        let log = slot.0.log.visit(sink);
        let options = |log| Options { timeout: draft.request.settings.timeout, log, cancel: permit.cancellation() };
        let reused = slot.0.connection.initialized();
        let opening = || async {
            slot.0.wait_for_turn().await;
            permit.connect(&target, &options(slot.0.log.clone())).await
        };
        let opened = slot.0.connection.get_or_try_init(opening).await.map(|it| it.view(options(log.clone())));
        Ok(Lease { opened, log, reused, slot, own_pool: is_own.then_some(pool) })
    }

    fn target(&self) -> Result<Target> {
        let Key { url, headers, command, .. } = self.key();
        Ok(match command {
            Some(command) => Target::Command(command),
            None => {
                let client = client(self.engine, self.scope, &url, &self.draft.request.settings)?;
                Target::Url(Endpoint { url, headers: header_map(&headers)?, tokens: None, client })
            }
        })
    }

    fn tokens(&self, bearer: &Bearer, log: Log) -> Arc<Tokens> {
        let (url, settings) = (&self.request.outgoing.url, &self.draft.request.settings);
        let courier = self.permit.courier(self.engine, self.scope, url, settings, move |step| log.event(step));
        Arc::new(Tokens::new(bearer.clone(), courier))
    }

    fn key(&self) -> Key {
        let Self { scope, draft, request, .. } = *self;
        let saved = draft.mcp.as_ref().filter(|mcp| mcp.is_saved).map(|mcp| &mcp.server);
        let server = saved.map_or_else(|| scope.open.secrets.redactor().text(&request.origin()), |it| it.slug.clone());
        Key {
            place: Place { root: scope.workspace.root.clone(), environment: scope.slug().map(str::to_owned), server },
            file: saved.map(|server| server.launch.clone()),
            url: request.outgoing.url.clone(),
            headers: request.outgoing.headers.clone(),
            bearer: request.bearer.clone(),
            command: request.mcp.as_ref().and_then(|mcp| mcp.command.clone()),
            network: crate::send::network(scope, &request.outgoing.url).ok(),
            verify_tls: draft.request.settings.verify_tls,
        }
    }
}

/// The headers were validated when they were rendered. The log shows none of their values.
fn header_map(headers: &[Pair]) -> Result<HeaderMap> {
    let header = |Pair { name, value }: &Pair| {
        let mut value = HeaderValue::from_bytes(value.trim().as_bytes()).map_err(Error::internal)?;
        value.set_sensitive(true);
        Ok((HeaderName::try_from(name.trim()).map_err(Error::internal)?, value))
    };
    headers.iter().map(header).collect()
}
