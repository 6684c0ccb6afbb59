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

/// A permitted request, on its way to its server.
pub(crate) struct Approach<'a> {
    pub engine: &'a Engine,
    pub permit: &'a Permit,
    pub scope: &'a Scope,
    pub draft: &'a Draft,
    pub request: &'a Prepared,
}

impl Approach<'_> {
    /// Hand the connection to [`release`] afterwards.
    pub async fn connect(&self, log: Option<Sink>) -> Result<Arc<Connection>> {
        let (key, held) = (self.key(), self.scope.held.as_ref());
        if let Some(connection) = held.and_then(|held| held.find(&key)) {
            return Ok(connection);
        }
        let (target, options) = self.settings(log)?;
        let connection = Arc::new(self.permit.connect(&target, &options).await?);
        if let Some(held) = held {
            lock(&held.0).push((key, connection.clone()));
        }
        Ok(connection)
    }

    /// What the client needs to connect.
    pub fn settings(&self, log: Option<Sink>) -> Result<(Target, Options)> {
        let Key { url, headers, command, timeout, .. } = self.key();
        let target = match command {
            Some(command) => Target::Command(command),
            None => {
                let client = client(self.engine, self.scope, &url, &self.draft.request.settings)?;
                Target::Url(Endpoint { url, headers: header_map(&headers)?, client })
            }
        };
        let open = self.scope.open.clone();
        let log = Log::new(move |text| open.secrets.redactor().text(text), log);
        Ok((target, Options { timeout, log, cancel: self.permit.cancellation() }))
    }

    fn key(&self) -> Key {
        let (outgoing, settings) = (&self.request.outgoing, &self.draft.request.settings);
        Key {
            url: outgoing.url.clone(),
            headers: outgoing.headers.clone(),
            command: self.request.mcp.as_ref().and_then(|mcp| mcp.command.clone()),
            timeout: settings.timeout,
            verify_tls: settings.verify_tls,
        }
    }
}

pub(crate) async fn release(scope: &Scope, connection: &Connection) {
    if scope.held.is_none() {
        connection.close().await;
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
