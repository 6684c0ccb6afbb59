//! Calls that come from an agent's shell.
//!
//! `treatments` says of each method what becomes of it under a mark. One that acts as the agent runs as a
//! [`RunningCommand`], in a session whose actor is that agent.

mod treatment;
mod treatments;

use std::sync::Arc;

use echolot_common::blocking;
use echolot_ops::shell::{begin_reading, ensure_admitted, is_guarded};
use echolot_proto::Result;
use echolot_proto::policy::Action;
use echolot_proto::shell::PendingCommand;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::sync::mpsc;

pub(crate) use treatment::{Treatment, UnderMark};

use crate::handler::ControlSession;
use crate::pending::RunningCommand;
use treatment::AgentsPart;

/// Runs a call's handler in a session, and sends its events to a channel.
pub(crate) type CallHandler =
    Box<dyn FnOnce(Arc<ControlSession>, mpsc::Sender<String>) -> BoxFuture<'static, Result<Value>> + Send>;

/// Answers a call of `method` as its treatment says. That of a caller without a mark is [`Treatment::Unchanged`].
pub(crate) async fn answer(
    session: &Arc<ControlSession>,
    method: &str,
    treatment: Treatment,
    handler: CallHandler,
    outgoing: mpsc::Sender<String>,
) -> Result<Value> {
    let (command, workspace, part) = match treatment {
        Treatment::Unchanged => return handler(session.clone(), outgoing).await,
        Treatment::Refused(refusal) => return Err(refusal),
        Treatment::IfGuarded { command, workspace, part } => (command, workspace, part),
    };
    let ControlSession { host, context, .. } = &**session;
    if !blocking(|| is_guarded(context, &workspace))? {
        return handler(session.clone(), outgoing).await;
    }
    if let Some(config) = &host.config {
        config.ensure_agents_enabled()?;
    }
    let agent = blocking(|| host.shell_agents.join(context, &workspace, host.shell_policy()?))?;

    let declared = if matches!(part, AgentsPart::Acts) { Action::ALL } else { &[Action::Read] };
    // The call may outlast its caller, so it does not end with the connection.
    let context = agent.command(context.caller.clone(), declared, host.stop.child_token());
    let agents_session = Arc::new(ControlSession {
        host: host.clone(),
        context: context.clone(),
        program: None,
        command_line: Vec::new(),
    });
    let origin = PendingCommand {
        method: method.to_owned(),
        command_line: session.command_line.clone(),
        directory: context.caller.directory.clone(),
    };
    let work = |events| act_as_agent(agents_session, command, part, handler, events);
    let running = RunningCommand::start(&host.connections, agent, context, origin, work);
    host.pending_commands.follow(running, session.context.cancellation(), &outgoing).await
}

/// Runs the handler in the agent's session, and has the call logged under the command's name.
async fn act_as_agent(
    session: Arc<ControlSession>,
    command: &'static str,
    part: AgentsPart,
    handler: CallHandler,
    events: mpsc::Sender<String>,
) -> Result<Value> {
    let context = &session.context;
    let work = async {
        ensure_admitted(context)?;
        match part {
            AgentsPart::Reads(what) => begin_reading(context, what).await?,
            AgentsPart::Acts => {}
            AgentsPart::IsRefused(refusal) => return Err(refusal),
        }
        handler(session.clone(), events).await
    };
    context.recorded(&format!("echolot {command}"), work).await
}
