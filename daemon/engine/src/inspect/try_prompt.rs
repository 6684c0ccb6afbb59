use echolot_llm::Consultation;
use echolot_mcp_client::{Kind, schema};
use echolot_proto::inspect::LogEntry;
use echolot_proto::inspect::models::{ChosenCall, Trial, TryPrompt};
use echolot_proto::{Code, Error, Result};
use echolot_workspace::model::Settings;
use echolot_workspace::template::SecretUse;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use super::{log_sink, mask_definitions};
use crate::Person;
use crate::gate::client;
use crate::scope::Scope;
use crate::send::Draft;
use crate::send::mcp::Approach;

impl Person {
    pub async fn try_prompt(&self, order: TryPrompt, events: UnboundedSender<LogEntry>) -> Result<Trial> {
        let model = Consultation::new(order.provider, &order.model, order.base_url.as_deref(), &self.caller)?;
        let (scope, draft) = self.draft_listing(&order.connect)?;
        let listed = self.list_tools(&order, &scope, &draft, &events).await;
        let (mut tools, warnings) = listed.map_err(|error| scope.redact_error(error))?;

        let key =
            |key: &String| SecretUse { name: "the API key".into(), value: key.clone(), issuer: None, derived: false };
        let redactor = scope.redactor(&model.key.iter().map(key).collect::<Vec<_>>())?;
        mask_definitions(&mut tools, &redactor);
        let client = client(&self.engine, &scope, &model.url, &Settings::default())?;
        let timeout = std::time::Duration::from_millis(order.model_timeout_ms);
        let asking = model.ask(&client, &order.prompt, &tools, timeout, |text| redactor.text(text));
        let cancelled = || Error::new(Code::Cancelled, "Cancelled.");
        let mut trial = self.cancel.run_until_cancelled(asking).await.ok_or_else(cancelled)??;
        trial.warnings = warnings;
        for call in trial.calls.iter_mut().filter(|call| call.problems.is_empty()) {
            judge(call, &tools, &mut trial.warnings);
        }
        trial.ok = trial.calls.iter().all(|call| call.problems.is_empty());
        Ok(trial)
    }

    /// The tools that a client would pass on, and warnings about the rest.
    async fn list_tools(
        &self,
        order: &TryPrompt,
        scope: &Scope,
        draft: &Draft,
        events: &UnboundedSender<LogEntry>,
    ) -> Result<(Vec<Value>, Vec<String>)> {
        let (permit, log) = (self.permit(), log_sink(&order.connect, events, std::convert::identity));
        let request = &draft.prepare(scope)?;
        let lease = Approach { engine: &self.engine, permit: &permit, scope, draft, request }.connect(log).await?;
        let (connection, log) = (lease.connection()?, lease.log.clone());
        let listing = if connection.offers("tools") { connection.list(Kind::Tools).await } else { Default::default() };
        lease.release().await;
        listing.failure.map_or(Ok(()), Err)?;
        if listing.items.is_empty() {
            return Err(Error::new(Code::NotFound, "The server has no usable tools to choose from.")
                .hint("`echolot mcp check` shows what it offers."));
        }
        let left_out = listing.malformed.into_iter().map(|(_, flaw)| format!("{flaw} The model did not get it."));
        Ok((listing.items, log.take_warnings().into_iter().chain(left_out).collect()))
    }
}

fn judge(call: &mut ChosenCall, tools: &[Value], warnings: &mut Vec<String>) {
    let tool = tools.iter().find(|tool| tool["name"] == call.tool.as_str());
    match tool.map(|tool| schema::violations(&tool["inputSchema"], &call.arguments)) {
        None => call.problems.push("the server has no such tool".to_owned()),
        Some(Ok(violations)) => call.problems = violations,
        Some(Err(why)) => {
            warnings.push(format!("The arguments for {} were not checked against the schema: {why}.", call.tool))
        }
    }
}
