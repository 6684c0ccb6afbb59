//! What the `flow` crate asks of the outside world during a run, and which module does each of those things.

use std::sync::Arc;

use async_trait::async_trait;
use echolot_common::blocking;
use echolot_flow::{BlockCallee, BlockState, Effects, Lane, SendOutcome, VariableLifetime};
use echolot_pipeline::permitted;
use echolot_policy::{Effect, note_replaceable, refuse_persons_file};
use echolot_proto::flow::{BlockRun, FlowAnswer, FlowEvent, FlowQuestion};
use echolot_proto::policy::Action;
use echolot_proto::text::visible_line;
use echolot_proto::{Code, Error, Result};
use echolot_redact::{MASK, replace_masks};
use echolot_workspace::edit::{DataFileChange, save_output};
use serde_json::{Map, Value};

use super::dependencies::FlowTool;
use super::driver::FlowDriver;
use super::files::id_of_file;
use super::lanes::{lend, restore_gains, settle_disputes, take_back, withhold_missed};
use super::placeholders::strip_ids;
use super::questions::put_question;
use super::send::{call_plugin_block, send_block};
use super::variables::{read_variable, set_variable, stored_secret, typed_secret};
use crate::context::Context;
use crate::desktop;
use crate::refusals::{refuse_dead_mask, refuse_mask};

/// With these codes, one of Echolot's own tools has turned a call down before it wrote anything.
const TURNED_DOWN: [Code; 5] = [Code::Usage, Code::NotFound, Code::InvalidFile, Code::Refused, Code::Denied];

#[async_trait]
impl Effects for FlowDriver<'_> {
    async fn send(
        &self,
        request: &str,
        variables: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<SendOutcome> {
        let draft = self.checked.drafts.get(request).ok_or_else(|| Error::internal("a request was not read ahead"))?;
        send_block(self, draft, &variables, secret_paths, block).await
    }

    async fn invoke(
        &self,
        capability: &str,
        arguments: Map<String, Value>,
        secret_paths: &[String],
        block: &BlockState,
    ) -> Result<SendOutcome> {
        let tool = self.checked.tools.get(capability).ok_or_else(|| Error::internal("a tool was not found ahead"))?;
        match tool {
            FlowTool::Request(draft) => send_block(self, draft, &arguments, secret_paths, block).await,
            FlowTool::Plugin(plugin, name) => {
                call_plugin_block(self, plugin, name, &arguments, secret_paths, block).await
            }
            FlowTool::Builtin(builtin) => {
                self.context.permit_tool(builtin.id(), &arguments.clone().into()).await?;
                let value = self.builtins.run(*builtin, arguments).await?;
                Ok(SendOutcome { value, ..SendOutcome::default() })
            }
            FlowTool::Own(name) => call_own_tool(self, name, arguments, block).await,
        }
    }

    async fn enter_flow(&self, file: &str, inputs: &Map<String, Value>) -> Result<()> {
        match id_of_file(file) {
            Some(id) => self.context.permit_tool(&id, &inputs.clone().into()).await,
            None => Ok(()),
        }
    }

    fn is_request(&self, capability: &str) -> bool {
        matches!(self.checked.tools.get(capability), Some(FlowTool::Request(_)))
    }

    async fn ask(&self, question: FlowQuestion) -> Result<Option<FlowAnswer>> {
        put_question(self, question).await
    }

    async fn write(&self, announced: &str, path: &str, text: String) -> Result<String> {
        let text = replace_masks(&text, MASK);
        let scope = self.scope();
        let DataFileChange { change, file } = blocking(|| save_output(&scope.workspace, path, &text))?;
        let trust = self.context.engine.trust();
        if !self.context.actor.is_person() {
            refuse_persons_file(trust, &scope, &file)?;
        }
        let permit = self.context.permit(Effect::write(announced, &change)).await?;
        permitted::write(permit, &change)?;
        note_replaceable(trust, &scope, &file, &text)?;
        Ok(file)
    }

    async fn notify(&self, title: &str, message: &str) {
        let title = if title.is_empty() { "Echolot" } else { title };
        let title = match self.context.actor.agent() {
            None => title.to_owned(),
            Some(agent) => format!("From {}: {title}", agent.client()),
        };
        desktop::show(&self.scope().caller, &visible_line(&title), message).await;
    }

    fn variable(&self, expression: &str, block: &BlockState) -> Result<Option<Value>> {
        read_variable(self, expression, &block.lane())
    }

    fn set_variable(
        &self,
        name: &str,
        value: &Value,
        lifetime: VariableLifetime,
        secret: bool,
        block: &BlockState,
    ) -> Result<Value> {
        set_variable(self, name, value, lifetime, secret, block)
    }

    fn secret(&self, name: &str, given: Option<&str>) -> Result<Option<Value>> {
        match given {
            Some(text) => typed_secret(self, name, text).map(Some),
            None => stored_secret(self, name),
        }
    }

    fn restore(&self, earlier: &BlockRun, block: &BlockState) -> Result<()> {
        restore_gains(self, earlier, block)
    }

    fn withhold_missed_captures(&self, callee: BlockCallee, block: &BlockState) {
        if let Some(draft) = self.checked.draft_of(callee) {
            withhold_missed(self, draft, block);
        }
    }

    fn conclude(&self, lane: &Lane) {
        settle_disputes(self, lane);
    }

    fn redact(&self, value: &mut Value) -> bool {
        strip_ids(value, (!self.context.actor.is_person()).then_some(&self.placeholders));
        let before = value.clone();
        self.open.facts.redactor().json(value);
        *value != before
    }

    fn report(&self, event: FlowEvent) {
        if let FlowEvent::Started(run) = &event {
            self.actors_memory.runs.add(&run.id, self.memory.clone());
            self.context.engine.note_change();
        }
        self.tell(event);
    }
}

/// Calls one of Echolot's own tools, with the block's captures and cookies in place of the actor's.
async fn call_own_tool(
    driver: &FlowDriver<'_>,
    name: &str,
    arguments: Map<String, Value>,
    block: &BlockState,
) -> Result<SendOutcome> {
    let arguments = Value::from(arguments);
    let refuse = if driver.context.actor.is_person() { refuse_mask } else { refuse_dead_mask };
    refuse([arguments.to_string().as_str()])?;
    let loan = Arc::new(lend(driver, block));
    let context = Context { session: Some(driver.session.clone()), lane: Some(loan.clone()), ..driver.context.clone() };
    let result = context.toolbox.invoke(&context, name, arguments).await;

    // The loan has counted what the tool sent, but not what it wrote.
    let writes = |action: &Action| matches!(action, Action::WorkspaceWrite | Action::Destructive);
    let was_turned_down = result.as_ref().is_err_and(|error| TURNED_DOWN.contains(&error.code));
    if !was_turned_down && context.toolbox.actions(name).iter().any(writes) {
        block.traces().may_have_changed_data = true;
    }
    take_back(driver, &loan, block)?;
    Ok(SendOutcome { value: result?, failure: loan.take_failure(), note: None })
}
