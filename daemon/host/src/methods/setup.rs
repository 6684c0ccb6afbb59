//! The handlers for setting up clients.

use echolot_common::blocking;
use echolot_ops as ops;
use echolot_proto::Result;
use echolot_proto::setup::{ApplySetup, PlanSetup, SetUp, SetupPlan, Snippet, SurveySecrets, UnsettledSecret};

use crate::handler::{ControlSession, EventSender, Handle};

impl Handle for SetUp {
    async fn handle(mut self, session: &ControlSession, _: EventSender<()>) -> Result<Snippet> {
        self.server.program = self.server.program.or(session.program.clone());
        ops::setup::set_up(&session.context, self)
    }
}

impl Handle for PlanSetup {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<SetupPlan> {
        blocking(|| ops::setup::plan_setup(&session.context, &self))
    }
}

impl Handle for ApplySetup {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<SetupPlan> {
        blocking(|| ops::setup::apply_setup(&session.context, &self))
    }
}

impl Handle for SurveySecrets {
    async fn handle(self, session: &ControlSession, _: EventSender<()>) -> Result<Vec<UnsettledSecret>> {
        blocking(|| ops::setup::survey_secrets(&session.context, &self.workspace))
    }
}
