//! What a name or an id calls. No code exists for any one request, flow or plugin.

use std::sync::Arc;
use std::time::Duration;

use echolot_ops as ops;
use echolot_ops::Agent;
use echolot_ops::Context;
use echolot_ops::Toolbox;
use echolot_ops::catalogue::Capability;
use echolot_ops::catalogue::CapabilitySource;
use echolot_ops::flows::FlowOrder;
use echolot_ops::flows::FlowReference;
use echolot_proto::policy::Action;
use echolot_proto::{Code, Error, Result};
use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::calls::ToolContext;
use crate::exit::{Exit, Reply};
use crate::registry::{self, Tool};
use crate::{flows, plugins, requests};

/// For a plugin that is named before its tools have been listed.
const LISTING_PATIENCE: Duration = Duration::from_secs(20);

pub(crate) enum Callee {
    Own(&'static Tool),
    Generated { name: String, source: CapabilitySource },
}

/// Echolot's own tools, for the engine.
pub struct Tools;

impl Callee {
    pub async fn find(agent: &Arc<Agent>, wanted: &str) -> Result<Self> {
        let toolsets = &agent.options().toolsets;
        if let Some(tool) = registry::find(wanted).filter(|tool| tool.source().is_offered_with(toolsets)) {
            return Ok(Self::Own(tool));
        }
        if let Some(capability) = ops::capabilities::catalogue(agent).get(wanted, toolsets) {
            return Ok(Self::of(capability));
        }
        ops::plugins::wait_for_plugins(agent, Some(wanted), LISTING_PATIENCE).await;
        ops::capabilities::read_catalogue(agent).find(wanted, toolsets).map(Self::of).map_err(|error| {
            let is_meant =
                |name: &str| wanted.replace(['.', '-'], "_").starts_with(&format!("{}_", name.replace('-', "_")));
            let troubled = ops::plugins::plugin_statuses(agent)
                .into_iter()
                .find(|it| is_meant(&it.name) && !it.problems.is_empty());
            troubled
                .map_or(error.clone(), |it| error.hint(format!("The plugin `{}`: {}", it.name, it.problems.join(" "))))
        })
    }

    fn of(Capability { name, source, .. }: &Capability) -> Self {
        let own = registry::find(name).filter(|_| matches!(source, CapabilitySource::Own(_)));
        own.map_or_else(|| Self::Generated { name: name.clone(), source: source.clone() }, Self::Own)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Own(tool) => tool.name,
            Self::Generated { name, .. } => name,
        }
    }

    pub fn actions(&self) -> &'static [Action] {
        match self {
            Self::Own(tool) => tool.actions,
            Self::Generated { source: CapabilitySource::Flow(_), .. } => registry::OF_FLOWS,
            Self::Generated { source: CapabilitySource::Request(_) | CapabilitySource::Plugin { .. }, .. } => {
                &[Action::UnsafeSend]
            }
            Self::Generated { .. } => &[Action::Read],
        }
    }

    pub fn run<'a>(&'a self, context: &'a ToolContext, given: Value) -> BoxFuture<'a, Result<Reply>> {
        match self {
            Self::Own(tool) => (tool.run)(context.clone(), given),
            Self::Generated { source, .. } => Box::pin(run_generated(context, source, given)),
        }
    }
}

async fn run_generated(context: &ToolContext, source: &CapabilitySource, given: Value) -> Result<Reply> {
    let Value::Object(arguments) = given else { return Err(Error::usage("Wrong arguments: they must be an object.")) };
    match source {
        CapabilitySource::Builtin(builtin) => {
            Ok(ops::capabilities::transform(&context.call, *builtin, arguments).await?.into())
        }
        CapabilitySource::Request(path) => {
            let (exchange, body) = Box::pin(ops::capabilities::send_offered(&context.call, path, arguments)).await?;
            requests::send_request::result(exchange, &body).map(Reply::from)
        }
        CapabilitySource::Flow(slug) => {
            flows::run(
                context,
                FlowOrder::Anew { flow: FlowReference::Named(slug.clone()), inputs: arguments, is_trial: false },
                true,
            )
            .await
        }
        CapabilitySource::Plugin { server, tool } => Box::pin(plugins::call(context, server, tool, &arguments)).await,
        CapabilitySource::Own(_) => Err(Error::internal("a tool is missing from its registry")),
    }
}

impl Toolbox for Tools {
    fn capabilities(&self) -> Vec<Capability> {
        registry::all().map(Tool::capability).collect()
    }

    fn serves_flows(&self, name: &str) -> bool {
        registry::find(name).is_some_and(Tool::serves_flows)
    }

    fn actions(&self, name: &str) -> &'static [Action] {
        registry::find(name).map_or(&[], |tool| tool.actions)
    }

    fn invoke<'a>(&self, call: &'a Context, name: &str, arguments: Value) -> BoxFuture<'a, Result<Value>> {
        let callee = registry::find(name).map(Callee::Own);
        Box::pin(async move {
            let callee = callee.ok_or_else(|| Error::internal("a tool is missing from its registry"))?;
            let (context, _) = ToolContext::new(call.part(callee.actions()), None, Arc::default());
            let reply = context.perform(&callee, arguments).await?;
            match Exit::new(call.redactor()).reply(Ok(reply)) {
                Reply { value, is_error: false, .. } => Ok(value),
                Reply { value, .. } => Err(Error::new(Code::Server, format!("{} failed: {}", callee.name(), value))),
            }
        })
    }
}
