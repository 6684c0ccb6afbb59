//! An agent's call of a plugin's tool.

pub use echolot_mcp_client::Attendant;
use echolot_proto::Result;
use echolot_proto::inspect::call::{Answers, Argument, Subject};
use echolot_proto::text::literal_template;
use serde_json::{Map, Value};

use super::{Plugin, refuse_itself};
use crate::Call;
use crate::agent::refuse_mask;
use crate::gate::Sender;
use crate::scope::Scope;
use crate::send::Draft;
use crate::send::mcp::{Calling, Made};

pub struct Answered {
    pub handle: Option<String>,
    /// The tool's result as it came, or the server's error.
    pub result: Result<Value>,
}

impl Call {
    pub async fn call_plugin(
        &self,
        server: &str,
        tool: &str,
        arguments: &Map<String, Value>,
        attendant: &impl Attendant,
    ) -> Result<Answered> {
        let (engine, scope) = (&*self.agent.engine, &self.sending_scope(None, &[])?);
        let as_data = |json: &str| refuse_mask([json].into_iter()).map(|()| literal_template(json));
        let draft = &draft_call(&Plugin::named(engine, scope, server)?, scope, tool, arguments, as_data)?;
        self.agent.adopt_if_reviewed(scope, draft)?;
        let calling = Calling { engine, sender: Sender::Agent(self), scope, draft, answers: &Answers::Ask, attendant };
        let Made { sent, outcome, .. } = calling.run(None, |_| Ok(())).await?;
        Ok(Answered { handle: sent.exchange.handle, result: outcome.answer.map_err(Into::into) })
    }
}

/// `template_of` makes a template of an argument's JSON.
pub(crate) fn draft_call(
    plugin: &Plugin,
    scope: &Scope,
    tool: &str,
    arguments: &Map<String, Value>,
    mut template_of: impl FnMut(&str) -> Result<String>,
) -> Result<Draft> {
    refuse_itself(&scope.workspace, &plugin.server)?;
    let mut draft = plugin.draft(Subject::Tool(literal_template(tool)));
    let argument =
        |(name, value): (&String, &Value)| Ok((name.clone(), Argument::Json(template_of(&value.to_string())?)));
    let named = arguments.iter().map(argument).collect::<Result<Vec<_>>>()?;
    draft.mcp.iter_mut().for_each(|mcp| mcp.named.clone_from(&named));
    Ok(draft)
}
