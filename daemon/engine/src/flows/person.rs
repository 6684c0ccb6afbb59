//! The `flow` commands.

use echolot_proto::Result;
use echolot_proto::flow::{
    CheckedFlow, FlowEvent, FlowSummary, Journal, ListFlows, ListRuns, RunFlow, RunReport, RunSummary, ShowRun, Start,
    ValidateFlow,
};
use echolot_proto::policy::Toolset;
use echolot_proto::workspace::Location;
use echolot_workspace::{FlowFile, MANIFEST, Root, Workspace};
use tokio::sync::mpsc::UnboundedSender;

use super::check::Checked;
use super::driver::{Actor, Driver};
use super::files::{self, read_for_person};
use super::start::{Beginning, flow_of};
use crate::{Person, blocking};

impl Person {
    pub fn list_flows(&self, order: &ListFlows) -> Result<Vec<FlowSummary>> {
        Ok(files::list(&self.load(&order.workspace)?))
    }

    pub fn validate_flow(&self, order: &ValidateFlow) -> Result<CheckedFlow> {
        let scope = self.scope(self.workspace_of_flow(&order.workspace, &order.flow)?, None, &[])?;
        scope.redactor(&[])?;
        Ok(Checked::of(read_for_person(&scope, &order.flow)?, &self.engine, &scope, Toolset::ALL).report())
    }

    pub async fn run_flow(&self, order: RunFlow, events: UnboundedSender<FlowEvent>) -> Result<RunReport> {
        let (mut scope, flow, beginning) = blocking(|| match order.start {
            Start::Anew { flow, inputs } => {
                let scope =
                    self.scope(self.workspace_of_flow(&order.workspace, &flow)?, order.environment.as_deref(), &[])?;
                let inputs = inputs.into_iter().map(|input| (input.name, input.value.into())).collect();
                read_for_person(&scope, &flow).map(|flow| (scope, flow, Beginning::Anew { inputs, is_trial: false }))
            }
            Start::Again { run, from } => {
                let workspace = self.load(&order.workspace)?;
                let (root, journal) = (workspace.root.clone(), Box::new(self.engine.runs(&workspace.root).read(&run)?));
                let environment = order.environment.or(journal.summary.environment.clone());
                let scope = self.scope(workspace, environment.as_deref(), &[])?;
                let flow =
                    flow_of(&journal, |file| read_for_person(&scope, &root.path().join(file).to_string_lossy()))?;
                Ok((scope, flow, Beginning::Again { journal, from }))
            }
        })?;
        scope.reviews.waive(&self.engine, order.trust)?;
        let checked = blocking(|| Checked::of(flow, &self.engine, &scope, Toolset::ALL).usable())?;
        Driver::new(Actor::Person { person: self, can_answer: order.can_answer }, scope, checked, events)
            .run(beginning)
            .await
    }

    pub fn list_runs(&self, order: &ListRuns) -> Result<Vec<RunSummary>> {
        let workspace = self.load(&order.workspace)?;
        let mut runs = self.engine.runs(&workspace.root).list();
        // A flow that is gone still has its runs.
        if let Some(name) = &order.flow {
            let slug =
                if runs.iter().any(|run| run.flow == *name) { name.clone() } else { workspace.flow_file(name)?.slug };
            runs.retain(|run| run.flow == slug);
        }
        Ok(runs)
    }

    pub fn show_run(&self, order: &ShowRun) -> Result<Journal> {
        self.engine.runs(&self.load(&order.workspace)?.root).read(&order.run)
    }

    /// A file, as the shell completes it, says itself which workspace it is in.
    fn workspace_of_flow(&self, location: &Location, flow: &str) -> Result<Workspace> {
        let file = self.caller.resolve(flow);
        let folder = file.ancestors().find(|folder| folder.join(MANIFEST).is_file());
        match folder.filter(|_| location.is_none() && FlowFile::named(flow).is_some() && file.is_file()) {
            Some(folder) => self.engine.load(Root::at(folder)?),
            None => self.load(location),
        }
    }
}
