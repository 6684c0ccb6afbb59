//! The handlers for flows and their runs.

use echolot_common::blocking;
use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::flow::{
    AnswerFlow, CheckedFlow, FlowEvent, FlowSummary, Journal, ListFlows, ListRuns, RunFlow, RunReport, RunSummary,
    ShowRun, ValidateFlow,
};

use super::relay::relay;
use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for ListFlows {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<FlowSummary>> {
        blocking(|| ops::flows::list_flows(&session.context, &self))
    }
}

impl Handle for ValidateFlow {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<CheckedFlow> {
        blocking(|| ops::flows::validate_command(&session.context, &self))
    }
}

impl Handle for RunFlow {
    async fn handle(self, session: &ControlSession, events: EventSender<FlowEvent>) -> Result<RunReport> {
        relay(events, |events| ops::flows::run_command(&session.context, self, events)).await
    }
}

impl Handle for AnswerFlow {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<()> {
        ops::flows::answer_command(&session.context, &self.id, self.answer)
    }
}

impl Handle for ListRuns {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<RunSummary>> {
        blocking(|| ops::flows::list_runs(&session.context, &self))
    }
}

impl Handle for ShowRun {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Journal> {
        blocking(|| ops::flows::show_run(&session.context, &self))
    }
}
