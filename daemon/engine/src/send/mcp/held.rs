//! Connections to MCP servers: opened for one call, or held for several.

use std::sync::{Arc, Mutex};

use echolot_mcp_client::{Command, Connection, Endpoint, Log, Options, Sink, Target};
use echolot_proto::send::Pair;
use echolot_proto::{Error, Result};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::gate::{Permit, client};
use crate::scope::Scope;
use crate::send::{Draft, Prepared};
use crate::{Engine, lock};

#[derive(Default)]
pub(crate) struct Held(Mutex<Vec<(Key, Arc<Connection>)>>);

/// Everything that a connection was opened with, credentials included.
#[derive(PartialEq)]
struct Key {
    url: Url,
    headers: Vec<Pair>,
    command: Option<Command>,
    timeout: std::time::Duration,
    verify_tls: bool,
}

impl Held {
    pub async fn close(&self) {
        let all = std::mem::take(&mut *lock(&self.0));
        for (_, connection) in all {
            connection.close().await;
        }
    }

    fn find(&self, key: &Key) -> Option<Arc<Connection>> {
        let all = lock(&self.0);
        all.iter().find(|(held, connection)| held == key && connection.is_open()).map(|(_, it)| it.clone())
    }
}

/// Hand the connection to [`release`] afterwards.
pub(crate) async fn connect(
    engine: &Engine,
    permit: &Permit,
    scope: &Scope,
    draft: &Draft,
    request: &Prepared,
    log: Option<Sink>,
) -> Result<Arc<Connection>> {
    let (outgoing, settings) = (&request.outgoing, &draft.request.settings);
    let key = Key {
        url: outgoing.url.clone(),
        headers: outgoing.headers.clone(),
        command: request.mcp.as_ref().and_then(|mcp| mcp.command.clone()),
        timeout: settings.timeout,
        verify_tls: settings.verify_tls,
    };
    if let Some(connection) = scope.held.as_ref().and_then(|held| held.find(&key)) {
        return Ok(connection);
    }
    let (target, options) = reach(engine, permit, scope, draft, request, log)?;
    let connection = Arc::new(permit.connect(&target, &options).await?);
    scope.held.iter().zip([key]).for_each(|(held, key)| lock(&held.0).push((key, connection.clone())));
    Ok(connection)
}

pub(crate) async fn release(scope: &Scope, connection: &Connection) {
    if scope.held.is_none() {
        connection.close().await;
    }
}

/// What the client needs to connect.
pub(crate) fn reach(
    engine: &Engine,
    permit: &Permit,
    scope: &Scope,
    draft: &Draft,
    request: &Prepared,
    log: Option<Sink>,
) -> Result<(Target, Options)> {
    let (outgoing, settings) = (&request.outgoing, &draft.request.settings);
    let target = match request.mcp.as_ref().and_then(|mcp| mcp.command.clone()) {
        Some(command) => Target::Command(command),
        None => Target::Url(Endpoint {
            url: outgoing.url.clone(),
            headers: header_map(&outgoing.headers)?,
            client: client(engine, scope, &outgoing.url, settings)?,
        }),
    };
    let open = scope.open.clone();
    let log = Log::new(move |text| open.secrets.redactor().text(text), log);
    Ok((target, Options { timeout: settings.timeout, log, cancel: permit.cancellation() }))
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
