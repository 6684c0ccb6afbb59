//! The handlers for flows and their runs.

use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::flow::{
    AnswerFlow, CheckedFlow, FlowEvent, FlowSummary, Journal, ListFlows, ListRuns, RunFlow, RunReport, RunSummary,
    ShowRun, ValidateFlow,
};

use super::relay::relay;
use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListFlows {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<FlowSummary>> {
        blocking(|| session.person.list_flows(&self))
    }
}

impl Handle for ValidateFlow {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<CheckedFlow> {
        blocking(|| session.person.validate_flow(&self))
    }
}

impl Handle for RunFlow {
    async fn handle(self, session: &ControlSession, events: EventSender<FlowEvent>) -> Result<RunReport> {
        relay(events, |events| session.person.run_flow(self, events)).await
    }
}

impl Handle for AnswerFlow {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        session.person.engine.answer_flow(&self.id, self.answer)
    }
}

impl Handle for ListRuns {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<RunSummary>> {
        blocking(|| session.person.list_runs(&self))
    }
}

impl Handle for ShowRun {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Journal> {
        blocking(|| session.person.show_run(&self))
    }
}
