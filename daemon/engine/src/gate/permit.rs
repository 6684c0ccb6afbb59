//! The only code that sends a request or changes a workspace. A lint keeps it so.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use echolot_http::{ClientOptions, Limits, Outgoing, Protocol, Response};
use echolot_mcp_client::{Attendant, Cause, Connection, Failure, Options, Outcome, Prepared, Target};
use echolot_proto::inspect::call::Answers;
use echolot_proto::{Code, Error, Result};
use echolot_workspace::Root;
use echolot_workspace::edit::Change;
use echolot_workspace::model::{HttpVersion, Settings};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::Concern;
use crate::scope::Scope;
use crate::send::network;
use crate::{Engine, blocking};

/// Leave to do one thing. Using it uses it up.
#[must_use]
pub(crate) struct Permit {
    cancel: CancellationToken,
    approved: Approved,
}

/// What a person approved for a permit.
#[derive(Clone, Default)]
pub(crate) struct Approved {
    pub origin: Option<String>,
    pub concerns: BTreeSet<Concern>,
}

#[expect(clippy::disallowed_methods, reason = "this is the gate's exit")]
impl Permit {
    pub fn for_person(cancel: CancellationToken) -> Self {
        Self { cancel, approved: Approved::default() }
    }

    pub(super) fn for_agent(cancel: CancellationToken, approved: Approved) -> Self {
        Self { cancel, approved }
    }

    pub fn cancellation(&self) -> CancellationToken {
        self.cancel.clone()
    }

    pub fn approved(&self) -> Approved {
        self.approved.clone()
    }

    pub async fn send(
        self,
        engine: &Engine,
        scope: &Scope,
        request: &Outgoing,
        settings: &Settings,
    ) -> Result<Response> {
        self.ensure_wanted()?;
        let client = client(engine, scope, &request.url, settings)?;
        let limits = Limits { timeout: settings.timeout, stream: settings.stream_limit, size: settings.max_size };
        let sending = echolot_http::send(&client, request, limits, engine.home.path());
        self.cancel.run_until_cancelled(sending).await.unwrap_or_else(|| {
            Err(Error::new(Code::OutcomeUnknown, "The call was cancelled while its request was under way.")
                .hint("It may have been carried out. Check on the server before you send it again."))
        })
    }

    /// Starts or reaches an MCP server. On the connection, only lists can be read without a further permit.
    pub async fn connect(&self, target: &Target, options: &Options) -> Result<Connection, Failure> {
        if self.cancel.is_cancelled() {
            Err(Failure::cancelled())
        } else {
            Box::pin(Connection::open(target, options)).await
        }
    }

    pub async fn call(
        self,
        connection: &Connection,
        call: &Prepared,
        answers: &Answers,
        attendant: &impl Attendant,
    ) -> Result<Outcome> {
        self.ensure_wanted()?;
        connection.call(call, answers, attendant).await.map_err(|failure| match failure.cause {
            Cause::Silent | Cause::Cut | Cause::Exited | Cause::Cancelled => {
                Error::new(Code::OutcomeUnknown, failure.message)
                    .hint(format!("The call may have been carried out. {}", failure.fix))
            }
            _ => failure.into(),
        })
    }

    /// Puts a mock on a loopback port.
    pub async fn listen(self, port: u16, mock: Arc<dyn echolot_mock::Source>) -> Result<echolot_mock::Server> {
        self.ensure_wanted()?;
        echolot_mock::Server::start(port, mock).await
    }

    /// Deletes one file, and says where in the trash it is.
    pub fn discard(self, engine: &Engine, root: &Root, file: &str) -> Result<PathBuf> {
        let mut change = Change::new(root);
        change.delete(file, &engine.trash()?)?;
        self.write(&change)?;
        Ok(change.trash().map(|folder| folder.join(file)).unwrap_or_default())
    }

    pub fn write(self, change: &Change) -> Result<()> {
        self.ensure_wanted()?;
        blocking(|| change.apply())
    }

    /// Deletes exchanges from a workspace's history, and says how many.
    pub fn forget(self, engine: &Engine, workspace: &str, ids: &[String]) -> Result<usize> {
        self.ensure_wanted()?;
        blocking(|| engine.history.delete(workspace, ids)).inspect(|_| engine.note_change())
    }

    fn ensure_wanted(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Error::new(Code::Cancelled, "The call was cancelled.")) } else { Ok(()) }
    }
}

/// With the proxies and certificates of the caller and the workspace, and the request's settings.
pub(crate) fn client(engine: &Engine, scope: &Scope, url: &Url, settings: &Settings) -> Result<reqwest::Client> {
    engine.clients.for_url(url, &client_options(scope, url, settings)?)
}

pub(super) fn client_options(scope: &Scope, url: &Url, settings: &Settings) -> Result<ClientOptions> {
    Ok(ClientOptions {
        network: network(scope, url)?,
        verify_tls: settings.verify_tls,
        decompress: settings.decompress,
        protocol: match settings.http_version {
            HttpVersion::Automatic => Protocol::Negotiated,
            HttpVersion::Http1 => Protocol::Http1,
            HttpVersion::Http2 => Protocol::Http2,
        },
    })
}
