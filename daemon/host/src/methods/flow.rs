use echolot_engine::blocking;
use echolot_proto::Result;
use echolot_proto::flow::{
    AnswerFlow, CheckedFlow, FlowEvent, FlowSummary, Journal, ListFlows, ListRuns, RunFlow, RunReport, RunSummary,
    ShowRun, ValidateFlow,
};

use super::inspect::relay;
use crate::dispatch::{Events, Handle, Session};

impl Handle for ListFlows {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<FlowSummary>> {
        blocking(|| session.person.list_flows(&self))
    }
}

impl Handle for ValidateFlow {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<CheckedFlow> {
        blocking(|| session.person.validate_flow(&self))
    }
}

impl Handle for RunFlow {
    async fn handle(self, session: &Session, events: Events<FlowEvent>) -> Result<RunReport> {
        relay(events, |events| session.person.run_flow(self, events)).await
    }
}

impl Handle for AnswerFlow {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<()> {
        session.person.engine.answer_flow(&self.id, self.answer)
    }
}

impl Handle for ListRuns {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Vec<RunSummary>> {
        blocking(|| session.person.list_runs(&self))
    }
}

impl Handle for ShowRun {
    async fn handle(self, session: &Session, _: Events<()>) -> Result<Journal> {
        blocking(|| session.person.show_run(&self))
    }
}
