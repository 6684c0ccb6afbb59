//! The effects of one run.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use echolot_flow::{Effects, Keep, Lanes, Outcome};
use echolot_proto::flow::{FlowAnswer, FlowEvent, FlowQuestion};
use echolot_proto::policy::{Action, Policy, Toolset};
use echolot_proto::serve::ServeOptions;
use echolot_proto::text::visible_line;
use echolot_proto::{Error, Result};
use serde_json::{Map, Value};
use tokio::sync::OnceCell;
use tokio::sync::mpsc::UnboundedSender;

use super::check::{Checked, Tool};
use super::seals::{Seals, strip_tags};
use super::variables::Lane;
use crate::agent::refuse_mask;
use crate::authorship::{note_replaceable, refuse_persons_file};
use crate::capabilities::builtin::Transformer;
use crate::gate::{Effect, Sender};
use crate::scope::Scope;
use crate::{Agent, Call, Engine, OpenWorkspace, Person, blocking, desktop, lock};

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
    /// Each send works on a copy, and what it captures comes back here.
    pub scope: Mutex<Scope>,
    pub lanes: Mutex<HashMap<String, Lane>>,
    pub seals: Mutex<Seals>,
    /// The secrets that an earlier run captured, with the block of each. No journal keeps them.
    pub lost: Mutex<BTreeMap<String, String>>,
    pub events: UnboundedSender<FlowEvent>,
    open: Arc<OpenWorkspace>,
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
        let (engine, open, scope) = (actor.engine(), scope.open.clone(), Mutex::new(scope));
        let (lanes, seals, lost, persons_call) = Default::default();
        Self {
            engine,
            actor,
            checked,
            scope,
            lanes,
            seals,
            lost,
            events,
            open,
            transformer: Transformer::new(engine),
            persons_call,
        }
    }

    pub fn scope(&self) -> Scope {
        lock(&self.scope).clone()
    }

    async fn call_own(&self, name: &str, arguments: Map<String, Value>) -> Result<Value> {
        let arguments = Value::from(arguments);
        refuse_mask([arguments.to_string().as_str()].into_iter())?;
        let call = match self.actor {
            Actor::Agent(call) => call,
            Actor::Person { person, .. } => self.persons_call.get_or_try_init(async || self.call_for(person)).await?,
        };
        self.engine.toolbox.invoke(call, name, arguments).await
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
        lanes: Lanes<'_>,
    ) -> Result<Outcome> {
        let draft = self.checked.drafts.get(request).ok_or_else(|| Error::internal("a request was not read ahead"))?;
        self.send_request(draft, &variables, secret_paths, lanes).await
    }

    async fn invoke(
        &self,
        capability: &str,
        arguments: Map<String, Value>,
        secret_paths: &[String],
        lanes: Lanes<'_>,
    ) -> Result<Outcome> {
        let value =
            match self.checked.tools.get(capability).ok_or_else(|| Error::internal("a tool was not found ahead"))? {
                Tool::Request(draft) => return self.send_request(draft, &arguments, secret_paths, lanes).await,
                Tool::Plugin(plugin, tool) => {
                    return self.call_plugin(plugin, tool, &arguments, secret_paths, lanes).await;
                }
                Tool::Builtin(builtin) => self.transformer.run(*builtin, arguments).await?,
                Tool::Own(name) => self.call_own(name, arguments).await?,
            };
        Ok(Outcome { value, ..Outcome::default() })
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

    fn variable(&self, expression: &str, lanes: Lanes) -> Result<Option<Value>> {
        self.read_variable(expression, lanes)
    }

    fn set_variable(&self, name: &str, value: &Value, keep: Keep, secret: bool, lanes: Lanes) -> Result<Value> {
        self.assign(name, value, keep, secret, lanes)
    }

    fn secret(&self, name: &str, given: Option<&str>) -> Result<Option<Value>> {
        given.map_or_else(|| self.stored_secret(name), |text| self.typed_secret(name, text).map(Some))
    }

    fn restore(&self, block: &str, captured: &BTreeMap<String, Option<String>>, lanes: Lanes) {
        self.restore_captures(block, captured, lanes);
    }

    fn end_lane(&self, lane: &str) {
        lock(&self.lanes).remove(lane);
    }

    fn redact(&self, value: &mut Value) -> bool {
        strip_tags(value);
        let before = value.clone();
        self.open.secrets.redactor().json(value);
        *value != before
    }

    fn report(&self, event: FlowEvent) {
        if matches!(event, FlowEvent::Started(_)) {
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
