//! An agent connection, and what its tool calls can do. Everything public here passes the gate.

mod read;
mod send;
mod write;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use echolot_proto::daemon::AgentStatus;
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::serve::{ServeOptions, Serving};
use echolot_proto::text::{shorten, visible_line};
use echolot_proto::{Caller, Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::model::AgentRules;
use echolot_workspace::{Root, Workspace, locate};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use read::{Opened, Policies, RequestView};
pub use send::SendOrder;

use crate::captures::Captures;
use crate::gate::reach::Survey;
use crate::gate::{Concern, Grants, SendCount, verdict};
use crate::scope::Scope;
use crate::{Engine, OpenWorkspace, lock, remember, short_id};

const MAX_FILES_SURVEYED_FIRST: usize = 100;

/// One `serve` process. Captures, grants and send limits belong to it.
pub struct Agent {
    pub(crate) id: String,
    pub(crate) engine: Arc<Engine>,
    pub(crate) root: Root,
    /// Its `environment` is a slug.
    pub options: ServeOptions,
    pub patience: Patience,
    pub(crate) open: Arc<OpenWorkspace>,
    caller: Arc<Caller>,
    client: Mutex<String>,
    /// The workspace's reach when the agent connected.
    survey: OnceLock<Result<Mutex<Survey>>>,
    /// What the survey is taken of.
    at_connect: Scope,
    pub(crate) grants: Mutex<Grants>,
    pub(crate) sends: Mutex<SendCount>,
    captures: Mutex<Captures>,
    pub(crate) gone: CancellationToken,
}

/// How long a question is waited for.
#[derive(Clone, Copy)]
pub struct Patience {
    /// Until the call answers with a pending id.
    pub call: Duration,
    /// Until the question is denied.
    pub expiry: Duration,
}

/// One tool call.
pub struct Call {
    pub agent: Arc<Agent>,
    /// The most that its tool may do.
    pub(crate) declared: Action,
    pub cancel: CancellationToken,
    /// The call's latest question, if it has asked one.
    pub waiting: watch::Sender<Option<Waiting>>,
    /// What a person approved ahead of a run, each good for one send.
    pub(crate) passes: Mutex<Vec<(String, BTreeSet<Concern>)>>,
}

#[derive(Clone)]
pub struct Waiting {
    pub id: String,
    pub is_answered: bool,
}

impl Agent {
    pub fn connect(
        engine: &Arc<Engine>,
        caller: Arc<Caller>,
        mut options: ServeOptions,
        patience: Patience,
    ) -> Result<(Arc<Self>, Serving)> {
        let root = locate(options.workspace.as_deref(), &caller)?;
        let rules = read_rules(&root)?;
        let workspace = Workspace::load(root.clone());
        if let Some(wanted) = &options.environment {
            options.environment = Some(workspace.environment(wanted)?.slug.clone());
        }
        let warnings = verdict::ignored_rules(options.policy, &rules, options.trust_workspace_policy);
        let serving = Serving { workspace: workspace.name(), warnings };
        let scope = Scope::new(engine, workspace, caller.clone(), options.environment.clone());
        scope.redactor(&[])?;

        let (survey, grants, sends, captures, gone) = Default::default();
        let agent = Self {
            id: short_id(),
            engine: engine.clone(),
            root,
            options,
            patience,
            open: scope.open.clone(),
            caller,
            client: Mutex::new("an unnamed client".to_owned()),
            survey,
            at_connect: scope,
            grants,
            sends,
            captures,
            gone,
        };
        tracing::info!("Agent {} connected to {}", agent.id, agent.root.path().display());
        let agent = remember(&engine.agents, Arc::new(agent));
        // A large workspace must not hold up the handshake. No tool call starts before the survey is done.
        let surveyed = agent.clone();
        if agent.at_connect.workspace.has_more_files_than(MAX_FILES_SURVEYED_FIRST) {
            tokio::task::spawn_blocking(move || drop(surveyed.survey()));
        } else {
            drop(surveyed.survey());
        }
        Ok((agent, serving))
    }

    pub(crate) fn survey(&self) -> Result<&Mutex<Survey>> {
        let take = || Survey::take(&self.engine, &self.at_connect).map(Mutex::new);
        self.survey.get_or_init(take).as_ref().map_err(Clone::clone)
    }

    pub fn call(self: &Arc<Self>, declared: Action, cancel: CancellationToken) -> Call {
        let (waiting, passes) = Default::default();
        Call { agent: self.clone(), declared, cancel, waiting, passes }
    }

    /// Withdraws its questions. A request that is under way still ends and is recorded.
    pub fn disconnect(&self) {
        self.gone.cancel();
    }

    pub fn set_client(&self, name: &str) {
        *lock(&self.client) = visible_line(&shorten(name, 60));
    }

    pub(crate) fn client(&self) -> String {
        lock(&self.client).clone()
    }

    pub fn redactor(&self) -> Redactor {
        self.open.secrets.redactor()
    }

    pub(crate) fn status(&self) -> Option<AgentStatus> {
        (!self.gone.is_cancelled()).then(|| AgentStatus {
            id: self.id.clone(),
            client: self.client(),
            workspace: self.root.path().to_owned(),
            environment: self.options.environment.clone(),
            policy: self.options.policy,
        })
    }

    /// Read anew for every effect, so that a change counts at once.
    pub(crate) fn rules(&self) -> Result<AgentRules> {
        read_rules(&self.root)
    }

    pub(crate) fn verdict(&self, action: Action, rules: &AgentRules) -> Verdict {
        verdict::of(self.options.policy, action, rules, self.options.trust_workspace_policy)
    }

    /// Outside of any environment.
    fn scope(&self) -> Result<Scope> {
        self.rules()?;
        self.survey()?;
        let workspace = Workspace::load(self.root.clone());
        let mut scope = Scope::new(&self.engine, workspace, self.caller.clone(), self.options.environment.clone());
        scope.captures = lock(&self.captures).clone();
        scope.redactor(&[])?;
        Ok(scope)
    }
}

/// Fails closed: rules that cannot be read keep agents out.
fn read_rules(root: &Root) -> Result<AgentRules> {
    let manifest = Workspace::load_manifest(root);
    let manifest = manifest.usable().map_err(|error| Error {
        code: Code::AgentsOff,
        message: format!("Agents are kept out until workspace.toml is mended. {}", error.message),
        hint: error.hint,
    })?;
    if manifest.agents.disabled {
        return Err(Error::new(Code::AgentsOff, "This workspace turns agents off.")
            .hint("A person can remove `enabled = false` from [agents] in workspace.toml."));
    }
    Ok(manifest.agents.clone())
}
