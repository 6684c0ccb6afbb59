//! The effects of one run.

use std::sync::{Arc, Mutex, OnceLock};

use async_trait::async_trait;
use echolot_flow::{BlockState, Callee, Effects, Keep, Lane, Outcome};
use echolot_proto::flow::{BlockRun, FlowAnswer, FlowEvent, FlowQuestion};
use echolot_proto::policy::{Action, Policy, Toolset};
use echolot_proto::serve::ServeOptions;
use echolot_proto::text::visible_line;
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};
use tokio::sync::OnceCell;
use tokio::sync::mpsc::UnboundedSender;

use super::check::{Checked, Tool};
use super::cookies::CookieHistory;
use super::memory::{RunMemories, RunMemory};
use super::seals::{Seals, strip_tags};
use crate::agent::refuse_mask;
use crate::authorship::{note_replaceable, refuse_persons_file};
use crate::capabilities::builtin::Transformer;
use crate::gate::{Effect, Sender, only_reads};
use crate::scope::Scope;
use crate::{Agent, Call, Engine, OpenWorkspace, Person, blocking, desktop, lock};

/// With these codes, one of Echolot's own tools has turned a call down before it wrote anything.
const TURNED_DOWN: [Code; 5] = [Code::Usage, Code::NotFound, Code::InvalidFile, Code::Refused, Code::Denied];

/// Whose run it is.
#[derive(Clone, Copy)]
pub(super) enum Actor<'a> {
    Person { person: &'a Person, can_answer: bool },
    Agent(&'a Arc<Call>),
}

pub(super) struct Driver<'a> {
    pub engine: &'a Engine,
    pub actor: Actor<'a>,
    pub checked: Checked,
    /// As it was when the run began. Each send works on a copy, to which its block's lane is added.
    pub scope: Mutex<Scope>,
    pub cookies: Mutex<CookieHistory>,
    pub seals: Mutex<Seals>,
    pub memory: Arc<RunMemory>,
    /// For a rerun, that of the earlier run, if this process has it.
    pub earlier_memory: OnceLock<Arc<RunMemory>>,
    pub events: UnboundedSender<FlowEvent>,
    pub open: Arc<OpenWorkspace>,
    transformer: Transformer,
    /// Echolot's own tools work for agents, so a person's run gets one when it first needs it.
    persons_call: OnceCell<Arc<Call>>,
}

impl<'a> Actor<'a> {
    pub fn engine(self) -> &'a Engine {
        match self {
            Self::Person { person, .. } => &person.engine,
            Self::Agent(call) => &call.agent.engine,
        }
    }

    pub fn sender(self) -> Sender<'a> {
        match self {
            Self::Person { person, .. } => Sender::Person(&person.cancel),
            Self::Agent(call) => Sender::Agent(call),
        }
    }
}

impl<'a> Driver<'a> {
    pub fn new(actor: Actor<'a>, scope: Scope, checked: Checked, events: UnboundedSender<FlowEvent>) -> Self {
        let engine = actor.engine();
        let cookies = CookieHistory::new(lock(&scope.cookies).clone());
        Self {
            engine,
            actor,
            checked,
            open: scope.open.clone(),
            scope: Mutex::new(scope),
            cookies: Mutex::new(cookies),
            seals: Mutex::default(),
            memory: Arc::default(),
            earlier_memory: OnceLock::new(),
            events,
            transformer: Transformer::new(engine),
            persons_call: OnceCell::new(),
        }
    }

    pub fn memories(&self) -> &RunMemories {
        match self.actor {
            Actor::Person { .. } => &self.open.persons_runs,
            Actor::Agent(call) => &call.agent.runs,
        }
    }

    /// As far as can be told without sending it. A script may send anything, and only its server knows an MCP tool.
    pub fn can_change_data(&self, callee: Callee) -> bool {
        if let Some(draft) = self.checked.draft_of(callee) {
            return !draft.scripts.is_empty() || !only_reads(&self.scope(), draft);
        }
        let Callee::Capability(id) = callee else { return true };
        match self.checked.tools.get(id) {
            Some(Tool::Builtin(_)) => false,
            Some(Tool::Own(name)) => self.engine.toolbox.actions(name) != [Action::Read],
            _ => true,
        }
    }

    pub fn scope(&self) -> Scope {
        lock(&self.scope).clone()
    }

    async fn call_own(&self, name: &str, arguments: Map<String, Value>, block: &BlockState) -> Result<Outcome> {
        let arguments = Value::from(arguments);
        refuse_mask([arguments.to_string().as_str()].into_iter())?;
        let call = match self.actor {
            Actor::Agent(call) => call,
            Actor::Person { person, .. } => self.persons_call.get_or_try_init(async || self.call_for(person)).await?,
        };
        let loan = Arc::new(self.lend(block));
        let mut part = call.part(&call.declared);
        part.lane = Some(loan.clone());
        let result = self.engine.toolbox.invoke(&Arc::new(part), name, arguments).await;

        // The loan has counted what the tool sent, but not what it wrote.
        let writes = |action: &Action| matches!(action, Action::WorkspaceWrite | Action::Destructive);
        let was_turned_down = result.as_ref().is_err_and(|error| TURNED_DOWN.contains(&error.code));
        block.traces().may_have_changed_data |=
            !was_turned_down && self.engine.toolbox.actions(name).iter().any(writes);
        self.take_back(&loan, block)?;
        Ok(Outcome { value: result?, failure: loan.take_failure(), note: None })
    }

    fn call_for(&self, person: &Person) -> Result<Arc<Call>> {
        let scope = self.scope();
        let (workspace, environment) = (scope.workspace.root.path().to_owned(), scope.slug().map(str::to_owned));
        let options = ServeOptions::new(Some(workspace), environment, Policy::Permissive, Toolset::ALL.to_vec());
        let (agent, _) = Agent::connect(&person.engine, person.caller.clone(), options)?;
        agent.set_client("echolot flow run");
        Ok(Arc::new(agent.call(&[Action::Read], person.cancel.clone())))
    }
}

#[async_trait]
impl Effects for Driver<'_> {
    async fn send(
        &self,
        request: &str,
        variables: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<Outcome> {
        let draft = self.checked.drafts.get(request).ok_or_else(|| Error::internal("a request was not read ahead"))?;
        self.send_request(draft, &variables, secret_paths, block).await
    }

    async fn invoke(
        &self,
        capability: &str,
        arguments: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<Outcome> {
        let value =
            match self.checked.tools.get(capability).ok_or_else(|| Error::internal("a tool was not found ahead"))? {
                Tool::Request(draft) => return self.send_request(draft, &arguments, secret_paths, block).await,
                Tool::Plugin(plugin, tool) => {
                    return self.call_plugin(plugin, tool, &arguments, secret_paths, block).await;
                }
                Tool::Builtin(builtin) => self.transformer.run(*builtin, arguments).await?,
                Tool::Own(name) => return self.call_own(name, arguments, block).await,
            };
        Ok(Outcome { value, ..Outcome::default() })
    }

    fn is_request(&self, capability: &str) -> bool {
        matches!(self.checked.tools.get(capability), Some(Tool::Request(_)))
    }

    async fn ask(&self, question: FlowQuestion) -> Result<Option<FlowAnswer>> {
        self.put(question).await
    }

    async fn write(&self, announced: &str, path: &str, text: String) -> Result<String> {
        let scope = self.scope();
        let (change, file) = blocking(|| scope.workspace.save_output(path, &text))?;
        let permit = match self.actor {
            Actor::Person { person, .. } => person.permit(),
            Actor::Agent(call) => {
                refuse_persons_file(self.engine, &scope, &file)?;
                call.pass(Effect::write(announced, &change)).await?
            }
        };
        permit.write(&change)?;
        note_replaceable(self.engine, &scope, &file, &text).map(|()| file)
    }

    async fn notify(&self, title: &str, message: &str) {
        let title = if title.is_empty() { "Echolot" } else { title };
        let title = match self.actor {
            Actor::Person { .. } => title.to_owned(),
            Actor::Agent(call) => format!("From {}: {title}", call.agent.client()),
        };
        desktop::show(&self.scope().caller, &visible_line(&title), message).await;
    }

    fn variable(&self, expression: &str, block: &BlockState) -> Result<Option<Value>> {
        self.read_variable(expression, &block.lane())
    }

    fn set_variable(&self, name: &str, value: &Value, keep: Keep, secret: bool, block: &BlockState) -> Result<Value> {
        self.assign(name, value, keep, secret, block)
    }

    fn secret(&self, name: &str, given: Option<&str>) -> Result<Option<Value>> {
        given.map_or_else(|| self.stored_secret(name), |text| self.typed_secret(name, text).map(Some))
    }

    fn restore(&self, earlier: &BlockRun, block: &BlockState) -> Result<()> {
        self.restore_gains(earlier, block)
    }

    fn withhold_missed_captures(&self, callee: Callee, block: &BlockState) {
        if let Some(draft) = self.checked.draft_of(callee) {
            self.withhold_missed(draft, block);
        }
    }

    fn conclude(&self, lane: &Lane) {
        self.settle_disputes(lane);
    }

    fn redact(&self, value: &mut Value) -> bool {
        strip_tags(value);
        let before = value.clone();
        self.open.secrets.redactor().json(value);
        *value != before
    }

    fn report(&self, event: FlowEvent) {
        if let FlowEvent::Started(run) = &event {
            self.memories().add(&run.id, self.memory.clone());
            self.engine.note_change();
        }
        let _ = self.events.send(event);
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        self.persons_call.get().into_iter().for_each(|call| call.agent.disconnect());
    }
}
