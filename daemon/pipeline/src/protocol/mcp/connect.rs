//! How a call gets its connection to an MCP server: one that is held, or one of its own.

use std::sync::Arc;
use std::time::Duration;

use echolot_mcp_client::{
    Connection, ConnectionLog, ConnectionOptions, HttpEndpoint, LogSink, McpFailure, ServerTarget,
};
use echolot_policy::Permit;
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use echolot_request::{Bearer, Draft, PreparedRequest, Scope, Sharing, network_for};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::client::client;
use crate::oauth_transport::oauth_transport;
use crate::permitted;
use crate::pipeline::Pipeline;
use crate::pool::{ConnectionKey, EntryUse, Pool, ServerKey};
use crate::tokens::TokenProvider;

const FOLLOWERS_TIMEOUT: Duration = Duration::from_secs(30);

/// One call's share of a connection.
pub struct ConnectionLease {
    pub opened: Result<Connection, McpFailure>,
    pub log: ConnectionLog,
    /// An earlier call opened it.
    pub reused: bool,
    slot: EntryUse,
    /// Set when nothing else can use the connection.
    own_pool: Option<Arc<Pool>>,
}

impl ConnectionLease {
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
        let options =
            ConnectionOptions { timeout: FOLLOWERS_TIMEOUT, log: slot.log.clone(), cancel: slot.retired.clone() };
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
pub struct ConnectParams<'a> {
    pub pipeline: &'a Pipeline,
    pub permit: &'a Permit,
    pub scope: &'a Scope,
    pub draft: &'a Draft,
    pub request: &'a PreparedRequest,
}

impl ConnectParams<'_> {
    /// A server that cannot be reached is no error here: the lease says why.
    pub async fn connect(&self, sink: Option<LogSink>) -> Result<ConnectionLease> {
        let Self { pipeline, permit, scope: _, draft, .. } = *self;
        let (key, mut target) = (self.key(), self.target()?);
        let sharing = draft.mcp().map_or(Sharing::None, |mcp| mcp.sharing);
        let is_daemon = pipeline.authority().can_ask();
        let (pool, idle, is_own) = match &pipeline.own_connections {
            _ if sharing == Sharing::Keep => {
                (pipeline.services.connections.clone(), pipeline.authority().tuning().idle, false)
            }
            Some(of_run) => (of_run.clone(), Duration::MAX, false),
            None if is_daemon && sharing != Sharing::None => {
                (pipeline.services.connections.clone(), pipeline.authority().tuning().idle, false)
            }
            None => (Arc::default(), Duration::MAX, true),
        };
        let (servers, journal) =
            (pipeline.servers.clone(), (is_daemon && key.file.is_some()).then(|| key.place.clone()));
        let new_log = || {
            let journal = journal.map(|place| servers.logs.sink(place));
            ConnectionLog::lasting(move |text| servers.facts.secrets.redactor().text(text), journal)
        };
        let slot = pool.take(key, sharing == Sharing::Replace, idle, new_log);

        if let (ServerTarget::Url(endpoint), Some(bearer)) = (&mut target, &self.request.bearer) {
            endpoint.tokens = Some(self.tokens(bearer, slot.0.log.clone()));
        }

        let log = slot.0.log.visit(sink);
        let options =
            |log| ConnectionOptions { timeout: draft.request.settings.timeout, log, cancel: permit.cancellation() };
        let reused = slot.0.connection.initialized();
        tracing::debug!(reused, "Taking a connection to the MCP server");
        let opening = || async {
            slot.0.wait_for_turn().await;
            permitted::connect(permit, &target, &options(slot.0.log.clone())).await
        };
        let opened = slot.0.connection.get_or_try_init(opening).await.map(|it| it.view(options(log.clone())));
        Ok(ConnectionLease { opened, log, reused, slot, own_pool: is_own.then_some(pool) })
    }

    fn target(&self) -> Result<ServerTarget> {
        let ConnectionKey { url, headers, command, .. } = self.key();
        Ok(match command {
            Some(command) => ServerTarget::Command(command),
            None => {
                let client = client(&self.pipeline.services, self.scope, &url, &self.draft.request.settings)?;
                ServerTarget::Url(HttpEndpoint { url, headers: header_map(&headers)?, tokens: None, client })
            }
        })
    }

    fn tokens(&self, bearer: &Bearer, log: ConnectionLog) -> Arc<TokenProvider> {
        let (url, settings) = (&self.request.outgoing.url, &self.draft.request.settings);
        let transport = oauth_transport(self.permit, &self.pipeline.services, self.scope, url, settings, move |step| {
            log.event(step)
        });
        Arc::new(TokenProvider::new(bearer.clone(), transport))
    }

    fn key(&self) -> ConnectionKey {
        let Self { scope, draft, request, .. } = *self;
        let saved = draft.mcp().filter(|mcp| mcp.is_saved).map(|mcp| &mcp.server);
        let server = saved.map_or_else(|| scope.known_redactor().text(&request.origin()), |it| it.slug.clone());
        ConnectionKey {
            place: ServerKey {
                root: scope.workspace.root.clone(),
                environment: scope.slug().map(str::to_owned),
                server,
            },
            file: saved.map(|server| server.launch.clone()),
            url: request.outgoing.url.clone(),
            headers: request.outgoing.headers.clone(),
            bearer: request.bearer.clone(),
            command: request.mcp().and_then(|mcp| mcp.command.clone()),
            network: network_for(scope, &request.outgoing.url).ok(),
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
