//! An agent connection, and what its tool calls can do. Everything public here passes the gate.

mod audit;
mod graphql;
mod mocks;
mod read;
mod send;
mod snapshot;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use echolot_proto::agents::AgentStatus;
use echolot_proto::inspect::servers::Launch;
use echolot_proto::policy::{Action, Verdict};
use echolot_proto::serve::{ServeOptions, Serving};
use echolot_proto::text::{shorten, visible_line};
use echolot_proto::{Caller, Code, Error, Result};
use echolot_redact::Redactor;
use echolot_workspace::model::{AgentRules, Manifest};
use echolot_workspace::{Parsed, Root, Workspace, locate};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use graphql::GraphqlCheck;
pub use read::{Opened, Policies, RequestView};
pub use send::SendOrder;
pub(crate) use send::refuse_mask;

use self::audit::Audit;
use self::snapshot::{Changes, Identity, Resumed};
use crate::captures::Captures;
use crate::cookies::Jar;
use crate::flows::{LaneLoan, RunMemories};
use crate::gate::reach::Survey;
use crate::gate::{Grants, Pass, SendCount, verdict};
use crate::scope::Scope;
use crate::{Engine, OpenWorkspace, lock, remember, short_id};

const MAX_FILES_SURVEYED_FIRST: usize = 100;

/// One `serve` process. Captures, cookies, grants and send limits belong to it.
pub struct Agent {
    pub(crate) id: String,
    pub(crate) engine: Arc<Engine>,
    pub(crate) root: Root,
    /// Its `environment` is a slug.
    pub options: ServeOptions,
    pub connected: Instant,
    pub(crate) open: Arc<OpenWorkspace>,
    caller: Arc<Caller>,
    client: Mutex<String>,
    /// The workspace's reach when the agent connected.
    survey: OnceLock<Result<Mutex<Survey>>>,
    /// From a snapshot. It takes the new survey's place, which is then only good for the credentials that it finds.
    earlier_survey: Mutex<Option<Survey>>,
    /// What the survey is taken of.
    pub(crate) at_connect: Scope,
    /// The settings with which each plugin was found to be within the survey.
    pub(crate) known_plugins: Mutex<HashMap<String, Launch>>,
    pub(crate) grants: Mutex<Grants>,
    pub(crate) sends: Mutex<SendCount>,
    pub(crate) captures: Mutex<Captures>,
    cookies: Arc<Mutex<Jar>>,
    pub(crate) runs: RunMemories,
    schemas: Mutex<graphql::Schemas>,
    pub(crate) gone: CancellationToken,
    pub(crate) blocked: watch::Sender<bool>,
    changes: Changes,
}

/// One tool call.
pub struct Call {
    pub agent: Arc<Agent>,
    /// The most that its tool may do.
    pub(crate) declared: Vec<Action>,
    pub cancel: CancellationToken,
    /// The call's latest question, if it has asked one.
    pub waiting: watch::Sender<Option<Waiting>>,
    /// What a person approved ahead of a run or a flow.
    pub(crate) passes: Mutex<Vec<Pass>>,
    /// Held while it asks.
    pub(crate) asking: Arc<tokio::sync::Mutex<()>>,
    /// Set for a tool that a flow calls, which then has its block's captures and cookies in place of the agent's.
    pub(crate) lane: Option<Arc<LaneLoan>>,
    audit: Mutex<Audit>,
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
    ) -> Result<(Arc<Self>, Serving)> {
        let Resumed { identity, survey, mut sends, captures, cookies } = Resumed::from(&options.snapshot)?;
        sends.total += options.lost_calls;
        // A connection that goes on is taken whatever has become of its workspace. Its calls then say what is wrong.
        let (identity, warnings) = match identity {
            Some(identity) => (identity, Vec::new()),
            None => admit(&caller, &options)?,
        };
        let root = Root::remembered(identity.workspace);
        options.environment = identity.environment;
        let workspace = engine.load(root.clone())?;
        let serving = Serving { workspace: workspace.name(), warnings };
        let scope = Scope::new(engine, workspace, caller.clone(), options.environment.clone());
        scope.redactor(&[])?;

        let (grants, gone, changes) = Default::default();
        let agent = Self {
            id: identity.id,
            engine: engine.clone(),
            root,
            options,
            connected: Instant::now(),
            open: scope.open.clone(),
            caller,
            client: Mutex::new(identity.client),
            survey: OnceLock::new(),
            earlier_survey: Mutex::new(survey),
            at_connect: scope,
            known_plugins: Mutex::default(),
            grants,
            sends: Mutex::new(sends),
            captures: Mutex::new(captures),
            cookies: Arc::new(Mutex::new(cookies)),
            runs: RunMemories::default(),
            schemas: Mutex::default(),
            gone,
            blocked: watch::Sender::new(identity.blocked),
            changes,
        };
        tracing::info!("Agent {} connected to {}", agent.id, agent.root.path().display());
        let agent = remember(&engine.agents, Arc::new(agent));
        agent.keep_identity();
        agent.keep_sends();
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
        let take = || {
            let now = Survey::take(&self.engine, &self.at_connect)?;
            let survey = lock(&self.earlier_survey).take().unwrap_or(now);
            self.keep_survey(&survey);
            Ok(Mutex::new(survey))
        };
        self.survey.get_or_init(take).as_ref().map_err(Clone::clone)
    }

    pub fn call(self: &Arc<Self>, declared: &[Action], cancel: CancellationToken) -> Call {
        let (waiting, passes, asking, audit) = Default::default();
        Call { agent: self.clone(), declared: declared.to_vec(), cancel, waiting, passes, asking, lane: None, audit }
    }

    /// Withdraws its questions. A request that is under way still ends and is recorded.
    pub fn disconnect(&self) {
        self.gone.cancel();
        self.engine.note_change();
    }

    pub async fn while_connected(&self, work: impl Future<Output = ()>) {
        self.gone.run_until_cancelled(work).await;
    }

    /// False when headless.
    pub fn can_ask(&self) -> bool {
        self.engine.approvals.is_some()
    }

    pub fn set_client(&self, name: &str) {
        let name = visible_line(&shorten(&self.redactor().text(name), 60));
        if std::mem::replace(&mut *lock(&self.client), name.clone()) != name {
            self.keep_identity();
        }
    }

    pub(crate) fn set_blocked(&self, blocked: bool) {
        self.blocked.send_replace(blocked);
        self.keep_identity();
    }

    /// How long a call waits for a person before it answers with a pending id.
    pub fn patience(&self) -> Duration {
        self.engine.tuning().wait
    }

    pub(crate) fn client(&self) -> String {
        lock(&self.client).clone()
    }

    pub fn redactor(&self) -> Redactor {
        self.open.secrets.redactor()
    }

    pub(crate) fn status(&self) -> AgentStatus {
        AgentStatus {
            id: self.id.clone(),
            client: self.client(),
            workspace: self.root.path().to_owned(),
            environment: self.options.environment.clone(),
            policy: self.options.policy,
            pid: self.caller.pid,
            sends: lock(&self.sends).total,
            blocked: *self.blocked.borrow(),
        }
    }

    pub(crate) fn ensure_not_blocked(&self) -> Result<()> {
        if !*self.blocked.borrow() {
            return Ok(());
        }
        Err(Error::new(Code::Refused, "Refused: a person has blocked this agent connection.")
            .hint("Stop, and tell the user. Do not reconnect."))
    }

    /// Read anew for every effect, so that a change counts at once.
    pub(crate) fn rules(&self) -> Result<AgentRules> {
        self.ensure_not_blocked()?;
        read_rules(&self.root)
    }

    pub(crate) fn verdict(&self, action: Action, rules: &AgentRules) -> Verdict {
        verdict::of(self.options.policy, action, rules, self.options.trust_workspace_policy)
    }

    /// For what only looks at the files, whatever the rules are.
    pub(crate) fn files_now(&self) -> Scope {
        let mut scope = self.at_connect.clone();
        scope.workspace = Arc::new(Workspace::load(self.root.clone()));
        scope
    }

    /// Outside of any environment.
    pub(crate) fn scope(&self) -> Result<Scope> {
        self.ensure_not_blocked()?;
        let workspace = Workspace::load(self.root.clone());
        rules_in(&workspace.manifest, &self.root)?;
        self.survey()?;
        let mut scope = Scope::new(&self.engine, workspace, self.caller.clone(), self.options.environment.clone());
        scope.captures = lock(&self.captures).clone();
        scope.cookies = self.cookies.clone();
        scope.redactor(&[])?;
        Ok(scope)
    }
}

impl Call {
    /// A call of its own for a tool that this one uses. It ends with this one, and its questions hold this one up.
    pub fn part(&self, declared: &[Action]) -> Self {
        Self {
            waiting: self.waiting.clone(),
            asking: self.asking.clone(),
            lane: self.lane.clone(),
            ..self.agent.call(declared, self.cancel.clone())
        }
    }
}

/// Also returns warnings about the workspace's rules.
fn admit(caller: &Caller, options: &ServeOptions) -> Result<(Identity, Vec<String>)> {
    let root = locate(options.workspace.as_deref(), caller)?;
    crate::plugins::refuse_serving_itself(caller, &root)?;
    let warnings = verdict::ignored_rules(options.policy, &read_rules(&root)?, options.trust_workspace_policy);
    let slug = |wanted: &String| Workspace::load(root.clone()).environment(wanted).map(|found| found.slug.clone());
    let identity = Identity {
        id: short_id(),
        client: "an unnamed client".to_owned(),
        workspace: root.path().to_owned(),
        environment: options.environment.as_ref().map(slug).transpose()?,
        blocked: false,
    };
    Ok((identity, warnings))
}

pub(crate) fn read_rules(root: &Root) -> Result<AgentRules> {
    rules_in(&Workspace::load_manifest(root), root)
}

/// Fails closed: rules that cannot be read keep agents out.
fn rules_in(manifest: &Parsed<Manifest>, root: &Root) -> Result<AgentRules> {
    let manifest = manifest.usable().map_err(|error| match root.path().exists() {
        true => Error {
            code: Code::AgentsOff,
            message: format!("Agents are kept out until workspace.toml is mended. {}", error.message),
            hint: error.hint,
        },
        false => Error::new(Code::NoWorkspace, format!("The workspace {} is gone.", root.path().display()))
            .hint("Tell the user. Calls work again once the folder is back."),
    })?;
    if manifest.agents.disabled {
        return Err(Error::new(Code::AgentsOff, "This workspace turns agents off.")
            .hint("A person can remove `enabled = false` from [agents] in workspace.toml."));
    }
    Ok(manifest.agents.clone())
}
