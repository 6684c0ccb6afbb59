//! What a name or an id calls. No code exists for any one request, flow or plugin.

use std::sync::Arc;
use std::time::Duration;

use echolot_engine::capabilities::{Capability, Source, Toolbox};
use echolot_engine::flows::{FlowOrder, Wanted};
use echolot_engine::{Agent, Call};
use echolot_proto::policy::Action;
use echolot_proto::{Code, Error, Result};
use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::calls::{Calls, Context};
use crate::exit::{Exit, Reply};
use crate::registry::{self, Tool};
use crate::{flows, plugins, requests};

/// For a plugin that is named before its tools have been listed.
const LISTING_PATIENCE: Duration = Duration::from_secs(20);

pub(crate) enum Callee {
    Own(&'static Tool),
    Generated { name: String, source: Source },
}

/// Echolot's own tools, for the engine.
pub struct Tools;

impl Callee {
    pub async fn find(agent: &Arc<Agent>, wanted: &str) -> Result<Self> {
        let toolsets = &agent.options.toolsets;
        if let Some(tool) = registry::find(wanted).filter(|tool| tool.source().is_offered_with(toolsets)) {
            return Ok(Self::Own(tool));
        }
        if let Some(capability) = agent.catalogue().get(wanted, toolsets) {
            return Ok(Self::of(capability));
        }
        agent.wait_for_plugins(Some(wanted), LISTING_PATIENCE).await;
        agent.read_catalogue().find(wanted, toolsets).map(Self::of).map_err(|error| {
            let is_meant =
                |name: &str| wanted.replace(['.', '-'], "_").starts_with(&format!("{}_", name.replace('-', "_")));
            let troubled = agent.plugins().into_iter().find(|it| is_meant(&it.name) && !it.problems.is_empty());
            troubled
                .map_or(error.clone(), |it| error.hint(format!("The plugin `{}`: {}", it.name, it.problems.join(" "))))
        })
    }

    fn of(Capability { name, source, .. }: &Capability) -> Self {
        let own = registry::find(name).filter(|_| matches!(source, Source::Own(_)));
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
            Self::Generated { source: Source::Flow(_), .. } => registry::OF_FLOWS,
            Self::Generated { source: Source::Request(_) | Source::Plugin { .. }, .. } => &[Action::UnsafeSend],
            Self::Generated { .. } => &[Action::Read],
        }
    }

    pub fn run<'a>(&'a self, context: &'a Context, given: Value) -> BoxFuture<'a, Result<Reply>> {
        match self {
            Self::Own(tool) => (tool.run)(context.clone(), given),
            Self::Generated { source, .. } => Box::pin(run_generated(context, source, given)),
        }
    }
}

async fn run_generated(context: &Context, source: &Source, given: Value) -> Result<Reply> {
    let Value::Object(arguments) = given else { return Err(Error::usage("Wrong arguments: they must be an object.")) };
    match source {
        Source::Builtin(builtin) => Ok(context.call.transform(*builtin, arguments).await?.into()),
        Source::Request(path) => {
            let (exchange, body) = Box::pin(context.call.send_offered(path, arguments)).await?;
            requests::send_request::result(exchange, &body).map(Reply::from)
        }
        Source::Flow(slug) => {
            flows::run(
                context,
                FlowOrder::Anew { flow: Wanted::Named(slug.clone()), inputs: arguments, is_trial: false },
                true,
            )
            .await
        }
        Source::Plugin { server, tool } => Box::pin(plugins::call(context, server, tool, &arguments)).await,
        Source::Own(_) => Err(Error::internal("a tool is missing from its registry")),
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

    fn invoke<'a>(&self, call: &'a Arc<Call>, name: &str, arguments: Value) -> BoxFuture<'a, Result<Value>> {
        let callee = registry::find(name).map(Callee::Own);
        Box::pin(async move {
            let callee = callee.ok_or_else(|| Error::internal("a tool is missing from its registry"))?;
            let (context, _) = Context::new(call.part(callee.actions()), Arc::new(Calls::of(&call.agent)));
            let reply = context.perform(&callee, arguments).await?;
            match Exit::new(call.agent.redactor()).reply(Ok(reply)) {
                Reply { value, is_error: false, .. } => Ok(value),
                Reply { value, .. } => Err(Error::new(Code::Server, format!("{} failed: {}", callee.name(), value))),
            }
        })
    }
}
