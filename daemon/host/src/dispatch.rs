//! Which handler answers which control call.

use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use echolot_engine::Person;
use echolot_proto::wire::{self, Frame};
use echolot_proto::{Code, Error, Method, Result, VERSION};
use futures_util::FutureExt;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::Host;

/// What a handler works with.
pub(crate) struct Session {
    pub host: Arc<Host>,
    pub person: Person,
    /// Set for the page: the binary that opened it.
    pub program: Option<std::path::PathBuf>,
}

impl Session {
    /// For a call that would go on for ever, and so must not hold up a daemon that stops.
    pub async fn while_wanted(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let stopping = || Error::new(Code::NoDaemon, "The daemon stopped.").hint("Run this again once it is back.");
        self.host.stopping.run_until_cancelled(work).await.unwrap_or_else(|| Err(stopping()))
    }

    /// For such a call that has nothing to tidy up when its caller goes.
    pub async fn while_heard(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        self.while_wanted(self.person.cancel.run_until_cancelled(work).map(|ended| ended.unwrap_or(Ok(())))).await
    }
}

/// Implemented by a method's parameters, in `methods/<noun>.rs`.
pub(crate) trait Handle: Method {
    fn handle(
        self,
        session: &Session,
        events: Events<Self::Event>,
    ) -> impl Future<Output = Result<Self::Output>> + Send;
}

async fn route(
    session: &Session,
    id: u64,
    method: &str,
    params: Value,
    outgoing: mpsc::Sender<String>,
) -> Result<Value> {
    use echolot_proto::{
        agents, approvals, daemon, flow, history, import, inspect, mocks, page, run, secrets, send, setup, sign_in,
        specs, workspace,
    };

    macro_rules! table {
        ($($params:ty,)+) => {
            match method {
                $(<$params>::NAME => {
                    let events = Events { id, outgoing, event: PhantomData };
                    wire::encode(Box::pin(wire::decode::<$params>(params)?.handle(session, events)).await?)
                })+
                _ => Err(Error::new(Code::Unsupported, format!("The daemon, version {VERSION}, does not know `{method}`."))
                    .hint("After an upgrade, run `echolot daemon restart`.")),
            }
        };
    }

    table! {
        agents::BlockAgent,
        agents::ListAgents,
        agents::ListCalls,
        approvals::AnswerApproval,
        approvals::ListApprovals,
        approvals::ListStanding,
        approvals::RevokeStanding,
        approvals::WatchApprovals,
        daemon::CloseWorkspace,
        daemon::GetStatus,
        daemon::OpenWorkspace,
        daemon::Stop,
        daemon::WatchDaemon,
        flow::AnswerFlow,
        flow::ListFlows,
        flow::ListRuns,
        flow::RunFlow,
        flow::ShowRun,
        flow::ValidateFlow,
        history::ClearHistory,
        history::CompareExchanges,
        history::ListHistory,
        history::OpenExchange,
        import::Import,
        inspect::call::AnswerServer,
        inspect::call::CallServer,
        inspect::call::SaveCall,
        inspect::check::CheckServer,
        inspect::models::TryPrompt,
        inspect::servers::AcceptChangedTool,
        inspect::servers::AddServer,
        inspect::servers::EditServer,
        inspect::servers::ImportServers,
        inspect::servers::ListChangedTools,
        inspect::servers::ListServers,
        inspect::servers::RemoveServer,
        inspect::servers::TrustServer,
        inspect::watch::ReadServerLog,
        inspect::watch::UnwatchServer,
        inspect::watch::WatchServer,
        mocks::ListMocks,
        mocks::ServeMock,
        mocks::StopMock,
        page::OpenPage,
        run::DryRun,
        run::Run,
        secrets::ListSecrets,
        secrets::RemoveSecret,
        secrets::SetSecret,
        send::SendRequest,
        setup::SetUp,
        sign_in::PasteRedirect,
        sign_in::SignIn,
        sign_in::SignOut,
        specs::LintSpec,
        specs::SyncSpec,
        workspace::Describe,
        workspace::Init,
        workspace::ListScripts,
        workspace::TrustScript,
        workspace::Validate,
        workspace::WatchFiles,
    }
}

pub(crate) async fn answer(
    session: Arc<Session>,
    id: u64,
    method: String,
    params: Value,
    outgoing: mpsc::Sender<String>,
) {
    let handled = AssertUnwindSafe(route(&session, id, &method, params, outgoing.clone())).catch_unwind().await;
    let outcome = handled.unwrap_or_else(|_| Err(Error::internal(format_args!("`{method}` stopped short"))));
    let _ = outgoing.send(Frame::Answer { id: Some(id), outcome }.into_line()).await;
}

/// Sends a call's events to the caller.
pub(crate) struct Events<E> {
    id: u64,
    outgoing: mpsc::Sender<String>,
    event: PhantomData<fn(E)>,
}

impl<E> Clone for Events<E> {
    fn clone(&self) -> Self {
        Self { outgoing: self.outgoing.clone(), ..*self }
    }
}

impl<E: Serialize> Events<E> {
    /// Waits while the caller is behind. Fails once it is gone.
    pub async fn send(&self, event: E) -> Result<()> {
        let line = wire::event_line(self.id, &event)?;
        self.outgoing.send(line).await.map_err(|_| Error::new(Code::Cancelled, "The caller is gone."))
    }
}
