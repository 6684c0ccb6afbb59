//! The commands in an agent's shell, which act as that agent in a guarded workspace.
//!
//! The host finds a command's workspace with a function of [`workspaces`], and asks whether it [`is_guarded`]. If so,
//! [`ShellAgents`] has the agent of the client's run, which makes the command's context. The command then goes through
//! the same function as a person's, where its actor passes the gate.

mod agents;
pub mod workspaces;

use echolot_common::blocking;
use echolot_proto::Result;
use echolot_proto::approvals::Question;
use echolot_workspace::{Root, Workspace};

pub use agents::ShellAgents;

use crate::context::Context;

/// Whether Echolot holds something of the workspace that a shell lacks, so that a marked command acts as the agent.
pub fn is_guarded(context: &Context, workspace: &Workspace) -> Result<bool> {
    if workspace.root == Root::nowhere() {
        return Ok(false);
    }
    // The id, by which secrets are stored, stands in the manifest. Breaking that must not lift the guard.
    if workspace.manifest.usable().is_err() {
        return Ok(true);
    }
    let scope =
        context.engine.scope(Workspace::load(workspace.root.clone()), &context.caller, context.actor.kind(), None);
    echolot_policy::is_guarded(context.engine.trust(), &scope)
}

/// Fails if the workspace keeps the agent of this command out.
pub fn ensure_admitted(context: &Context) -> Result<()> {
    context.session_scope()?;
    agents::ensure_no_block_beside(context)
}

/// Passes the gate to read `what`, and makes the stored secrets known, which may stand in what is read.
pub async fn begin_reading(context: &Context, what: &str) -> Result<()> {
    let scope = context.read(what).await?;
    blocking(|| {
        scope.open_keyring();
        scope.redactor(&[])?;
        Ok(())
    })
}

/// Returns a question as its caller may see it. A person is shown values that are masked for agents, so an agent's
/// shell gets only the outline.
pub fn question_for_caller(context: &Context, question: Question) -> Question {
    if context.caller.agent_mark().is_none() {
        return question;
    }
    let redactor = context.engine.open(&Root::remembered(question.workspace.clone())).facts.redactor();
    Question {
        summary: redactor.text(&question.summary),
        reasons: question.reasons.iter().map(|reason| redactor.text(reason)).collect(),
        detail: "The whole question is shown only in a person's own terminal.".to_owned(),
        is_folded: false,
        effects: Vec::new(),
        session_covers: Vec::new(),
        always_covers: Vec::new(),
        ..question
    }
}
