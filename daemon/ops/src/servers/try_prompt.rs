//! Shows which tools a model would call for a prompt.

use echolot_llm::ModelClient;
use echolot_mcp_client::{ListKind, schema};
use echolot_pipeline::{ConnectParams, client, mask_definitions};
use echolot_proto::inspect::LogEntry;
use echolot_proto::inspect::models::{ChosenCall, Trial, TryPrompt};
use echolot_proto::{Code, Error, Result};
use echolot_request::{Draft, Scope};
use echolot_workspace::model::Settings;
use echolot_workspace::template::SecretUse;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use crate::connecting::{draft_listing, log_sink};
use crate::context::Context;

pub async fn try_prompt(context: &Context, order: TryPrompt, events: UnboundedSender<LogEntry>) -> Result<Trial> {
    let model = ModelClient::new(order.provider, &order.model, order.base_url.as_deref(), &context.caller)?;
    let (scope, draft) = draft_listing(context, &order.connect)?;
    let listed = list_tools(context, &order, &scope, &draft, &events).await;
    let (mut tools, warnings) = listed.map_err(|error| scope.redact_error(error))?;

    let key = |key: &String| SecretUse { name: "the API key".into(), value: key.clone(), issuer: None, derived: false };
    let redactor = scope.redactor(&model.key.iter().map(key).collect::<Vec<_>>())?;
    mask_definitions(&mut tools, &redactor);
    let client = client(&context.engine.services, &scope, &model.url, &Settings::default())?;
    let timeout = std::time::Duration::from_millis(order.model_timeout_ms);
    let asking = model.ask(&client, &order.prompt, &tools, timeout, |text| redactor.text(text));
    let cancelled = || Error::new(Code::Cancelled, "Cancelled.");
    let mut trial = context.cancellation().run_until_cancelled(asking).await.ok_or_else(cancelled)??;
    trial.warnings = warnings;
    for call in trial.calls.iter_mut().filter(|call| call.problems.is_empty()) {
        judge(call, &tools, &mut trial.warnings);
    }
    trial.ok = trial.calls.iter().all(|call| call.problems.is_empty());
    Ok(trial)
}

/// The tools that a client would pass on, and warnings about the rest.
async fn list_tools(
    context: &Context,
    order: &TryPrompt,
    scope: &Scope,
    draft: &Draft,
    events: &UnboundedSender<LogEntry>,
) -> Result<(Vec<Value>, Vec<String>)> {
    let (permit, log) = (context.actor.permit_person()?, log_sink(&order.connect, events, std::convert::identity));
    let request = &draft.prepare(scope)?;
    let lease = ConnectParams { pipeline: &context.pipeline(scope), permit: &permit, scope, draft, request }
        .connect(log)
        .await?;
    let (connection, log) = (lease.connection()?, lease.log.clone());
    let listing = if connection.offers("tools") { connection.list(ListKind::Tools).await } else { Default::default() };
    lease.release().await;
    listing.failure.map_or(Ok(()), Err)?;
    if listing.items.is_empty() {
        return Err(Error::new(Code::NotFound, "The server has no usable tools to choose from.")
            .hint("`echolot mcp check` shows what it offers."));
    }
    let left_out = listing.malformed.into_iter().map(|(_, flaw)| format!("{flaw} The model did not get it."));
    Ok((listing.items, log.take_warnings().into_iter().chain(left_out).collect()))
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
