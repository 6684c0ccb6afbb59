//! What an agent's tools do with flows. Each block of a run passes the gate by itself.

use std::sync::Arc;

use echolot_proto::flow::{CheckedFlow, FlowAnswer, FlowEvent, FlowSummary, Journal, RunReport};
use echolot_proto::{Code, Error, Result};
use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedSender;

use super::check::Checked;
use super::driver::{Actor, Driver};
use super::files::{self, Wanted};
use super::start::{Beginning, flow_of};
use crate::agent::refuse_mask;
use crate::{Call, blocking};

pub enum FlowOrder {
    /// A trial always asks a person first.
    Anew { flow: Wanted, inputs: Map<String, Value>, is_trial: bool },
    /// Without `from`, it goes on where `run` stopped.
    Again { run: String, from: Vec<String> },
}

impl Call {
    pub async fn flows(&self) -> Result<Vec<FlowSummary>> {
        let scope = self.read("the list of flows").await?;
        Ok(blocking(|| files::list(&scope.workspace)))
    }

    pub async fn validate_flow(&self, wanted: &Wanted) -> Result<CheckedFlow> {
        let (scope, agent) = (self.read("a flow").await?, &self.agent);
        blocking(|| {
            Ok(Checked::of(wanted.read(&scope.workspace)?, &agent.engine, &scope, &agent.options.toolsets).report())
        })
    }

    pub async fn journal(&self, run: &str) -> Result<Journal> {
        self.read("a run's journal").await?;
        blocking(|| self.agent.engine.runs(&self.agent.root).read(run))
    }

    pub async fn run_flow(self: &Arc<Self>, order: FlowOrder, events: UnboundedSender<FlowEvent>) -> Result<RunReport> {
        let (scope, agent) = (self.sending_scope(None, &[])?, &self.agent);
        let (flow, beginning) = match order {
            FlowOrder::Anew { flow, inputs, is_trial } => {
                refuse_masked(&inputs)?;
                (blocking(|| flow.read(&scope.workspace))?, Beginning::Anew { inputs, is_trial })
            }
            FlowOrder::Again { run, from } => {
                let journal = Box::new(self.journal(&run).await?);
                if journal.summary.environment.as_deref() != scope.slug() {
                    return Err(Error::new(
                        Code::Refused,
                        "Refused: that run was in another environment than this connection is.",
                    )
                    .hint("Start a new run."));
                }
                let flow =
                    blocking(|| flow_of(&journal, |file| Wanted::Named(file.to_owned()).read(&scope.workspace)))?;
                (flow, Beginning::Again { journal, from })
            }
        };
        let checked = blocking(|| Checked::of(flow, &agent.engine, &scope, &agent.options.toolsets).usable())?;
        Driver::new(Actor::Agent(self), scope, checked, events).run(beginning).await
    }

    /// A question that the run has withdrawn meanwhile needs no answer.
    pub fn answer_flow(&self, question: &str, answer: FlowAnswer) -> Result<()> {
        if let FlowAnswer::Yes(fields) = &answer {
            refuse_masked(fields)?;
        }
        let _ = self.agent.engine.answer_flow(question, answer);
        Ok(())
    }
}

fn refuse_masked(values: &Map<String, Value>) -> Result<()> {
    values.values().try_for_each(|value| refuse_mask([value.to_string().as_str()].into_iter()))
}
