//! One connection of an agent.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use echolot_mcp_client::ListKind;
use echolot_pipeline::{KeptPlugins, refuse_serving_itself, server_title};
use echolot_policy::{Actor, AgentConnection, AgentIdentity, ClientRoots, SnapshotUpdates, ToolCall, snapshot_part};
use echolot_proto::policy::Action;
use echolot_proto::serve::{ServeOptions, Serving, Snapshot};
use echolot_proto::{Caller, Result};
use echolot_redact::Redactor;
use echolot_request::{ActorKind, Captured, Captures, CookieJar};
use echolot_workspace::{Root, Workspace, locate};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::catalogue::is_hidden;
use crate::client_run::ClientRun;
use crate::context::{CAPTURES_PART, COOKIES_PART, Context, PLUGINS_PART, Toolbox};
use crate::engine::Engine;
use crate::engine::memory::ActorMemory;
use crate::moves::load_workspace;
use crate::session::ToolSession;

const ROOTS_TIMEOUT: Duration = Duration::from_secs(2);

/// The agent behind one `serve` process, or in one shell. Its captures, cookies, grants and send limits end with it.
pub struct Agent {
    pub(crate) engine: Arc<Engine>,
    pub(crate) connection: Arc<AgentConnection>,
    pub(crate) session: Arc<ToolSession>,
    pub(crate) toolbox: &'static dyn Toolbox,
    /// When the agent connected to this host.
    pub connected: Instant,
    /// Whether the client's roots may yet arrive. That is so from the start, until its handshake says otherwise.
    expects_roots: watch::Sender<bool>,
    /// The items of each plugin's resources, templates and prompts as they were last read, by its slug.
    pub(crate) plugin_lists: Mutex<HashMap<(String, ListKind), Vec<Value>>>,
}

impl Agent {
    /// Admits an agent to its workspace, and takes up what an earlier host has left in the snapshot. Also returns what
    /// the shim is told of that.
    pub fn connect(
        engine: &Arc<Engine>,
        mut caller: Arc<Caller>,
        options: ServeOptions,
        toolbox: &'static dyn Toolbox,
    ) -> Result<(Arc<Self>, Serving)> {
        let memory = resumed_memory(&options.snapshot)?;
        let find_workspace = || {
            let root = locate(options.workspace.as_deref(), &caller)?;
            refuse_serving_itself(&caller, &root)?;
            Ok(root)
        };
        let (mut identity, warnings) = AgentIdentity::admit(engine.trust(), &options, find_workspace)?;
        if options.snapshot.is_empty()
            && let Some(run) = ClientRun::of(&caller)
        {
            // Whatever one run of a client starts in its shell is one agent, also a `serve`.
            identity.id = run.agent_id(&identity.workspace);
            identity.client = run.client;
            if let Some(process) = run.process.filter(|_| options.is_shell) {
                Arc::make_mut(&mut caller).pid = process.pid;
            }
        }
        let root = Root::remembered(identity.workspace.clone());
        let workspace = load_workspace(engine, root.clone())?;
        let serving = Serving { workspace: workspace.name(), warnings };
        let scope = engine.scope(workspace, &caller, ActorKind::Agent, identity.environment.clone());
        // Making a redactor makes the workspace's secrets known, before anything is shown to the agent.
        scope.redactor(&[])?;

        let session = ToolSession {
            open: engine.open(&root),
            root,
            environment: identity.environment.clone(),
            toolsets: options.toolsets.clone(),
            memory: Arc::new(memory),
            schemas: Mutex::default(),
        };
        let connection = AgentConnection::new(engine.authority().clone(), identity, options, scope)?;
        tracing::info!("Agent {} connected to {}", connection.id, connection.root.path().display());
        engine.add_agent(&connection);
        connection.keep_identity();
        let agent = Self {
            engine: engine.clone(),
            expects_roots: watch::Sender::new(!connection.options.is_shell),
            connection,
            session: Arc::new(session),
            toolbox,
            connected: Instant::now(),
            plugin_lists: Mutex::default(),
        };
        Ok((Arc::new(agent), serving))
    }

    /// Makes the context of one tool call. `declared` is the most that its tool may do.
    pub fn call(&self, declared: &[Action], cancel: CancellationToken) -> Context {
        Context {
            engine: self.engine.clone(),
            caller: self.connection.at_connect.caller.clone(),
            actor: Actor::Agent(Arc::new(ToolCall::new(self.connection.clone(), declared, cancel))),
            toolbox: self.toolbox,
            session: Some(self.session.clone()),
            lane: None,
        }
    }

    /// Makes the context of one command in the agent's shell, which has a directory and an environment of its own.
    pub fn command(&self, caller: Arc<Caller>, declared: &[Action], cancel: CancellationToken) -> Context {
        Context { caller, ..self.call(declared, cancel) }
    }

    pub fn id(&self) -> &str {
        &self.connection.id
    }

    /// Returns what `serve` was started with. The environment in it is a slug.
    pub fn options(&self) -> &ServeOptions {
        &self.connection.options
    }

    /// Notes the name by which the agent's client has introduced itself.
    pub fn set_client(&self, name: &str) {
        self.connection.set_client(name);
    }

    /// The most bytes of a result that the agent's client passes to its model whole, if it is known to cut.
    pub fn max_result_bytes(&self) -> Option<usize> {
        echolot_client_configs::max_result_bytes(&self.connection.client())
    }

    /// Notes that the agent's client is being asked for its roots, or with `false` that no answer is to come.
    pub fn expect_roots(&self, is_expected: bool) {
        self.expects_roots.send_replace(is_expected);
    }

    /// Notes the roots that the agent's client has listed. The first that is a folder here becomes its project.
    pub fn set_roots(&self, roots: &[Value]) {
        let folder_of = |root: &Value| {
            let url = Url::parse(root["uri"].as_str()?).ok().filter(|url| url.scheme() == "file")?;
            let folder = url.to_file_path().ok()?.canonicalize().ok()?;
            // The project's path is sent as JSON.
            (folder.is_dir() && folder.to_str().is_some()).then_some(folder)
        };
        self.connection.set_roots(ClientRoots { folder: roots.iter().find_map(folder_of), all: Some(roots.into()) });
        self.expect_roots(false);
    }

    /// Takes the agent's folder as its one root, for a client that has roots and cannot be asked for them.
    pub fn assume_root(&self) {
        let project = self.connection.project();
        if project.roots.is_none()
            && let Ok(uri) = Url::from_file_path(&project.folder)
        {
            self.set_roots(&[json!({"uri": uri.as_str()})]);
        }
    }

    /// Waits a moment for the client's roots, since they decide where a plugin runs. Says whether they are known.
    pub(crate) async fn wait_for_roots(&self) -> bool {
        let mut expects_roots = self.expects_roots.subscribe();
        tokio::time::timeout(ROOTS_TIMEOUT, expects_roots.wait_for(|expects| !expects)).await.is_ok()
    }

    /// Withdraws the agent's questions, and lets its plugins go. A request that is under way still ends and is recorded.
    pub fn disconnect(&self) {
        self.connection.disconnect();
        self.session.memory.plugins.release();
    }

    /// Runs `work` until it ends or the agent disconnects.
    pub async fn while_connected(&self, work: impl Future<Output = ()>) {
        self.connection.gone.run_until_cancelled(work).await;
    }

    /// Whether a person can be asked, which takes the daemon.
    pub fn can_ask(&self) -> bool {
        self.engine.is_daemon()
    }

    /// How long a call waits for a person before it answers with a pending id.
    pub fn approval_wait(&self) -> Duration {
        self.engine.tuning().wait
    }

    /// Returns a redactor for the secrets that the agent's workspace has met.
    pub fn redactor(&self) -> Redactor {
        self.connection.redactor()
    }

    /// The title that the agent's client is told.
    pub fn server_title(&self) -> String {
        server_title(&self.connection.root)
    }

    /// What the shim has yet to get of this connection's state.
    pub fn snapshot(&self) -> &SnapshotUpdates {
        &self.connection.snapshot
    }

    /// Returns a part of the snapshot that an earlier host has kept.
    pub fn kept<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        snapshot_part(&self.options().snapshot, name)
    }

    /// Whether a rule hides the tool with this id.
    pub fn is_hidden(&self, id: &str) -> bool {
        is_hidden(&self.connection.hidden_tools(), id)
    }

    /// Loads the workspace as it is now, for what only looks at its files, whatever the policy is.
    pub(crate) fn workspace_now(&self) -> Workspace {
        Workspace { hidden: self.connection.hidden_tools(), ..Workspace::load(self.session.root.clone()) }
    }
}

/// Reads the captures, cookies and plugins that the agent had with an earlier host.
fn resumed_memory(snapshot: &Snapshot) -> Result<ActorMemory> {
    let captured: Vec<Captured> = snapshot_part(snapshot, CAPTURES_PART)?.unwrap_or_default();
    let mut captures = Captures::default();
    captures.keep(&captured);
    let cookies: CookieJar = snapshot_part(snapshot, COOKIES_PART)?.unwrap_or_default();
    let plugins = Arc::new(KeptPlugins::after_handover(snapshot_part(snapshot, PLUGINS_PART)?.unwrap_or_default()));
    Ok(ActorMemory {
        captures: Mutex::new(captures),
        cookies: Arc::new(Mutex::new(cookies)),
        plugins,
        ..ActorMemory::default()
    })
}
